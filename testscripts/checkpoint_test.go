package testscripts

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/testkit/e2e"
)

var editSeed = flag.Uint64("edits.seed", 20061, "seeds the edits between checkpointed runs")

// A project is a user's folder.
type project struct {
	*testing.T
	dir string
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, text string) {
	name = filepath.Join(p.dir, name)
	p.check(os.MkdirAll(filepath.Dir(name), 0o777))
	p.check(os.WriteFile(name, []byte(text), 0o666))
}

// forge rewrites a file in place, and gives it back its time.
func (p project) forge(name, text string) {
	before, err := os.Stat(filepath.Join(p.dir, name))
	p.write(name, text)
	if err == nil {
		p.check(os.Chtimes(filepath.Join(p.dir, name), time.Time{}, before.ModTime()))
	}
}

func (p project) files(dir string) map[string]string {
	root, files := os.DirFS(filepath.Join(p.dir, dir)), map[string]string{}
	p.check(fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// run returns a job's output files and its stderr.
func (p project) run(args ...string) (map[string]string, string) {
	p.Helper()
	p.check(os.RemoveAll(filepath.Join(p.dir, "out")))
	cmd := exec.Command(e2e.Binary(p), append(args, "-output", "out")...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "TMPDIR="+p.dir)
	log, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%q: %v\n%s", args, err, log)
	}
	return p.files("out"), string(log)
}

// An editedJob is a job in which every setting and file shows in the output.
type editedJob struct {
	project
	random  *rand.Rand
	options map[string][]string
}

func (j editedJob) pick(choices ...string) string { return choices[j.random.IntN(len(choices))] }

// word has a fixed length, so that no edit shows in a file's size.
func (j editedJob) word() string { return j.pick("ant", "bee", "cat", "dog") }

func (j editedJob) lines(n int) (text string) {
	for range n {
		text += j.word() + "\t" + j.word() + "\n"
	}
	return text
}

func (j editedJob) script(name string) {
	j.forge(name, fmt.Sprintf(`#!/bin/sh
echo reporter:counter:mine,%[1]s,1 >&2
[ -z "$map_input_file" ] || echo %[1]s >"$mapreduce_task_output_dir/%[2]s-${map_input_file##*/}-$map_input_start"
awk -v tag="%[1]s $WORD $my_word $(cat table lib/table "$@" | tr -d '\n')" '{ print $0 " " NR " " tag }'
`, j.word(), name))
}

func (j editedJob) option(name string, choices ...string) func() {
	return func() { j.options[name] = strings.Fields(j.pick(choices...)) }
}

func (j editedJob) input() string { return "in/" + j.pick("1", "2", "3", "4") }

func (j editedJob) edits() map[string]func() {
	return map[string]func(){
		"write input":  func() { j.write(j.input(), j.lines(j.random.IntN(5))) },
		"remove input": func() { j.check(os.RemoveAll(filepath.Join(j.dir, j.input()))) },
		"touch input":  func() { j.check(os.Chtimes(filepath.Join(j.dir, "in/0"), time.Time{}, time.Now())) },
		"forge input":  func() { j.forge("in/0", j.lines(3)) },
		"mapper":       func() { j.script("m.sh") },
		"reducer":      func() { j.script("r.sh") },
		"next mapper":  func() { j.script("next.sh") },
		"shipped file": func() { j.forge("table", j.word()) },
		"shipped tree": func() { j.forge("lib/table", j.word()) },
		"named file":   func() { j.forge("outside", j.word()) },
		"cmdenv":       j.option("cmdenv", "", "-cmdenv WORD=x", "-cmdenv WORD=y"),
		"property":     j.option("property", "", "-D my.word=x", "-D my.word=y"),
		"reducers":     j.option("reducers", "-numReduceTasks 0", "-numReduceTasks 1", "-numReduceTasks 2", "-numReduceTasks 3"),
		"combiner":     j.option("combiner", "", "-combiner uniq", "-combiner r.sh"),
		"values":       j.option("values", "", "-values input", "-values shuffled"),
		"header":       j.option("header", "", "-header"),
		"splits":       j.option("splits", "", "-D fs.local.block.size=16"),
		"keys":         j.option("keys", "", "-D stream.num.map.output.key.fields=2", "-D stream.reduce.input.field.separator=,"),
		"separator":    j.option("separator", "", "-D mapreduce.output.textoutputformat.separator=;", "-D stream.reduce.output.field.separator=e"),
		"steps":        j.option("~steps", "", "-then -mapper next.sh", "-then -mapper next.sh -reducer NONE"),
	}
}

// damage spoils one file of the checkpoint.
func (j editedJob) damage() {
	files := j.files("kept")
	names := slices.Sorted(maps.Keys(files))
	name := j.pick(names...)
	switch text := []byte(files[name]); {
	case len(text) == 0 || j.random.IntN(4) == 0:
		j.check(os.Remove(filepath.Join(j.dir, "kept", name)))
	case j.random.IntN(3) == 0:
		j.forge("kept/"+name, files[j.pick(names...)])
	case j.random.IntN(2) == 0:
		j.forge("kept/"+name, string(text[:j.random.IntN(len(text))]))
	default:
		text[j.random.IntN(len(text))] ^= 1
		j.forge("kept/"+name, string(text))
	}
}

func (j editedJob) args() []string {
	args := []string{"-input", "in", "-files", "table,lib,r.sh", "-mapper", "m.sh " + filepath.Join(j.dir, "outside"), "-reducer", "r.sh"}
	for _, name := range slices.Sorted(maps.Keys(j.options)) {
		args = append(args, j.options[name]...)
	}
	return args
}

func TestCheckpointedRunsEqualFreshOnes(t *testing.T) {
	counter, reuse := regexp.MustCompile(`(?m)^\s+(ant|bee|cat|dog|\w+ (in|out)put \w+)=\d+$`), regexp.MustCompile(`reused [1-9]`)
	for series := range uint64(2) {
		t.Run(fmt.Sprint(series), func(t *testing.T) {
			t.Parallel()
			j := editedJob{project{t, t.TempDir()}, rand.New(rand.NewPCG(*editSeed, series)), map[string][]string{}}
			edits := j.edits()
			for _, name := range []string{"forge input", "write input", "mapper", "reducer", "next mapper", "shipped file", "shipped tree", "named file"} {
				edits[name]()
			}
			j.run(append(j.args(), "-checkpoint", "kept")...)
			edits["damage"] = j.damage
			// Each edit comes alone, since one that is noticed would hide one that is not.
			names := slices.Repeat(slices.Sorted(maps.Keys(edits)), 2)
			j.random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			reusing := 0
			for i, name := range names {
				edits[name]()
				got, gotLog := j.run(append(j.args(), "-checkpoint", "kept")...)
				want, wantLog := j.run(j.args()...)
				if diff := cmp.Diff(want, got) + cmp.Diff(counter.FindAllString(wantLog, -1), counter.FindAllString(gotLog, -1)); diff != "" {
					t.Fatalf("after %q, %q differs from a fresh run:\n%s\n%s", names[:i+1], j.args(), diff, gotLog)
				}
				if reuse.MatchString(gotLog) {
					reusing++
				}
			}
			if reusing < len(names)/3 {
				t.Errorf("only %d of %d runs reused a map", reusing, len(names))
			}
		})
	}
}

func TestTotalOrderIsSortedEvenAndRepeatable(t *testing.T) {
	const reducers = 7
	p, random := project{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	// The files differ in size and in range, and most keys are near the start of theirs.
	var lines []string
	for file, size := range []int{150_000, 40_000, 3_000, 5, 0} {
		first := len(lines)
		for range size {
			lines = append(lines, fmt.Sprintf("%07d\t%0200d\n", 3_000*file+int(5_000*random.ExpFloat64()), random.Int()))
		}
		p.write(fmt.Sprint("in/", file), strings.Join(lines[first:], ""))
	}
	slices.Sort(lines)
	job := strings.Fields(fmt.Sprint("-input in -mapper cat -partitioner org.apache.hadoop.mapred.lib.TotalOrderPartitioner -numReduceTasks ", reducers))
	parts, _ := p.run(job...)
	var whole bytes.Buffer
	for i := range reducers {
		part := parts[fmt.Sprintf("part-%05d", i)]
		if share := float64(reducers*strings.Count(part, "\n")) / float64(len(lines)); share < 0.8 || share > 1.2 {
			t.Fatalf("part %d has %.2f of an even share", i, share)
		}
		if key, _, _ := strings.Cut(part, "\t"); bytes.Contains(whole.Bytes(), []byte("\n"+key+"\t")) {
			t.Errorf("key %s is in two parts", key)
		}
		whole.WriteString(part)
	}
	if whole.String() != strings.Join(lines, "") {
		t.Error("the parts in order are not the sorted input")
	}
	for _, options := range []string{"-slots 1", "-slots 5 -memory 64M", "-checkpoint kept", "-checkpoint kept -memory 64M"} {
		if again, _ := p.run(append(strings.Fields(options), job...)...); !maps.Equal(again, parts) {
			t.Errorf("%s gives other parts", options)
		}
	}
}
