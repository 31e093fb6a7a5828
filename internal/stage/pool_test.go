package stage

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gostream/internal/stage/named"
	"gostream/internal/store"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	shell := exec.Command("sh", "-ec", script)
	shell.Dir = dir
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func acquire(t testing.TB, p *Pool) *Dir {
	t.Helper()
	d, err := p.Acquire()
	check(t, err)
	return d
}

var launchFiles = tree{"side": "side", "table": "table", "job/m.py": "script", "job/util.py": "util", "lib/x": "x", "__pycache__/c": ""}

// A job ships table and lib, and runs shell scripts as its tasks.
type job struct {
	*testing.T
	*Workspace
	launch   string
	warnings []string
}

func newJob(t *testing.T, more tree) *job {
	j := &job{T: t, launch: more.write(t, launchFiles.write(t, store.RealName(t.TempDir())+"/launch"))}
	items := []Item{item(j.launch + "/table"), item(j.launch + "/lib")}
	shipped, err := snapshot(t, items...)
	check(t, err, AddScripts(j.launch, []string{"job/m.py", "job/m.py"}, shipped))
	j.Workspace = NewWorkspace(Config{
		Snapshot: shipped, Shipped: items, LaunchDir: j.launch, Reserved: []string{j.launch + "/future/out"},
		Inputs: slices.Values([]string{j.launch + "/in/a"}), Warn: func(text string) { j.warnings = append(j.warnings, text) },
	})
	return j
}

func (j *job) view(scripts ...string) *View {
	programs := named.Programs{Environ: os.Environ()}
	for _, script := range scripts {
		programs.Commands = append(programs.Commands, []string{"sh", "-c", script})
	}
	v, err := j.View(j.Context(), programs)
	check(j, err)
	return v
}

// phase runs each script as a task, all in one directory.
func (j *job) phase(scripts ...string) error {
	v := j.view(scripts...)
	pool, attempts := NewPool(v.Layout, j.TempDir()), []Attempt{}
	for i, script := range scripts {
		d := acquire(j, pool)
		sh(j.T, d.Work, script)
		left, err := d.Release(j.TempDir())
		if err != nil {
			return err
		}
		attempts = append(attempts, Attempt{fmt.Sprint("m", i), left})
	}
	return j.EndPhase(v, attempts)
}

// deliver returns the folder that stands for the output.
func (j *job) deliver() string {
	d, err := j.Prepare(true)
	check(j, err)
	defer d.Close()
	output := j.TempDir()
	for _, m := range d.ToOutput {
		check(j, LinkOrCopy(m.From, filepath.Join(output, m.To)))
	}
	check(j, d.Commit())
	return output
}

// expect compares the launch directory with launchFiles and changes, in which "-" is a file that has gone.
func (j *job) expect(changes tree) {
	j.Helper()
	want := maps.Clone(launchFiles)
	maps.Copy(want, changes)
	maps.DeleteFunc(want, func(_, text string) bool { return text == "-" })
	want.expect(j, j.launch)
}

func TestEveryTaskFindsTheSameDirectory(t *testing.T) {
	for _, script := range []string{
		"echo x >new; mkdir d; echo >d/f", "echo x >job/new", "echo x >t; mv t side", "rm side table job/m.py", "mv side moved; mkfifo fifo",
		"rm side; ln -s table side", "printf TABLE >table", "printf TABLE 1<>table; chmod 0 job/m.py", "rm table; mkdir table",
		"rm -r job; ln -s lib job", `mkdir -p "$T/d/e"; chmod 0 "$T/d"; chmod 500 .`, `rm -r "$PWD" "$T" "$O"`, "echo >>lib/x; echo >lib/y",
		"echo >made.py; mkdir __pycache__; echo >__pycache__/made.pyc", "printf SIDE >side",
	} {
		t.Run(script, func(t *testing.T) {
			j := newJob(t, nil)
			pool := NewPool(j.view(script).Layout, t.TempDir())
			first := acquire(t, pool)
			sh(t, first.Work, fmt.Sprintf("T='%s' O='%s'; %s", first.Tmp, first.Output, script))
			_, err := first.Release(t.TempDir())
			check(t, err)
			second := acquire(t, pool)
			if second.Work != first.Work {
				t.Error("the directory was not used again")
			}
			sh(t, second.Work, `test "$(echo * job/* lib/*) $(cat side table lib/x)" = "job lib side table job/m.py job/util.py lib/x sidetablex"; test -x job/m.py`)
			tree{}.expect(t, second.Tmp)
			tree{}.expect(t, second.Output)
			j.expect(nil)
		})
	}
}

