package testscripts

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var scriptSeed = flag.Uint64("scripts.seed", 20061, "seeds the scripts that write files")

// randomScript reads, writes, appends to, renames and removes files, and prints all that it finds.
// $me differs from task to task.
func randomScript(random *rand.Rand) string {
	name := func() string {
		names := []string{"old.txt", "new.txt", "empty", "d/old", "d/new", "../up/old", "../up/new", `"own-$me"`, `"d/own-$me"`, `"$(echo unnamed | rev)"`}
		return names[random.IntN(len(names))]
	}
	script := "lines=$(cat); me=$(echo \"$lines\" | cksum | cut -d' ' -f1); echo \"$lines\"\n"
	for range 3 + random.IntN(6) {
		actions := []string{
			`echo "wrote $me" >@`, `echo "added $me" >>@`, `echo "saved $me" >next && mv next @`, `rm -f @`,
			`echo "$me saw $(cat @ 2>/dev/null | tr '\n' ,)"`, `echo "$me saw $(cat @ 2>/dev/null | tr '\n' ,)"`,
			`echo "$me" >@; sleep 0.01; echo "$me kept $(cat @)"`, `mkdir -p made/deep; echo "$me" >"made/deep/$me"`,
			`[ "$me" -gt 3000000000 ] && echo "only $me" >@`, `[ -e @ ] && mv @ ` + name(), `echo "$me lists" $(ls d)`,
		}
		script += strings.ReplaceAll(actions[random.IntN(len(actions))], "@", name()) + "\n"
	}
	return script + "true\n"
}

func TestFilesDependOnNeitherSlotsNorCheckpoint(t *testing.T) {
	jobID := regexp.MustCompile(`task_\d+_`)
	for series := range uint64(12) {
		t.Run(fmt.Sprint(series), func(t *testing.T) {
			t.Parallel()
			random, top := rand.New(rand.NewPCG(*scriptSeed, series)), project{t, t.TempDir()}
			start := map[string]string{
				"job/m.sh": randomScript(random), "job/r.sh": randomScript(random), "job/next.sh": randomScript(random),
				"job/old.txt": "old\n", "job/empty": "", "job/d/old": "old\n", "up/old": "old\n", "job/demannu": "old\n",
			}
			for i := range 5 {
				top.write(fmt.Sprint("in/", i), fmt.Sprintln("line", i))
			}
			// run starts from the same files each time, and returns all that there are afterwards.
			run := func(options string) (map[string]string, string) {
				top.check(os.RemoveAll(filepath.Join(top.dir, "tree")))
				for name, text := range start {
					top.write("tree/"+name, text)
				}
				job := options + " -input " + top.dir + "/in -mapper m.sh -reducer r.sh -numReduceTasks " + fmt.Sprint(1+series%2) + " -then -mapper next.sh -reducer NONE"
				_, log := project{t, filepath.Join(top.dir, "tree/job")}.run(strings.Fields(job)...)
				files := map[string]string{}
				for name, text := range top.files("tree") {
					files[jobID.ReplaceAllString(name, "task_")] = text
				}
				maps.DeleteFunc(files, func(name, _ string) bool { return filepath.Base(name) == ".output-manifest" })
				return files, log
			}
			want, _ := run("-slots 1")
			kept := " -checkpoint " + top.dir + "/kept"
			for i, options := range []string{"-slots 8", "-slots 8" + kept, "-slots 1" + kept} {
				got, log := run(options)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Fatalf("%s differs from one slot:\n%s\n%s\n%q", options, diff, log, start)
				}
				if i == 2 && !strings.Contains(log, "step 1: reused 5 of 5 map tasks") {
					t.Errorf("the second run with the checkpoint did not reuse the maps:\n%s\n%s", log, start["job/m.sh"])
				}
			}
		})
	}
}
