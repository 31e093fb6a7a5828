package diagnose

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"gostream/internal/job"
	"gostream/internal/plan"
	"gostream/internal/secret"
	"gostream/internal/status"
	"gostream/internal/task"
)

// Each input is so many files of so many lines, made from the line's number across all files.
type lines struct {
	files, each int
	line        func(n int) string
}

var (
	varied   = lines{3, 400, func(n int) string { return fmt.Sprintf("k%02d\t%d", n*7%53, n*n%997) }}
	oneFile  = lines{1, 1200, varied.line}
	tiny     = lines{40, 1, varied.line}
	rising   = lines{2, 300, func(n int) string { return fmt.Sprintf("k%04d\t%d", n, n) }}
	even     = lines{2, 300, func(n int) string { return fmt.Sprintf("k%02d\t1", n%30) }}
	fiveKeys = lines{2, 300, func(n int) string { return fmt.Sprintf("k%d\t%d", n%5, n) }}
	fewLines = lines{1, 6, varied.line}
	nothing  = lines{2, 0, nil}
)

func awk(program string) string { return "awk -F'\\t' -v OFS='\\t' '" + program + "'" }

var (
	sum     = awk(`NR>1 && $1!=k {print k, s; s=0} {k=$1; s+=$2} END {if (NR) print k, s}`)
	combine = awk(`{s[$1]+=$2} END {for (k in s) print k, s[k]}`)
	topOf   = `sh -c 'sort -k2,2nr -k1,1 | sed -n 1,10p'`
	keys    = `sh -c 'cut -f1 | uniq'`
)