func TestWhatTasksLeave(t *testing.T) {
	for name, c := range map[string]struct {
		before, launch, output tree
		maps, reduces          []string
	}{
		"one task": {
			maps:   []string{"printf n >job/new; printf S >t; mv t side; mv job/util.py u; ln -s u link; mkdir -p d/e; printf f >d/e/f"},
			launch: tree{"job/new": "n", "side": "S", "job/util.py": "-", "u": "util", "link": "-> u", "d/e/f": "f"},
		},
		"several tasks": {
			maps:   []string{"printf 0 >side; mkdir d; printf 0 >d/0; printf 0 >x", "printf 1 >side; mkdir d x; printf 1 >d/1; printf 1 >x/1"},
			launch: tree{"d/0": "0", "d/1": "1", "x/1": "1"},
			output: tree{"_files/m0/side": "0", "_files/m1/side": "1", "_files/m0/x": "0"},
		},
		"a scratch file with a computed name": {
			before: tree{"sub/ab": "trial"},
			maps:   []string{`printf 0 >"$(echo sub/ab)"`, `test "$(cat "$(echo sub/ab)")" = trial; printf 1 >"$(echo sub/ab)"`},
			output: tree{"_files/m0/sub/ab": "0", "_files/m1/sub/ab": "1"},
		},
		"a scratch file that starts as the old one did": {
			maps:   []string{"printf side0 >side", "printf side1 >side"},
			output: tree{"_files/m0/side": "side0", "_files/m1/side": "side1"},
		},
		"the same under a computed name": {
			maps:   []string{`printf side0 >"$(echo side)"`, `printf side1 >"$(echo side)"`},
			output: tree{"_files/m0/side": "side0", "_files/m1/side": "side1"},
		},
		"logs": {
			maps: []string{"printf 0 >>side; printf 0 >>new", "printf 1 >>side; printf 1 >>new"}, reduces: []string{"cat new >seen; printf r >>new"},
			launch: tree{"side": "side01", "new": "01r", "seen": "01"},
		},
		"from maps to reducers": {
			maps: []string{"printf 0 >m0; rm side", "printf 1 >m1"}, reduces: []string{"test ! -e side; cat m* >all; rm m0; printf + >>m1"},
			launch: tree{"side": "-", "m1": "1+", "all": "01"},
		},
		"shipped files and the output's place": {
			maps:   []string{"printf T >>table; printf y >lib/y; printf f >future"},
			output: tree{"_files/m0/table": "tableT", "_files/m0/lib/y": "y", "_files/m0/future": "f"},
		},
		"through the user's link": {
			before: tree{"link": "-> side"}, maps: []string{"printf new >link; cat side >seen"},
			launch: tree{"side": "new", "seen": "new"},
		},
		"an input is moved but never removed": {
			before: tree{"in/a": "a"}, maps: []string{"rm in/a"}, reduces: []string{"mv in/a done"},
			launch: tree{"in/a": "-", "done": "a"},
		},
		"a file for a folder, and the reverse": {
			before: tree{"d/f": "f"}, maps: []string{"rm -r d side; printf D >d; mkdir side; printf s >side/s"},
			launch: tree{"d/f": "-", "d": "D", "side": "-", "side/s": "s"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, c.before)
			check(t, j.phase(c.maps...), j.phase(c.reduces...))
			output, launch := tree{}, tree{}
			maps.Copy(output, c.output)
			maps.Copy(launch, c.before)
			maps.Copy(launch, c.launch)
			output.expect(t, j.deliver())
			j.expect(launch)
		})
	}
}

func TestWhatChangedMeanwhileIsSpared(t *testing.T) {
	j := newJob(t, nil)
	check(t, j.phase("printf task >side; printf task >new"))
	users := tree{"side": "the user's", "new": "the user's"}
	users.write(t, j.launch)
	_, err := j.Prepare(false)
	wantError(t, err, "a task changed new")
	tree{"_files/m0/side": "task", "_files/m0/new": "task"}.expect(t, j.deliver())
	if j.expect(users); len(j.warnings) != 2 {
		t.Errorf("warnings: %q", j.warnings)
	}
}

func TestOtherNamesOfAFileSeeAWriteInPlace(t *testing.T) {
	j := newJob(t, nil)
	check(t, os.Link(j.launch+"/side", j.launch+"/other"), j.phase("printf new >side"))
	j.deliver()
	j.expect(tree{"side": "new", "other": "new"})
}

