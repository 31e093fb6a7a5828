package pipes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/status"
)

func report(t testing.TB, prefix string, stderr io.Reader) (*trial, *reporter) {
	tr := trialOf(nil, "", "")
	tr.ReporterPrefix = prefix
	r := newReporter(&tr.Process)
	check(t, r.read(stderr))
	return tr, r
}

func TestReporterLines(t *testing.T) {
	long, wide := strings.Repeat("n", 63), strings.Repeat("é", 63)
	tr, r := report(t, "", strings.NewReader(strings.Join([]string{
		"reporter:counter:G,Good,2", "reporter:counter: G,Good,+5,,  \r", "reporter:counter:G,Zero,0", "reporter:counter:,,-1",
		"reporter:counter:G,TooFew", "reporter:counter:G,Too,Many=,1", "reporter:counter:G,Fraction,1.5",
		"reporter:counter:G,Spaced, 3", "reporter:counter:G,Huge,9223372036854775808", "reporter:nonsense",
		"reporter:status:first", " reporter:counter:G,Indented,1", "reporter:status: last ", "one\rtwo",
		"reporter:counter:G," + long + "ab,1", "reporter:counter:G," + long + "cd,1", "reporter:counter:G," + long + "x,1",
		"reporter:counter:G," + wide + "éé,1", "reporter:counter:G,Last,1",
	}, "\n")))
	want := status.Counters{{}: -1}
	for name, n := range map[string]int64{"Good": 7, "Zero": 0, long: 2, long + "x": 1, wide: 1, "Last": 1} {
		want[status.Counter{Group: "G", Name: name}] = n
	}
	if diff := cmp.Diff(want, r.counters.totals()); diff != "" {
		t.Error(diff)
	}
	if got := tr.stderr.String(); got != " reporter:counter:G,Indented,1\none\ntwo\n" {
		t.Errorf("passed on %q", got)
	}
	if fmt.Sprint(tr.statuses) != "[last]" || len(tr.warnings) != 1 || strings.Contains(tr.warnings[0], "=") {
		t.Errorf("statuses %q, warnings %q", tr.statuses, tr.warnings)
	}
}

func TestCustomPrefix(t *testing.T) {
	tr, r := report(t, "stat>", strings.NewReader("stat>counter:G,N,3\nreporter:counter:G,M,4\n"))
	if got := fmt.Sprint(r.counters.totals(), tr.stderr.String()); got != "map[{G N}:3]reporter:counter:G,M,4\n" {
		t.Error(got)
	}
}

func TestHugeLinesGoInPieces(t *testing.T) {
	piece := strings.Repeat("x", longestStderrLine)
	tr, r := report(t, "", strings.NewReader(
		piece+piece+"reporter:counter:G,Inside,1\n"+"reporter:status:"+piece+piece+"\nreporter:counter:G,After,1\n"))
	if want := piece + "\n" + piece + "\nreporter:counter:G,Inside,1\n"; tr.stderr.String() != want {
		t.Errorf("passed on %d bytes, want %d", tr.stderr.Len(), len(want))
	}
	if got := fmt.Sprint(r.counters.totals()); got != "map[{G After}:1]" || len(tr.statuses[0]) != longestStatus {
		t.Errorf("counters %s, status of %d bytes", got, len(tr.statuses[0]))
	}
}

func TestTooManyCountersKillTheProgram(t *testing.T) {
	_, err := newTrial(t, `awk 'BEGIN { for (;;) print "reporter:counter:G," i++ ",1" | "cat >&2" }'`, "").run(t)
	if !errors.Is(err, status.ErrTooManyCounters) {
		t.Errorf("got %v", err)
	}
}

func TestCounterLinesAllocateNothing(t *testing.T) {
	r := newReporter(&Process{})
	block := bytes.Repeat([]byte("reporter:counter:Group,Name,12345\nreporter:status:busy\n"), 100)
	if n := testing.AllocsPerRun(10, func() { check(t, r.handleLines(block)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// However stderr is cut into reads, the result is the same.
func FuzzReporter(f *testing.F) {
	f.Add("reporter:counter:G,N,1\r\nplain\rreporter:status:s\nreporter:counter:G,N,2,")
	f.Add("reporter:counter:\xff," + strings.Repeat("😀", 33) + ",-0\n\r\r\nreporter:")
	f.Fuzz(func(t *testing.T, stderr string) {
		whole, a := report(t, "", strings.NewReader(stderr))
		bytewise, b := report(t, "", iotest.OneByteReader(strings.NewReader(stderr)))
		passed := whole.stderr.String()
		if passed != bytewise.stderr.String() || !cmp.Equal(a.counters.totals(), b.counters.totals()) {
			t.Errorf("%q and %v, but bytewise %q and %v", passed, a.counters.totals(), &bytewise.stderr, b.counters.totals())
		}
		if strings.Contains(passed, "\r") || !strings.HasSuffix("\n"+passed, "\n") || !strings.HasSuffix(passed, string(a.lastLines())) {
			t.Errorf("passed on %q, tail %q", passed, a.lastLines())
		}
	})
}
