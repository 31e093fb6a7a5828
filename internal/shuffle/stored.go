package shuffle

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/sort"
)

// When outputs are joined. Without joins every reducer would read from every map.
const (
	// worthARead is the size from which a reducer's share of one output costs more than asking for it.
	worthARead = 1 << 20
	// A join takes this many smaller outputs, or as many as have this size, which one core merges in about a minute.
	joinOutputs = 128
	joinBytes   = 16 << 30
)

// removeTime bounds the wait for a store that has died while the files are removed.
const removeTime = 10 * time.Minute

// stored keeps one sorted file for each map task, and their indexes.
type stored struct {
	stores   *store.Stores
	dir      store.Path
	reducers int

	mu         sync.Mutex
	outputs    []Output // that reducers will read
	small      []Output // the same, unless enough gather for a join
	smallBytes int64
	stats      sort.Stats
	digest     Digest
	sampler    sort.Sampler     // has no ranges without a total order
	selections []sort.Selection // under a total order, after Finish
}

// Stored returns a shuffle whose files lie in dir, which it owns. An attempt's records count only once
// they are committed, and can be read on any machine. With totalOrder, reducers get ranges of keys.
func Stored(stores *store.Stores, dir store.Path, reducers int, totalOrder bool) Shuffle {
	s := &stored{stores: stores, dir: dir, reducers: reducers}
	if totalOrder {
		s.sampler.Ranges = reducers
	}
	return s
}

func (s *stored) Sink(a status.Attempt) Sink {
	return File{Path: s.dir.Join(a.ID()), Ranges: s.sampler.Ranges}
}

func (s *stored) Commit(a status.Attempt, o Output) *Join {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Kind == status.Join {
		s.outputs = append(s.outputs, o)
		return nil
	}
	s.stats.Add(o.Stats)
	s.digest.add(o.Digest)
	s.sampler.Add(a.Task, &o.Index)
	shares := int64(max(len(o.Index.Starts), min(len(o.Index.Marks), s.reducers)))
	if o.Index.Size >= shares*worthARead {
		if o.Index.Size > 0 {
			s.outputs = append(s.outputs, o)
		}
		return nil
	}
	s.small, s.smallBytes = append(s.small, o), s.smallBytes+o.Index.Size
	if len(s.small) < joinOutputs && s.smallBytes < joinBytes {
		return nil
	}
	join := &Join{From: Files{Dir: s.dir}}
	for _, o := range s.small {
		join.From.Extents = append(join.From.Extents, sort.Extent{Name: o.Path.Base(), To: o.Index.Size})
	}
	s.small, s.smallBytes = nil, 0
	return join
}

func (s *stored) Finish() (sort.Stats, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outputs, s.small = append(s.outputs, s.small...), nil
	if s.sampler.Ranges > 0 {
		s.selections = s.sampler.Cuts()
	}
	return s.stats, nil
}

func (s *stored) Source(reducer int) Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := Files{Dir: s.dir, Selection: sort.Selection{Partition: reducer}, Digest: s.digest}
	if s.selections != nil {
		f.Selection = s.selections[reducer]
	}
	for i := range s.outputs {
		o := &s.outputs[i]
		if from, to := o.Index.Locate(f.Selection); from < to {
			f.Extents = append(f.Extents, sort.Extent{Name: o.Path.Base(), From: from, To: to})
		}
	}
	return f
}

func (s *stored) Overlaps() bool { return false }

// Close does its best; what stays goes with the job's work folder.
func (s *stored) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), removeTime)
	defer cancel()
	_ = s.stores.RemoveAll(ctx, s.dir)
}

// A Digest stands for the contents of all maps' outputs. It is the sum of their digests,
// since neither their order nor how they were joined changes what a reducer reads.
type Digest [4]uint64

func (d *Digest) add(output [32]byte) {
	for i := range d {
		d[i] += binary.LittleEndian.Uint64(output[8*i:])
	}
}
