package progress

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"gostream/internal/status"
)

// rowsAfterTwoSeconds draws maps that do a tenth of their work, 30 MB, every second.
func rowsAfterTwoSeconds(width, height int) (rows []string) {
	var b board
	p := status.Progress{Step: 1, Steps: 2, Started: time.Unix(0, 0), Reduce: status.Phase{Tasks: 1}}
	for task := range 30 {
		p.Running = append(p.Running, status.RunningTask{Attempt: status.Attempt{Kind: status.Map, Task: task}, Fraction: 0.25})
	}
	p.Running[20].Status = "日本語\tat\x1b[2J" + strings.Repeat(" length", 20)
	for second := range int64(3) {
		p.Map = status.Phase{Tasks: 40, Done: 4, Fraction: float64(second) / 10, Bytes: second * 30e6}
		rows = b.rows(p, time.Unix(second, 0), palette{}, width, height)
	}
	return rows
}

func TestBoard(t *testing.T) {
	want := []string{
		"step 1 of 2, running for 2s",
		"map    [===>              ]  20%  4/40   30 MB/s  8s left",
		"reduce [                  ]   0%   0/1",
		`  map task 20  25%  日本語 at\x1b[2J length length length le…`,
		"  map task 0   25%  ",
		"  and 28 more running",
	}
	if diff := cmp.Diff(want, rowsAfterTwoSeconds(61, 12)); diff != "" {
		t.Error(diff)
	}
}

func TestBoardFitsAnyWindow(t *testing.T) {
	for width := 1; width < 130; width++ {
		height := width%25 + 1
		rows := rowsAfterTwoSeconds(width, height)
		if len(rows) > height {
			t.Errorf("%d rows in a window of %d", len(rows), height)
		}
		for _, row := range rows {
			if runewidth.StringWidth(row) > width {
				t.Errorf("%q is wider than %d", row, width)
			}
		}
	}
}

func TestTransfer(t *testing.T) {
	for size, want := range map[int64]string{8000: " 25% of 8.0 kB", -1: "2.0 kB in"} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			transfer := newTransfer(fakeTerminal(&out), "a\nb", size)
			n, err := io.Copy(io.Discard, transfer.Reader(strings.NewReader(strings.Repeat("x", 2000))))
			time.Sleep(time.Second)
			transfer.Close()
			got := out.String()
			if n != 2000 || err != nil || !strings.HasPrefix(got, `a\nb [`) || !strings.Contains(got, want) || !strings.HasSuffix(got, eraseBelow) {
				t.Errorf("copied %d (%v) and wrote %q", n, err, got)
			}
		})
	}
}
