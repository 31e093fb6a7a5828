//go:build integration && linux

package namespaces

import (
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestLaunchDirectoryThatTakesNoFile(t *testing.T) {
	for reason, fill := range map[string]string{
		"no space left on device": "head -c 900000 /dev/zero >filler",
		"read-only file system":   "mount -o remount,bind,ro ../launch",
	} {
		lab := e2e.NewLab(t)
		lab.Write("in.txt", "a\n")
		lab.Expect(0, withMounts(`mkdir launch; mount -t tmpfs -o size=1m none launch; cd launch; echo good >model; `+fill+`
			save() { gostream -input ../in.txt -output "../$1.out" -mapper cat -reducer "sh -c 'head -c 500000 /dev/zero >$1'"; }
			save model && exit 90
			test ! -e ../model.out; grep good model
			save new
			test -s ../new.out/_files/*/new; test ! -e new; test -z "$(ls -A | grep gostream)"`),
			"a task changed model, which cannot be done in the launch directory: "+reason, "new did not reach the launch directory: "+reason)
	}
}

func TestCheckpointWithoutAccessTimes(t *testing.T) {
	lab := e2e.NewLab(t)
	lab.Write("job/in/a", "table\n")
	lab.Write("job/m.sh", `read name; cat "$name"; echo ran >>log`)
	lab.Expect(0, withMounts(`mkdir t; mount -t tmpfs -o noatime none t; cd job; echo old >table
		run() { gostream -tmpdir ../t -input in -output - -mapper m.sh -checkpoint kept 2>&1; }
		run | grep old
		cp in/a in/b
		run | grep 'reused 1 of 2 map'
		echo new >table
		run | grep -c new | grep 2`))
}
