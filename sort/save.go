package sort

import (
	"bufio"
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
)

// An Index says where things lie in a saved run. The run itself holds only
// blocks, so whoever has the index reads any selection with one request.
// Every offset is that of a block.
type Index struct {
	Size, Records int64
	Starts        []Start // of the partitions that have records
	// Marks lie at even steps of the record count, so their keys do not depend on how the
	// records were collected. With them come the groups of the First and Last record.
	Marks       []Mark
	First, Last string
}

// A Start is where a partition begins.
type Start struct {
	Partition int
	Offset    int64
}

// A Mark is where a record of some group begins. Earlier ones may be of that group too.
type Mark struct {
	Group  string // see Order.group
	Offset int64
}

// A Selection is a reader's share of saved runs: a partition or, of runs that
// were saved with marks, the keys from one cut up to the next.
type Selection struct {
	Partition int
	From, To  string // empty for no bound
}

// Locate returns the bytes of the run that hold a selection, which are none if it plainly has no records there.
func (x *Index) Locate(s Selection) (from, to int64) {
	if len(x.Marks) == 0 {
		return partitionStart(x.Starts, s.Partition, x.Size), partitionStart(x.Starts, s.Partition+1, x.Size)
	}
	if x.Last < s.From || s.To != "" && max(x.First, s.From) >= s.To {
		return 0, 0
	}
	marksBelow := func(cut string) int {
		n, _ := slices.BinarySearchFunc(x.Marks, cut, func(m Mark, cut string) int { return strings.Compare(m.Group, cut) })
		return n
	}
	if n := marksBelow(s.From); n > 0 {
		from = x.Marks[n-1].Offset
	}
	if n := marksBelow(s.To); s.To != "" && n < len(x.Marks) {
		return from, x.Marks[n].Offset
	}
	return from, x.Size
}

// A saveBuffer is kept from one Save to the next, since a job may have a million small ones.
type saveBuffer struct {
	block [writeBytes]byte
	out   *bufio.Writer // gathers the many small blocks of a run with many partitions into one write
}

var saveBuffers = sync.Pool{New: func() any { return &saveBuffer{out: bufio.NewWriterSize(nil, writeBytes/4)} }}

// Save writes all the records as one run. With ranges above zero it sets marks,
// by which a Sampler can divide the keys among that many readers.
func (m Merge) Save(ctx context.Context, out io.Writer, ranges int) (Index, error) {
	spill := spillFile{dir: m.dir}
	defer spill.close()
	x := Index{Records: m.records}
	if err := m.reduceFanIn(ctx, &spill); err != nil {
		return x, err
	}
	buffers := saveBuffers.Get().(*saveBuffer)
	defer saveBuffers.Put(buffers)
	defer buffers.out.Reset(nil)
	buffers.out.Reset(out)
	blocks := &blockWriter{out: buffers.out}
	w := &runWriter{run: &run{nextMark: math.MaxInt64}, order: m.order, out: blocks, block: buffers.block[:0]}
	marks := int(min(m.records, int64(marksFor(ranges))))
	step := float64(m.records) / float64(marks)
	var passed int64
	err := m.copyFrames(ctx, m.segments, w, func(f *frame, key []byte) error {
		if f.column == 0 { // otherwise the partition is that of the frame before
			if partition := m.order.partitionOf(key); len(x.Starts) == 0 || x.Starts[len(x.Starts)-1].Partition != partition {
				if err := w.flush(); err != nil {
					return err
				}
				x.Starts = append(x.Starts, Start{partition, blocks.size})
			}
		}
		if marks == 0 {
			return nil
		}
		if passed == 0 {
			x.First = string(m.order.group(f, key))
		}
		if passed += int64(f.count); passed == m.records {
			x.Last = string(m.order.group(f, key))
		}
		for len(x.Marks) < marks && (float64(len(x.Marks))+0.5)*step < float64(passed) {
			if err := w.flush(); err != nil {
				return err
			}
			x.Marks = append(x.Marks, Mark{string(m.order.group(f, key)), blocks.size})
		}
		return nil
	})
	if err == nil {
		err = w.flush()
	}
	if err != nil {
		return x, err
	}
	x.Size = blocks.size
	return x, blocks.out.Flush()
}
