package testscripts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/seeded"
)

// picky fails on lines that start with "bad", and with NEEDS also on a "use" whose word no earlier line has.
// It numbers the others if STATE is set. It adds how many it has worked on to the file WORKED.
const picky = `
function work(line,  field) {
	split(line, field, " ")
	if (field[1] == "bad" || ENVIRON["NEEDS"] && field[1] == "use" && !(field[2] in known)) {
		if (!ENVIRON["SILENT"]) print "cannot read " (ENVIRON["QUOTES"] ? line : "it") > "/dev/stderr"
		failed = 1
		note()
		exit 1
	}
	known[field[2]]
	print field[2] "\t" (ENVIRON["STATE"] ? ++n : 1)
	print "reporter:counter:test,good,1" > "/dev/stderr"
	worked++
}
NR == 1 && ENVIRON["HEADER"] { if ($0 != ENVIRON["HEADER"]) exit 3; next }
ENVIRON["HOARDS"] { all[++kept] = $0; next }
{ work($0) }
function note() { print worked + 0 >> ENVIRON["WORKED"] }
END { if (!failed) { for (i = 1; i <= kept; i++) work(all[i]); note() } }`

// A skipJob runs picky in a folder of its own.
type skipJob struct {
	t           rapid.TB
	binary, dir string
	args        []string
}

func newSkipJob(t rapid.TB, binary string) *skipJob {
	dir, err := os.MkdirTemp("", "skip")
	if err != nil {
		t.Fatal(err)
	}
	j := &skipJob{t: t, binary: binary, dir: dir}
	j.write("picky.awk", []byte(picky))
	return j
}

func (j *skipJob) write(name string, content []byte) {
	name = filepath.Join(j.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil || os.WriteFile(name, content, 0o600) != nil {
		j.t.Fatalf("cannot write %s", name)
	}
}

func (j *skipJob) read(pattern string) string {
	var all []byte
	names, _ := filepath.Glob(filepath.Join(j.dir, pattern))
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			j.t.Fatal(err)
		}
		all = append(all, content...)
	}
	return string(all)
}

// run returns what the job printed.
func (j *skipJob) run(input, output string, more ...string) (string, error) {
	worked := "WORKED=" + filepath.Join(j.dir, output+".worked")
	cmd := exec.Command(j.binary, slices.Concat([]string{"-input", input, "-output", output, "-cmdenv", worked}, j.args, more)...)
	cmd.Dir = j.dir
	log, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w\n%s", cmd.Args, err, log)
	}
	return string(log), err
}

func (j *skipJob) rejects(output string) (found []string) {
	for line := range strings.Lines(j.read(output + "/_rejects.jsonl")) {
		var r struct {
			File, Record, Error string
			Line                int
		}
		if err := json.Unmarshal([]byte(line), &r); err != nil || r.Error == "" {
			j.t.Fatalf("%q: %v", line, err)
		}
		found = append(found, fmt.Sprint(r.File, ":", r.Line, ":", r.Record))
	}
	return found
}

