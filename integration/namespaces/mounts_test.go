//go:build integration && linux

// Package namespaces runs jobs among the mounts and process namespaces that containers have.
package namespaces

import (
	"testing"

	"al.essio.dev/pkg/shellescape"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

// withMounts runs a script, up to its first failure, where its mounts are its own.
func withMounts(script string) string {
	return "unshare --map-root-user --mount sh -exc " + shellescape.Quote(script)
}

// newLab has in.txt, and in old the output of a job that wrote side files.
func newLab(t *testing.T) *e2e.Lab {
	lab := e2e.NewLab(t)
	lab.Write("in.txt", "new\n")
	lab.Write("side.sh", `cd "$mapreduce_task_output_dir"; mkdir logs; tee logs/a rejects`)
	lab.Expect(0, "echo old | gostream -input - -output old -mapper side.sh -numReduceTasks 2; chmod 750 old")
	return lab
}

func TestOutputFolderThatCannotMove(t *testing.T) {
	for name, mount := range map[string]string{
		"a disk":           "mkdir -p m/out; mount -t tmpfs -o mode=750 none m/out; cp -R old/. m/out",
		"a bind mount":     "mkdir -p m/out; mount --bind old m/out",
		"read-only parent": "mkdir -p m/out; mount --bind m m; mount -o remount,bind,ro m; mount --bind old m/out",
		"a lower layer": `mkdir layers m; mount -t tmpfs none layers; mkdir layers/lower layers/upper layers/work; mv old layers/lower/out
			mount -t overlay -o userxattr,lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work overlay m`,
	} {
		t.Run(name, func(t *testing.T) {
			lab := newLab(t)
			lab.Expect(0, withMounts(mount+`
				before=$(ls -AR m)
				gostream -input in.txt -output m/out -overwrite -mapper false && exit 90
				test "$(ls -AR m)" = "$before"
				gostream -input in.txt -output m/out -overwrite -mapper 'sh -c "kill -KILL $PPID"' && exit 91
				gostream -input in.txt -output m/out -overwrite -mapper cat -reducer 'cut -f 1'
				test "$(LC_ALL=C ls -A m/out | xargs) $(ls -A m) $(stat -c %a m/out)" = "_SUCCESS part-00000 out 750"
				grep new m/out/part-00000
				gostream -input in.txt -output m/out -overwrite -mapper side.sh
				gostream -input in.txt -output m/out -overwrite -mapper side.sh
				grep new m/out/logs/a`))
		})
	}
}

func TestOutputOnAFreshDisk(t *testing.T) {
	newLab(t).Expect(0, withMounts(`mkdir out; mount -t tmpfs none out; mkdir out/lost+found
		gostream -input in.txt -output out -overwrite -mapper cat
		test "$(LC_ALL=C ls -A out | xargs)" = "_SUCCESS lost+found part-00000"`))
}

func TestOverwriteSparesAnInputUnderASecondName(t *testing.T) {
	for _, mount := range []string{
		"mkdir alias; mount --bind old alias; rm -r old/logs",
		"mkdir alias; mount --bind old/logs alias",
		"touch alias; mount --bind old/rejects alias",
	} {
		newLab(t).Expect(5, withMounts(mount+"; gostream -input alias -output old -overwrite -mapper cat"), "holds the input")
	}
}

func TestNoexecTmpdirIsNamed(t *testing.T) {
	lab := e2e.NewLab(t)
	lab.Write("in.txt", "x\n")
	lab.Write("tool", "cat\n")
	lab.Expect(0, "mkdir noexec; chmod +x tool; cp /bin/cat compiled")
	const job = "mount -t tmpfs -o noexec none noexec; gostream -input in.txt -output out -tmpdir noexec "
	for _, options := range []string{"-file compiled -mapper compiled", `-file compiled -mapper 'sh -c ./compiled'`, "-file tool -mapper 'sh -c ./tool'"} {
		lab.Fails(withMounts(job+options), "mounted noexec", "with -tmpdir")
	}
}
