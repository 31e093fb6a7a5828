package task

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"gostream/internal/record"
)

// letters is a source of two batches: a, a, a, b and then c, d.
func letters(sink record.Sink) error {
	spans := []record.Span{{Start: 0, KeyEnd: 1, ValueStart: 1, End: 1}, {Start: 1, KeyEnd: 2, ValueStart: 2, End: 2}}
	if err := sink(&record.Batch{Data: []byte("ab"), Spans: spans, Counts: []uint64{3, 1}}); err != nil {
		return err
	}
	return sink(&record.Batch{Data: []byte("cd"), Spans: spans})
}

func TestFirstCutsAnywhere(t *testing.T) {
	const all = "aaabcd"
	for n := range len(all) + 2 {
		got := ""
		err := first(int64(n), letters)(func(b *record.Batch) error {
			for i := range b.Spans {
				got += strings.Repeat(string(b.Key(i)), int(b.Count(i)))
			}
			return nil
		})
		if want := all[:min(n, len(all))]; got != want || err != nil {
			t.Errorf("first %d: got %q, %v", n, got, err)
		}
	}
}

func TestPairUp(t *testing.T) {
	for printed, want := range map[string]string{
		"0\n1\n2\n0\n":     "[0 1 2 0] <nil>",
		"0\r\n1\r\n2\r\n0": "[0 1 2 0] <nil>",
		"0\n1\n2\n":        "printed only 3 numbers",
		"0\n1\n2\n0\n1\n":  "printed more than 4 lines",
		"0\n3\n":           "from 0 to 2",
	} {
		var parts []int32
		err := pairUp(letters, iotest.OneByteReader(strings.NewReader(printed)), 3, func(_ *record.Batch, more []int32) error {
			parts = append(parts, more...)
			return nil
		})
		if got := fmt.Sprint(parts, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", printed, got)
		}
	}
}

func TestBudgetStaysWithinMemory(t *testing.T) {
	for _, memory := range []int64{MinMemory, 128 << 20, 1 << 30, 1 << 40} {
		for _, slots := range []int{0, 1, 8, 100_000} {
			b := NewBudget(Resources{Memory: memory, Slots: slots})
			used := baseMemory + b.sorting + b.codecs + int64(b.Tasks)*taskMemory
			if used > memory || b.sorting < memory/4 || b.Slots < 1 || b.Tasks < b.Slots || slots > 0 && b.Tasks > slots || b.MaxRecord > record.MaxBytes {
				t.Errorf("%d bytes, %d slots: %+v", memory, slots, b)
			}
		}
	}
}

func TestPlanComesOutOfTheSortsMemory(t *testing.T) {
	const memory, plan = 256 << 20, 50 << 20
	without, with := NewBudget(Resources{Memory: memory, Slots: 2}), NewBudget(Resources{Memory: memory, Slots: 2, PlanMemory: plan})
	if with.sorting != without.sorting-plan || with.heap != without.heap+plan || with.Excess != 0 {
		t.Errorf("got %+v; without a plan %+v", with, without)
	}
	if b := NewBudget(Resources{Memory: MinMemory, Slots: 2, PlanMemory: plan}); b.Excess == 0 || b.heap < plan || b.Slots != 2 {
		t.Errorf("a plan that does not fit: %+v", b)
	}
}