func TestFileTooLargeToKeepApart(t *testing.T) {
	for script, fails := range map[string]bool{"head -c1 big": false, "echo >>big": false, `f=$(echo big); echo >"$f"`: true} {
		j := newJob(t, tree{"big": ""})
		check(t, os.Truncate(j.launch+"/big", largestWrittenCopy+1))
		if err := j.phase(script, script); fails {
			wantError(t, err, "big was rewritten")
		} else {
			check(t, err)
		}
	}
}

func TestWriteToASharedFileFailsTheTask(t *testing.T) {
	j := newJob(t, tree{"big": strings.Repeat("x", largestPlainCopy+1)})
	d := acquire(t, NewPool(j.view("cat big").Layout, t.TempDir()))
	sh(t, d.Work, "echo >big")
	_, err := d.Release(t.TempDir())
	wantError(t, err, "big was rewritten")
	sh(t, j.launch, "grep -q x big")
}

func TestSnapshotServesWithoutTheLaunchDirectory(t *testing.T) {
	j := newJob(t, tree{"../data/stop": "stop"})
	const script = "cat side table ../data/stop >all"
	v, moved := j.view(script), t.TempDir()+"/moved"
	check(t, os.Rename(v.Layout.Shipped, moved))
	d := acquire(t, NewPool(Layout{Shipped: moved, Manifest: v.Layout.Manifest}, t.TempDir()))
	sh(t, d.Work, script+"; test ! -e job/util.py")
	left, err := d.Release(t.TempDir())
	check(t, err, j.EndPhase(v, []Attempt{{"m0", left}}))
	j.deliver()
	j.expect(tree{"all": "sidetablestop"})
}

func TestChangesInTheSameClockTickAreSeen(t *testing.T) {
	pool := NewPool(newJob(t, nil).view().Layout, t.TempDir())
	for i := range 200 {
		d := acquire(t, pool)
		check(t, os.WriteFile(d.Work+"/new", nil, 0o644))
		left, err := d.Release(fmt.Sprint(d.pool.root, "/keep", i))
		if check(t, err); len(left.Files) != 1 {
			t.Fatalf("task %d left %v", i, left.Files)
		}
	}
}

func TestClusterRule(t *testing.T) {
	layout := Layout{Shipped: newJob(t, nil).config.Snapshot}
	d, keep := acquire(t, NewPool(layout, t.TempDir())), t.TempDir()
	tree{"table": "table", "lib": "-> " + layout.Shipped + "/lib", "job/m.py": "script"}.expect(t, d.Work)
	sh(t, d.Work, "echo >scratch; cd "+d.Output+"; mkdir d; echo o >d/extra")
	left, err := d.Release(keep)
	if check(t, err); !slices.Equal(left.Output, []string{"d"}) || left.Files != nil {
		t.Errorf("left %+v", left)
	}
	tree{"output/d/extra": "o\n"}.expect(t, keep)
}

func TestLinkAmongSideFilesGivesItsFile(t *testing.T) {
	j := newJob(t, tree{"in/a": "a"})
	d, keep := acquire(t, NewPool(j.view("cat in/a").Layout, t.TempDir())), t.TempDir()
	sh(t, d.Work, "mv in/a "+d.Output)
	_, err := d.Release(keep)
	check(t, err)
	tree{"output/a": "a"}.expect(t, keep)
}

func TestLinksAmongSideFilesGiveWhatTheyLeadTo(t *testing.T) {
	files := tree{"in/a": "a"}
	for i := range crowded { // so that the task's own links are relative
		files[fmt.Sprint(i)] = fmt.Sprint(i)
	}
	j := newJob(t, files)
	pool := NewPool(j.view(`ls; cat "$x"`).Layout, t.TempDir())
	for script, want := range map[string]tree{
		`cd "$O"; printf m >m; for l in 1 2 3 4; do ln -s m $l; done`:    {"m": "m", "1": "m", "2": "m", "3": "m", "4": "m"},
		`printf t >"$T/t"; mkdir "$O/d"; ln -s "$T/t" "$O/d/l"`:          {"d/l": "t"},
		`cd "$T"; mkdir d; printf f >f; ln -s ../f d; ln -s "$T/d" "$O"`: {"d/f": "f"},
		`mv in 7 "$O"`: {"in/a": "a", "7": "7"},
		`ln -s /dev/null "$O/l"; printf f >"$O/f"`: {"f": "f"},
		`ln -s missing "$O/l"`:                     nil,
		`mkdir "$O/d"; ln -s .. "$O/d/above"`:      nil,
	} {
		d, keep := acquire(t, pool), t.TempDir()
		sh(t, d.Work, fmt.Sprintf("T='%s' O='%s'; %s", d.Tmp, d.Output, script))
		if _, err := d.Release(keep); want == nil {
			wantError(t, err, "in $mapreduce_task_output_dir")
		} else {
			check(t, err)
			want.expect(t, keep+"/output")
		}
	}
}

