package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/job"
	"gostream/internal/plan"
	"gostream/runner"
	"gostream/sort"
)

// words cuts a command line at spaces. A ~ stands for a space inside a word.
func words(line string) []string {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	return args
}

func planOf(args []string) (settings, error) {
	options := allOptions()
	uses, err := options.scan(args)
	if err != nil {
		return settings{}, err
	}
	return splitSteps(options, uses, false).settings(job.Site{})
}

func mustPlan(t *testing.T, line string) settings {
	t.Helper()
	p, err := planOf(words(line))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func call(argv ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	in := invocation{argv: argv, stdin: strings.NewReader(""), stdout: &out, stderr: &errs}
	return in.run(), out.String(), errs.String()
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestValuesArriveUntouched(t *testing.T) {
	p := mustPlan(t, `--input a - b --input=c -output - -Da.b=1,2~ --D c==d -mapper "cut~-d,~-f1" -reducer "a"~"b" `+
		`-numReduceTasks 010 -cmdenv ~X=1,~2 -slurm --nodes=2 -executor slurm -verbose -libjars x.jar -jt local -mapdebug d`)
	j := p.options.Workflow.Steps[0]
	equal(t, j.Inputs, []string{"a", "-", "b", "c"})
	equal(t, []any{j.Output, j.Mapper.Command, j.Reducer.Command, j.Reducers, p.slurm}, []any{"-", "cut -d, -f1", `"a" "b"`, 10, "--nodes=2"})
	equal(t, j.Properties[:2], []string{"a.b=1,2 ", "c==d"})
	equal(t, j.CmdEnv, []string{" X=1, 2"})
	equal(t, p.options.Workflow.Warnings, []string(nil))
}

func TestSteps(t *testing.T) {
	p := mustPlan(t, "-output out -input in -mapper a -D n=1 -numReduceTasks 3 -files x -then -mapper b -cmdenv K=v -values input -files y -slots 2")
	w := p.options.Workflow
	first, last := w.Steps[0], w.Steps[1]
	equal(t, []any{first.Output, first.Reducers, first.Values, first.CmdEnv}, []any{"", 3, sort.ByInput, []string{"K=v"}})
	equal(t, []any{last.Output, last.Reducers, last.Mapper.Command, slices.Contains(last.Properties, "n=1")}, []any{"out", 1, "b", false})
	equal(t, []int{len(w.Ship), p.options.Resources.Slots, len(w.Warnings)}, []int{2, 2, 0})
}

func TestVariablesAreDefaults(t *testing.T) {
	for name, value := range map[string]string{"MEMORY": "1G", "SLOTS": "3", "TMPDIR": "/a,b", "EXECUTOR": "", "WORKDIR": "/w", "NODES": "4", "SLURM": "-p a,b"} {
		t.Setenv("GOSTREAM_"+name, value)
	}
	p := mustPlan(t, "-input in -output out -slots 5")
	c := p.options
	equal(t, []any{c.Resources.Memory, c.Resources.Slots, c.Resources.TmpDir, c.WorkDir, p.nodes, p.slurm, len(c.Workflow.Warnings)}, []any{int64(1 << 30), 5, "/a,b", "/w", 4, "-p a,b", 0})
	t.Setenv("GOSTREAM_MEMORY", "lots")
	if _, err := planOf(words("-input in -output out")); err == nil || !strings.HasPrefix(err.Error(), "GOSTREAM_MEMORY: ") {
		t.Errorf("got %v, want an error that names the variable", err)
	}
}

func TestMapOnlyJobMayHaveAnEmptyReducer(t *testing.T) {
	equal(t, mustPlan(t, "-input in -output out -reducer= -D mapred.reduce.tasks=0").options.Workflow.Steps[0].Reducers, 0)
}

func TestFeedKeepsTheReport(t *testing.T) {
	p := mustPlan(t, "-input in -output out -report r.json -feed 2/mapper:3")
	equal(t, []any{p.feed, len(p.reports)}, []any{"2/mapper:3", 0})
}

func TestMistakes(t *testing.T) {
	for line, want := range map[string]string{
		"-input in":                              "Required argument: -output",
		"-output out":                            "Required argument: -input",
		"-input in -output out x y":              "Found 2 unexpected arguments on the command line [x, y]",
		"-maper cat":                             "did you mean -mapper?",
		"--numreducetasks=2":                     "did you mean -numReduceTasks?",
		"-reducers 2":                            "did you mean -numReduceTasks?",
		"-mapper python3 m.py":                   "-mapper 'python3 ...'",
		"-reducer wc -l":                         "-reducer 'wc ...'",
		"-input in –output out":                  "type it again as -output",
		"-input in ~-output out":                 "type it again as -output",
		"-mapper cat ~":                          `after a \ that ends a line`,
		"-mapper~cat":                            "must be separate words",
		"-Da.b = 1":                              "write -D NAME=VALUE",
		"hadoop_home x":                          "did you mean the command hadoop-home?",
		"-mapper -reducer cat":                   "Missing argument for option: mapper",
		"-output=":                               "-output has an empty value",
		"-input i -output o -reducer=":           "-reducer has an empty value",
		"-overwrite=false":                       "-overwrite takes no value",
		"-input i -output o -memory 63M":         "-memory: 63M is too little; the least is 64M",
		"-input i -output o -slots 0":            `-slots: "0" is not a number from 1`,
		"-input i -output o -values random":      "none of sorted, input, shuffled",
		"-input i -output o -then":               "step 2 is empty",
		"-mapper a -input i -mapper b -output o": "the first -mapper has no -input",
		"-input i -output o -then -output p":     "-output is given to two steps",
		"-input i -output o -report r.txt":       "r.txt",
		"-cmdenv API_TOKEN=hunter22 hunter22":    "[****]",
		"-input i -output o -mapper x \x1b[2J":   "unexpected arguments",
	} {
		code, stdout, stderr := call(words("gostream " + line)...)
		if code != 1 || stdout != "" || !strings.Contains(stderr, want) || strings.Contains(stderr, "\x1b") || !strings.HasSuffix(stderr, "\nStreaming Command Failed!\n") {
			t.Errorf("%s: exit %d, want 1 and %q in:\n%s%s", line, code, want, stdout, stderr)
		}
	}
}

func TestMisspacedSecretIsNotShown(t *testing.T) {
	for _, setting := range []string{"-D db.password = hunter2", "-jobconf db.password= hunter2", "-cmdenv API_KEY hunter2", "-cmdenv API_KEY=my hunter2"} {
		_, _, stderr := call(words("gostream -input in -output out " + setting)...)
		if strings.Contains(stderr, "hunter2") || !strings.Contains(stderr, "****]") {
			t.Errorf("%s gave %s", setting, stderr)
		}
	}
}

func TestExitCodes(t *testing.T) {
	interrupted, cancel := context.WithCancelCause(t.Context())
	cancel(signalError(syscall.SIGINT))
	equal(t, []int{
		exitCode(t.Context(), nil),
		exitCode(t.Context(), errors.New("a task failed")),
		exitCode(t.Context(), fmt.Errorf("step 1: %w", &plan.PathError{})),
		exitCode(t.Context(), runner.ErrReaderGone),
		exitCode(interrupted, errors.New("the same Ctrl-C killed a task")),
		exitCode(interrupted, nil),
	}, []int{0, 1, 5, 141, 130, 0})
}

func TestEveryOptionIsShown(t *testing.T) {
	manual, err := os.ReadFile("../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range allOptions() {
		for where, text := range map[string]string{
			"docs/options.md": string(manual), "-info": help(true), "man": strings.NewReplacer(`\-`, "-", `\fB`, " ").Replace(manPage()),
			"bash": bashCompletion(), "zsh": zshCompletion(), "fish": strings.ReplaceAll(fishCompletion(), "-o ", "-"),
		} {
			if !regexp.MustCompile(`[^\w-]-` + o.name + `\b`).MatchString(text) {
				t.Errorf("%s lacks -%s", where, o.name)
			}
		}
		if !bytes.Contains(manual, []byte("`"+o.synopsis()+"`")) || !bytes.Contains(manual, []byte(o.env)) {
			t.Errorf("docs/options.md lacks `%s` or its variable", o.synopsis())
		}
	}
	for _, name := range commandNames() {
		if !bytes.Contains(manual, []byte("`gostream "+name)) {
			t.Errorf("docs/options.md lacks gostream %s", name)
		}
	}
}

func TestHelpFitsTwoScreens(t *testing.T) {
	if n := strings.Count(help(false), "\n"); n > 66 {
		t.Errorf("-help has %d lines", n)
	}
	for line := range strings.Lines(help(true)) {
		if len(line) > len("\n")+80 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestBashCompletes(t *testing.T) {
	for typed, want := range map[string]string{"-numR": "-numReduceTasks", "-values s": "sorted shuffled", "had": "hadoop-home", "-input ha": ""} {
		script := bashCompletion() + "COMP_WORDS=(gostream " + typed + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gostream; printf %s "${COMPREPLY[*]}"`
		got, err := exec.Command("bash", "-c", script).CombinedOutput()
		if err != nil || string(got) != want {
			t.Errorf("%s completes to %q, %v; want %q", typed, got, err, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("-input\x00a\x00b\x00--output=o\x00-Dx=1\x00-then\x00-mapper\x00\"cat\"\x00–slots\x002")
	options := allOptions()
	f.Fuzz(func(t *testing.T, line string) {
		uses, err := options.scan(strings.Split(line, "\x00"))
		if err != nil {
			return
		}
		v, err := options.parse(uses)
		if err != nil {
			t.Fatalf("the flag library refused %q: %v", line, err)
		}
		want := map[string][]string{}
		for _, u := range uses {
			if u.value != "" {
				want[u.name] = append(want[u.name], u.given)
			} else if !v.Bool(u.name) {
				t.Errorf("-%s was lost", u.name)
			}
		}
		for name, given := range want {
			equal(t, v.all(name), given)
		}
	})
}

func BenchmarkPlan(b *testing.B) {
	args := words("-input in -output out -mapper m.py -reducer r.py -D mapreduce.job.reduces=2")
	for b.Loop() {
		if _, err := planOf(args); err != nil {
			b.Fatal(err)
		}
	}
}
