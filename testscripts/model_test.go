package testscripts

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/testkit/e2e"
)

// A row is the line "word TAB number TAB rest".
type row struct {
	word   string
	number int
	rest   string
}

func (r row) key() string  { return fmt.Sprintf("%s\t%d", r.word, r.number) }
func (r row) line() string { return r.key() + "\t" + r.rest + "\n" }

func randomRows(seed int64, n, width int) []row {
	r := rand.New(rand.NewSource(seed))
	letters := []string{"a", "b", "é", " ", "\x01", "Z"}
	rows := make([]row, n)
	for i := range rows {
		for range 1 + r.Intn(3) {
			rows[i].word += letters[r.Intn(len(letters))]
		}
		rows[i].number, rows[i].rest = r.Intn(2001)-1000, strings.Repeat(strconv.Itoa(r.Intn(10)), r.Intn(width))
	}
	return rows
}

func javaHash(start int32, text string) int {
	for _, c := range []byte(text) {
		start = 31*start + int32(int8(c))
	}
	return int(start & 0x7fffffff)
}

var comparators = map[string]func(a, b row) int{
	"":              func(row, row) int { return 0 },
	"-r":            func(a, b row) int { return cmp.Compare(b.key(), a.key()) },
	"-k2,2n":        func(a, b row) int { return a.number - b.number },
	"-k1,1 -k2,2nr": func(a, b row) int { return cmp.Or(cmp.Compare(a.word, b.word), b.number-a.number) },
}

// A modelJob is a job with two-field keys, whose programs change nothing.
type modelJob struct {
	reducers    int
	comparator  string
	byWord      bool // partition on the first field
	valuesInput bool
}

func (j modelJob) options() []string {
	args := []string{"-mapper", "cat", "-reducer", "cat", "-D", "stream.num.map.output.key.fields=2", "-numReduceTasks", strconv.Itoa(j.reducers)}
	if j.comparator != "" {
		args = append(args, "-D", "mapreduce.partition.keycomparator.options="+j.comparator,
			"-D", "mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator")
	}
	if j.byWord {
		args = append(args, "-D", "mapreduce.partition.keypartitioner.options=-k1,1", "-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner")
	}
	if j.valuesInput {
		args = append(args, "-values", "input")
	}
	return args
}

// parts is the plain model: what the part files hold, one after another.
func (j modelJob) parts(rows []row) []byte {
	parts := make([][]row, j.reducers)
	for _, r := range rows {
		hash := javaHash(1, r.key())
		if j.byWord {
			hash = javaHash(0, r.word)
		}
		parts[hash%j.reducers] = append(parts[hash%j.reducers], r)
	}
	var out bytes.Buffer
	for _, part := range parts {
		slices.SortStableFunc(part, func(a, b row) int {
			if order := cmp.Or(comparators[j.comparator](a, b), cmp.Compare(a.key(), b.key())); order != 0 || j.valuesInput {
				return order
			}
			return cmp.Compare(a.rest, b.rest)
		})
		for _, r := range part {
			out.WriteString(r.line())
		}
	}
	return out.Bytes()
}

// check runs the job on rows spread over files, with more options that must change nothing, and returns its log.
func (j modelJob) check(t rapid.TB, binary, dir string, rows []row, files int, lineEnd string, more ...string) string {
	args := append(j.options(), more...)
	for i := range files {
		var text strings.Builder
		for _, r := range rows[len(rows)*i/files : len(rows)*(i+1)/files] {
			text.WriteString(strings.Replace(r.line(), "\n", lineEnd, 1))
		}
		name := filepath.Join(dir, fmt.Sprint("in", i))
		if err := os.WriteFile(name, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "-input", name)
	}
	var log bytes.Buffer
	command := exec.Command(binary, append(args, "-output", "-", "-tmpdir", dir)...)
	command.Dir, command.Stderr = dir, &log
	got, err := command.Output()
	if err != nil || !bytes.Equal(got, j.parts(rows)) {
		t.Fatalf("%q differs from the model: %v\n%s", args, err, &log)
	}
	return log.String()
}

func TestJobsAgreeWithModel(t *testing.T) {
	binary, dir := e2e.Binary(t), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		j := modelJob{
			reducers:    rapid.SampledFrom([]int{1, 2, 7}).Draw(t, "reducers"),
			comparator:  rapid.SampledFrom(slices.Sorted(maps.Keys(comparators))).Draw(t, "comparator"),
			byWord:      rapid.Bool().Draw(t, "by word"),
			valuesInput: rapid.Bool().Draw(t, "values in input order"),
		}
		rows := randomRows(rapid.Int64().Draw(t, "seed"), rapid.SampledFrom([]int{0, 3, 300, 4000}).Draw(t, "rows"), 5)
		more := []string{
			"-memory", rapid.SampledFrom([]string{"64M", "1G"}).Draw(t, "memory"),
			"-slots", rapid.SampledFrom([]string{"1", "2", "5"}).Draw(t, "slots"),
			"-D", fmt.Sprint("mapreduce.job.maps=", rapid.IntRange(1, 6).Draw(t, "maps")),
			"-D", fmt.Sprint("mapreduce.map.maxattempts=", rapid.IntRange(1, 2).Draw(t, "attempts")),
		}
		if rapid.Bool().Draw(t, "combiner") {
			more = append(more, "-combiner", "cat")
		}
		j.check(t, binary, dir, rows, rapid.IntRange(1, 3).Draw(t, "files"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"), more...)
	})
}

func TestSpillingJobsAgreeWithModel(t *testing.T) {
	rows := randomRows(1, 25_000, 2000)
	for i, more := range [][]string{{"-slots", "1"}, {"-combiner", "cat"}, {"-D", "mapreduce.map.maxattempts=2"}} {
		j := modelJob{reducers: 1 + i, comparator: []string{"", "-k1,1 -k2,2nr", "-r"}[i], byWord: i == 1, valuesInput: i == 2}
		if log := j.check(t, e2e.Binary(t), t.TempDir(), rows, 2, "\n", append(more, "-memory", "64M")...); strings.Contains(log, "Spilled Records=0") {
			t.Errorf("with %q nothing spilled", more)
		}
	}
}
