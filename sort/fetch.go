package sort

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gostream/internal/pages"
)

// An Extent is a stretch of whole blocks in a saved run, as Index.Locate gives it.
type Extent struct {
	Name     string
	From, To int64
}

// A Fetch copies extents of saved runs to this machine.
type Fetch struct {
	Extents []Extent
	// Open returns an extent's bytes. It is called once for each, from up to Parallel goroutines.
	Open     func(context.Context, Extent) (io.ReadCloser, error)
	Parallel int
	// From and To are a Selection's cuts. Records outside them are left out.
	From, To string
}

// fetchBufferBytes lets a small extent arrive in one read. Larger blocks bypass the buffer.
const fetchBufferBytes = 32 << 10

var fetchBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, fetchBufferBytes) }}

// Merge reads and checks every block, so damage shows before the first record is used. The
// copies stay in memory if they fit, and else go to one spill file. The merge must be closed.
func (f Fetch) Merge(ctx context.Context, c Config) (_ *Merge, err error) {
	places := make([]int64, len(f.Extents)+1)
	for i, e := range f.Extents {
		places[i+1] = places[i] + e.To - e.From
	}
	m := &Merge{order: c.Order, memory: int(c.usable()), dir: c.Dir, readers: max(c.Readers, 1), readOnce: c.ReadOnce}
	m.fetched = &fetched{spill: spillFile{dir: c.Dir}}
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	// A quarter is left for merging.
	if total := places[len(f.Extents)]; total <= c.usable()/4*3 {
		m.fetched.memory, err = reserve(int(total) + slack)
		m.memory -= int(total)
	} else {
		err = m.fetched.spill.open()
	}
	if err != nil {
		return nil, err
	}

	runs := make([]run, len(f.Extents))
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(max(f.Parallel, 1), len(f.Extents)) {
		group.Go(func() error {
			copier := copier{to: m.fetched, in: fetchBuffers.Get().(*bufio.Reader)}
			defer fetchBuffers.Put(copier.in)
			defer copier.in.Reset(nil)
			for i := int(next.Add(1)) - 1; i < len(runs); i = int(next.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				content, err := f.Open(ctx, f.Extents[i])
				if err != nil {
					return err
				}
				err = copier.copy(content, f.Extents[i], &runs[i], places[i])
				if content.Close(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var seeker cursor
	for i := range runs {
		s, err := seeker.narrow(segment{&runs[i], places[i], runs[i].end}, []byte(f.From), []byte(f.To))
		if err != nil {
			return nil, err
		}
		m.include(s)
		m.records += int64(runs[i].records)
	}
	return m, nil
}

// fetched holds the copies of all extents, in memory or else in spill.
type fetched struct {
	memory []byte
	spill  spillFile
}

// Close frees what Fetch.Merge copied. A Sorter's merge holds nothing of its own, nor does nil.
func (m *Merge) Close() {
	if m != nil && m.fetched != nil {
		pages.Release(m.fetched.memory)
		m.fetched.spill.close()
		m.fetched = nil
	}
}

// A copier copies one extent after another.
type copier struct {
	to    *fetched
	in    *bufio.Reader
	block []byte
}

// copy makes r the run of an extent's frames, which it puts at place.
func (c *copier) copy(content io.Reader, e Extent, r *run, place int64) error {
	*r = run{memory: c.to.memory, end: place}
	c.in.Reset(content)
	for blocks := (blockReader{in: c.in, offset: e.From, end: e.To}); blocks.offset < e.To; {
		frames, err := blocks.next(func(length int) []byte {
			if r.memory != nil {
				return r.memory[r.end:][:length]
			}
			c.block = slices.Grow(c.block[:0], length)
			return c.block[:length]
		})
		if err == nil {
			err = r.describe(frames)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		if r.memory == nil {
			r.file = c.to.spill.file
			if _, err := c.to.spill.file.WriteAt(frames, r.end); err != nil {
				return &SpillError{err}
			}
		}
		r.end += int64(len(frames))
	}
	return nil
}

// describe notes the frames that are to follow the run's end.
func (r *run) describe(frames []byte) error {
	var f frame
	for at := 0; at < len(frames); {
		if len(frames)-at < headerBytes {
			return ErrDamaged
		}
		length := frameLength(little.Uint64(frames[at:]))
		if length > len(frames)-at {
			return ErrDamaged
		}
		f.get(frames[at:])
		r.note(&f, r.end+int64(at), length)
		at += length
	}
	return nil
}
