package task

import (
	"cmp"
	"context"
	"os"
	"strings"

	"gostream/internal/hadoop/writable"
	"gostream/internal/status"
	"gostream/sort"
)

// sortConfig describes the sort of the step's map output.
func (s *Step) sortConfig(key writable.Type, memory int64, dir string) sort.Config {
	j := s.Job
	c := sort.Config{Order: sort.Order{Partitions: j.Reducers, Values: j.Values}, Memory: memory, Dir: dir}
	if j.TotalOrder {
		c.Partitions = 1 // the reducers get ranges of it
	}
	c.Partition = j.Partitioner.Func(c.Partitions, key)
	if !j.Comparator.Empty() {
		c.Rank, c.RankQuotesKey = j.Comparator.AppendRank, j.Comparator.RankQuotesKey()
	} else if rank := key.Rank(); rank != nil {
		c.Rank = func(dst, key []byte) ([]byte, bool) { return rank(dst, key), false }
	}
	return c
}

// privateSort describes a sort that is one attempt's own. A combiner takes
// half the memory for sorting its input, from the host's Shuffle or from this.
func (h *Host) privateSort(s *Step, key writable.Type) sort.Config {
	return s.sortConfig(key, h.sortMemory(s)/int64(h.budget.tasks), h.Scratch.Path)
}

func (h *Host) sortMemory(s *Step) int64 {
	if s.combines() {
		return h.budget.sorting / 2
	}
	return h.budget.sorting
}

func (s *Step) combines() bool { return s.Job.Combiner.String() != "" }

// A Shuffle is one sort that all tasks of a step share, when they run on one
// host. Records cannot be taken out again, so it suits only a step in which
// the first failure is the end.
type Shuffle struct {
	sorter *sort.Sorter
	sorted chan struct{}
}

// StartShuffle begins the shuffle for the step's Specs that name no files. It must be closed.
// With readOnce, no reduce task may be run a second time.
func (h *Host) StartShuffle(s *Step, readOnce bool) *Shuffle {
	c := s.sortConfig(s.Shuffled.Key, h.sortMemory(s), h.Scratch.Path)
	c.Writers, c.Readers, c.ReadOnce = h.budget.tasks, min(h.budget.tasks, s.Job.Reducers), readOnce
	h.shuffle = &Shuffle{sort.New(c), make(chan struct{})}
	return h.shuffle
}

// Finish completes the sort once the maps have ended, and lets waiting reducers read.
func (s *Shuffle) Finish(counters status.Counters) error {
	if err := s.sorter.Finish(); err != nil {
		return err
	}
	countSort(counters, s.sorter)
	close(s.sorted)
	return nil
}

// Close frees the records. No attempt may be running.
func (s *Shuffle) Close() { s.sorter.Close() }

func countSort(counters status.Counters, s *sort.Sorter) {
	stats := s.Stats()
	counters.Tally(status.SpilledRecords, stats.Spilled)
	counters.Tally(status.PartialNumbers, stats.Inexact)
}

// WriteManifest lists saved map outputs for Spec.Manifest.
func WriteManifest(name string, saved []string) error {
	return os.WriteFile(name, []byte(strings.Join(saved, "\x00")), 0o600)
}

// ReadManifest is the inverse of WriteManifest.
func ReadManifest(name string) ([]string, error) {
	list, err := os.ReadFile(name)
	return strings.FieldsFunc(string(list), func(c rune) bool { return c == 0 }), err
}

// sortedInput waits for a reduce task's records.
func (a *attempt) sortedInput(ctx context.Context) (*sort.Merge, error) {
	if a.Manifest != "" {
		saved, err := ReadManifest(a.Manifest)
		if err != nil {
			return nil, err
		}
		return sort.Open(ctx, a.host.privateSort(a.Step, a.Step.Shuffled.Key), saved, a.Selection)
	}
	select {
	case <-a.host.shuffle.sorted:
		return a.host.shuffle.sorter.Sorted(a.Selection.Partition), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// save writes a map's finished sort where its Spec says.
func (a *attempt) save(ctx context.Context, s *sort.Sorter) error {
	f, err := os.OpenFile(a.Saved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	ranges := 0
	if a.job.TotalOrder {
		ranges = a.job.Reducers
	}
	if err = cmp.Or(s.Save(ctx, f, ranges), f.Close()); err != nil {
		os.Remove(a.Saved)
	}
	return err
}