func tryJob(t *testing.T, in lines, step job.StepOptions) *status.Trial {
	t.Helper()
	dir := t.TempDir()
	for file := range in.files {
		var text strings.Builder
		for i := range in.each {
			text.WriteString(in.line(file*in.each+i) + "\n")
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d", file)), []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	workflow, err := job.Build(job.Request{Inputs: []string{dir}, Output: "unused", Steps: []job.StepOptions{step}})
	if err != nil {
		t.Fatal(err)
	}
	found, failure, err := Try{
		Options:   plan.Options{Workflow: workflow, Resources: task.Resources{Slots: 2, TmpDir: t.TempDir()}},
		Diagnoser: Diagnoser{Masker: func() secret.Masker { return secret.Masker{} }},
	}.Run(t.Context())
	if err != nil {
		t.Fatalf("%v: %+v", err, failure)
	}
	return found
}

type verdictCase struct {
	name                      string
	in                        lines
	mapper, combiner, reducer string
	want                      status.Answer
	reason                    string
}

// checkVerdicts runs the cases at once, since each mostly waits for the clock's next second.
func checkVerdicts(t *testing.T, side func(*status.Trial) status.Verdict, cases []verdictCase) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(6)
	for _, c := range cases {
		group.Go(func() error {
			t.Run(c.name, func(t *testing.T) {
				step := job.StepOptions{Mapper: cmp.Or(c.mapper, "cat"), Combiner: c.combiner, Reducer: cmp.Or(c.reducer, "NONE")}
				if got := side(tryJob(t, c.in, step)); got.Answer != c.want || !strings.Contains(got.Reason, c.reason) {
					t.Errorf("got %+v, want answer %d with %q", got, c.want, c.reason)
				}
			})
			return nil
		})
	}
	_ = group.Wait()
}

func TestMapVerdicts(t *testing.T) {
	const same, unknown, different = status.Same, status.CannotTell, status.Different
	checkVerdicts(t, func(found *status.Trial) status.Verdict { return found.Map }, []verdictCase{
		{"each record by itself", varied, awk(`{print $2, $1}`), "", "", same, ""},
		{"one file", oneFile, "cat", "", sum, same, ""},
		{"a line in each file", tiny, "cat", "", sum, same, ""},
		{"a rare filter", varied, awk(`$2%40==7`), "", "", same, ""},
		{"combines in memory", varied, combine, "", sum, same, ""},
		{"has a combiner", varied, "cat", sum, sum, same, ""},
		{"prints the file's name", varied, awk(`{print ENVIRON["map_input_file"], $0}`), "", "", same, ""},

		{"skips a header", varied, "tail -n +2", "", "", different, "cut"},
		{"skips a header of one file", oneFile, "tail -n +2", "", sum, different, "cut"},
		{"skips a header behind a filter", varied, awk(`NR>1 && $2%40==7`), "", "", different, "cut"},
		{"skips a header that the reducer hides", varied, "tail -n +2", "", keys, unknown, "hide"},
		{"skips a header and combines", varied, awk(`NR>1 {s[$1]=1} END {for (k in s) print k, 1}`), "", keys, different, "cut"},
		{"skips the last line", varied, "sed $d", "", "", different, "cut"},
		{"numbers its lines", varied, "cat -n", "", "", different, "cut"},
		{"numbers lines that the reducer only counts", varied, awk(`{print $1, NR}`), "", keys, unknown, "hide"},
		{"takes lines in pairs", varied, "paste - -", "", "", different, "cut"},
		{"prints a header", varied, awk(`BEGIN {print "key"} 1`), "", "", different, "cut"},
		{"prints a footer", tiny, awk(`1; END {print "end"}`), "", sum, unknown, "footer"},
		{"sorts", varied, "sort", "", "", different, ""},
		{"keeps a total", varied, "wc -l", "", "", different, "cut"},
		{"keeps a total that the reducer sums", varied, awk(`END {print "n", NR}`), "", sum, unknown, "too few keys"},
		{"keeps a top ten", varied, topOf, "", sum, different, ""},
		{"keeps a top ten as the reducer does", varied, topOf, "", topOf, unknown, ""},
		{"keeps a top ten of five keys", fiveKeys, combine + " | sed 10q", "", sum, unknown, "too few keys"},
		{"keeps a top ten of six lines", fewLines, "sed 10q", "", "", unknown, "too few"},
		{"keeps a maximum of rising values", rising, awk(`$2>m {m=$2} {print $1, m+0}`), "", "", unknown, "keeps state"},
		{"drops records that it has seen", rising, awk(`!seen[$0]++`), "", "", unknown, "keeps state"},
		{"combines for a reducer that counts", varied, combine, "", "wc -l", different, ""},
		{"has a combiner that averages", varied, "cat", awk(`{s[$1]+=$2; n[$1]++} END {for (k in s) print k, s[k]/n[k]}`), sum, different, ""},
		{"fails on a short input", varied, awk(`1; END {if (NR<2) exit 3}`), "", "", different, "fails"},
		{"prints its task", oneFile, awk(`{print ENVIRON["mapreduce_task_partition"], $0}`), "", "", different, ""},
		{"prints its process", varied, `sh -c 'sed s/^/$$/'`, "", "", unknown, "from one run to the next"},
		{"prints the time", varied, `sh -c 'sed s/^/$(date +%s)/'`, "", "", unknown, "from one run to the next"},
		{"writes a side file", varied, `sh -c 'tee $mapreduce_task_output_dir/copy'`, "", "", unknown, "writes files"},
		{"prints nothing", varied, awk(`0`), "", sum, unknown, "nothing"},
		{"has no input", nothing, "cat", "", sum, unknown, "too few"},
	})
}

func TestReduceVerdicts(t *testing.T) {
	const same, unknown, different = status.Same, status.CannotTell, status.Different
	runningBest := func(beats string) string {
		return awk(`function out() {if (m=="" || s` + beats + `m) m=s; print k, m} NR>1 && $1!=k {out(); s=0} {k=$1; s+=$2} END {out()}`)
	}
	checkVerdicts(t, func(found *status.Trial) status.Verdict { return found.Reduce }, []verdictCase{
		{"sums", varied, "", "", sum, same, ""},
		{"sums even groups", even, "", "", sum, same, ""},
		{"is a class", varied, awk(`{print "LongValueSum:" $1, $2}`), "", "aggregate", same, ""},

		{"keeps a total", varied, "", "", "wc -l", different, "cut"},
		{"keeps a top ten", varied, "", "", topOf, different, "cut"},
		{"keeps the first ten of five keys", fiveKeys, "", "", `sh -c 'cut -f1 | uniq | sed 10q'`, unknown, "too few"},
		{"skips a header", varied, "", "", "tail -n +2", different, "cut"},
		{"skips a header behind a filter", rising, "", "", awk(`NR>1 && $2%37==11`), different, "cut"},
		{"numbers its lines", varied, "", "", "cat -n", different, "cut"},
		{"prints a header", varied, "", "", awk(`BEGIN {print "key"} 1`), different, "cut"},
		{"prints a footer", varied, "", "", awk(`1; END {print "end"}`), different, "cut"},
		{"loses its last group", varied, "", "", awk(`NR>1 && $1!=k {print k} {k=$1}`), different, "cut"},
		{"keeps a maximum of rising sums", rising, "", "", runningBest(">"), unknown, "keeps state"},
		{"keeps a maximum of even sums", even, "", "", runningBest(">"), unknown, "keeps state"},
		{"keeps a minimum of even sums", even, "", "", runningBest("<"), unknown, "keeps state"},
		{"prints the time", varied, "", "", `sh -c 'sed s/^/$(date +%s)/'`, unknown, "from one run to the next"},
		{"prints nothing", varied, "", "", awk(`0`), unknown, "nothing"},
	})
}

func TestValueOrder(t *testing.T) {
	checkVerdicts(t, func(found *status.Trial) status.Verdict { return found.ValueOrder }, []verdictCase{
		{"sums", varied, "", "", sum, status.Same, ""},
		{"takes the first", varied, "", "", awk(`$1!=k {print} {k=$1}`), status.Different, ""},
		{"has equal values", even, "", "", sum, status.CannotTell, "two different values"},
	})
}