func TestSkippingGivesTheResultOfCleanFiles(t *testing.T) {
	binary := e2e.Binary(t)
	seeded.Check(t, 20, func(t *rapid.T) {
		j := newSkipJob(t, binary)
		defer os.RemoveAll(j.dir)
		has := func(trait string) bool {
			on := rapid.Bool().Draw(t, trait)
			if on {
				j.args = append(j.args, "-cmdenv", trait+"=1")
			}
			return on
		}
		has("SILENT")
		has("QUOTES")
		has("HOARDS")
		state, needs, header := has("STATE"), has("NEEDS"), has("HEADER")
		if header {
			j.args = append(j.args, "-header")
		}
		j.args = append(j.args, "-mapper", rapid.SampledFrom([]string{"awk -f picky.awk", "cat | awk -f picky.awk"}).Draw(t, "mapper"))
		j.args = append(j.args, rapid.SampledFrom([][]string{
			{"-reducer", "NONE"}, {"-reducer", "cat", "-numReduceTasks", "2"}, {"-reducer", ":sum", "-combiner", "cat"},
			{"-reducer", "cat", "-D", "mapreduce.map.maxattempts=2"}, {"-reducer", "cat", "-then", "-mapper", "cat"},
		}).Draw(t, "shape")...)
		if !state && !needs {
			j.args = append(j.args, rapid.SampledFrom([][]string{
				nil, {"-spread", "map", "-slots", "3"}, {"-spread", "map", "-D", "fs.local.block.size=900"},
			}).Draw(t, "cuts")...)
		}

		var want []string
		good := 0
		for file := range rapid.IntRange(1, 3).Draw(t, "files") {
			name, lines := fmt.Sprint("f", file), rapid.SampledFrom([]int{3, 60, 3000}).Draw(t, "lines")
			packed := rapid.Bool().Draw(t, "gzip")
			if packed {
				name += ".gz"
			}
			bad := rapid.SliceOfN(rapid.IntRange(0, lines-1), 0, min(lines-1, 9)).Draw(t, "bad")
			var dirty, clean bytes.Buffer
			if header {
				dirty.WriteString("1\n")
				clean.WriteString("1\n")
			}
			defined := -1
			for i := range lines {
				line := fmt.Sprint("def w", i)
				switch {
				case slices.Contains(bad, i):
					if line = fmt.Sprint("bad w", i); needs && i%2 == 1 {
						line = fmt.Sprint("use unknown", i)
					}
					want = append(want, fmt.Sprint("dirty/", name, ":", bytes.Count(dirty.Bytes(), []byte("\n"))+1, ":", line))
					fmt.Fprintln(&dirty, line)
					continue
				case defined >= 0 && i%7 == 0:
					line = fmt.Sprint("use w", defined)
				case i < lines/3 || defined < 0:
					defined = i
				}
				fmt.Fprintln(&dirty, line)
				fmt.Fprintln(&clean, line)
				good++
			}
			for folder, content := range map[string][]byte{"dirty/": dirty.Bytes(), "clean/": clean.Bytes()} {
				if packed {
					content = gzipped(t, content)
				}
				j.write(folder+name, content)
			}
		}

		if _, err := j.run("clean", "want"); err != nil {
			t.Fatal(err)
		}
		log, err := j.run("dirty", "got", "-skip-bad", strconv.Itoa(len(want)))
		if err != nil {
			t.Fatal(err)
		}
		if got := j.rejects("got"); !slices.Equal(got, want) {
			t.Fatalf("%q skipped %q, want %q", j.args, got, want)
		}
		// The order of a map-only job's parts follows the files' sizes.
		if got, want := slices.Sorted(strings.Lines(j.read("got/part-*"))), slices.Sorted(strings.Lines(j.read("want/part-*"))); !slices.Equal(got, want) {
			t.Fatalf("%q gives %d lines that differ from the %d of clean files", j.args, len(got), len(want))
		}
		if counter := fmt.Sprintf("good=%d\n", good); !strings.Contains(log, counter) {
			t.Fatalf("no %s in\n%s", counter, log)
		}
		if len(want) > 0 {
			if log, _ := j.run("dirty", "over", "-skip-bad", strconv.Itoa(len(want)-1)); j.read("over/*") != "" {
				t.Fatalf("%q skipped more than it may:\n%s", j.args, log)
			}
		}
	})
}

// The cost is counted in the records that the mapper works on, so no clock is involved.
func TestSkippingCostsFewRuns(t *testing.T) {
	const lines = 40_000
	binary := e2e.Binary(t)
	for _, c := range []struct {
		trait      string
		bad, every int
		mostRuns   float64
	}{
		{"QUOTES", 39_990, lines, 3}, {"SILENT", 30_000, lines, 3}, {"HOARDS", 20_000, lines, 3},
		// Starting again for each of these would take 25 runs.
		{"QUOTES", 0, 800, 15}, {"HOARDS", 0, 800, 15},
	} {
		j := newSkipJob(t, binary)
		defer os.RemoveAll(j.dir)
		var text bytes.Buffer
		for i := range lines {
			fmt.Fprintln(&text, map[bool]string{true: "bad", false: "def"}[i%c.every == c.bad], i)
		}
		j.write("in", text.Bytes())
		if _, err := j.run("in", "out", "-skip-bad", "100", "-mapper", "awk -f picky.awk", "-cmdenv", c.trait+"=1"); err != nil {
			t.Fatal(err)
		}
		worked := 0
		for count := range strings.FieldsSeq(j.read("out.worked")) {
			n, _ := strconv.Atoi(count)
			worked += n
		}
		runs := float64(worked) / lines
		t.Logf("%+v: %.2f runs, %d starts", c, runs, strings.Count(j.read("out.worked"), "\n"))
		if found := len(j.rejects("out")); runs < 1 || runs > c.mostRuns || found != lines/c.every {
			t.Errorf("%+v: finding %d records cost %.2f runs", c, found, runs)
		}
	}
}