func TestLinkedFileIsRenamedOnAnotherDevice(t *testing.T) {
	disk, err := os.MkdirTemp("/dev/shm", "stage") //nolint:usetesting // it must be on another device
	if err != nil {
		t.Skip(err)
	}
	defer os.RemoveAll(disk)
	tree{"a": "a", "b": "b"}.write(t, disk)
	j := newJob(t, tree{"in": "-> " + disk}) // an input is a link for tasks
	check(t, j.phase("mv in/a in/b"))
	j.deliver()
	tree{"b": "a"}.expect(t, disk)
	j.expect(tree{"in": "-> " + disk})
}

func TestFolderThatWasMovedAwayIsFilledAnew(t *testing.T) {
	j := newJob(t, tree{"env/pyvenv.cfg": "", "env/x": "old"}) // an environment is a link for tasks
	check(t, j.phase("mv env old; mkdir env; printf new >env/x; printf y >env/y"))
	tree{}.expect(t, j.deliver())
	j.expect(tree{"old/pyvenv.cfg": "", "old/x": "old", "env/x": "new", "env/y": "y"})
}

func TestFileThatCannotBeMovedAwayIsNotReplaced(t *testing.T) {
	j := newJob(t, tree{"in/a": "a"})
	check(t, j.phase("mv in/a old; printf new >in/a"))
	tree{"old": "the user's"}.write(t, j.launch)
	_, err := j.Prepare(true)
	wantError(t, err, "a task changed old")
	j.expect(tree{"in/a": "a", "old": "the user's"})
}

func TestFailedAttemptLeavesOnlyLinesInLogs(t *testing.T) {
	j, script := newJob(t, nil), "echo >scratch; : >job/util.py; printf + >>side"
	v := j.view(script)
	d := acquire(t, NewPool(v.Layout, t.TempDir()))
	sh(t, d.Work, script+"; echo >"+d.Output+"/extra")
	left, err := d.Abandon(t.TempDir())
	if check(t, err, j.EndPhase(v, []Attempt{{"m0", left}})); left.Output != nil {
		t.Errorf("left %+v", left)
	}
	j.deliver()
	j.expect(tree{"side": "side+"})
}

func TestLargeFilesAreNotCopied(t *testing.T) {
	source := tree{"big": strings.Repeat("x", largestPlainCopy+1)}.write(t, t.TempDir()) + "/big"
	shipped, err := snapshot(t, item(source))
	check(t, err)
	seen := stat(t, acquire(t, NewPool(Layout{Shipped: shipped}, t.TempDir())).Work+"/big")
	if !os.SameFile(seen, stat(t, shipped+"/big")) || os.SameFile(seen, stat(t, source)) || seen.Mode()&0o222 != 0 {
		t.Errorf("the task sees a file of mode %v that is not the snapshot's alone", seen.Mode())
	}
}

func TestCrowdedLaunchDirectory(t *testing.T) {
	files := tree{}
	for i := range crowded + 1 {
		files[fmt.Sprint(i)] = fmt.Sprint(i)
	}
	j := newJob(t, files)
	d := acquire(t, NewPool(j.view("cat 777").Layout, t.TempDir()))
	sh(t, d.Work, `test "$(cat 777)" = 777; test ! -e 778`)
	d = acquire(t, NewPool(j.view(`cat "$f" table`).Layout, t.TempDir()))
	sh(t, d.Work, `test "$(cat 778 table)" = 778table`)
	d = acquire(t, NewPool(j.view(`cat "77$n" >"tmp$n"`).Layout, t.TempDir()))
	sh(t, d.Work, `test "$(cat 779)" = 779; test "$(ls | wc -l)" -lt 900`)
	check(t, j.phase(`cat "$((700 + 78))" >seen`))
	j.deliver()
	sh(t, j.launch, `test "$(cat seen)" = 778`)
}

func TestMoveAcrossDevices(t *testing.T) {
	other, err := os.MkdirTemp("/dev/shm", "stage") //nolint:usetesting // it must be on another device
	if err != nil {
		t.Skip("no second device: ", err)
	}
	defer os.RemoveAll(other)
	files := tree{"d/e/f": "F", "d/link": "-> e"}
	from := files.write(t, t.TempDir())
	check(t, move(from+"/d", other+"/d"))
	tree{}.expect(t, from)
	wantError(t, move(tree{"d/other": ""}.write(t, from)+"/d", other+"/d"), "exists")
	files.expect(t, other)
}
