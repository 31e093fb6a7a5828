package runner

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync"

	"gostream/internal/format"
	"gostream/internal/plan"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// The first file of a decoded piece is the shortest, since mappers wait for it. Later ones let them run longer.
const firstDecodedBytes, laterDecodedBytes = 16 << 20, 64 << 20

// A decoder reads the pieces that -spread map decodes once, and leaves their blocks in files for any mapper to read.
type decoder struct {
	plan    *plan.Plan
	tasks   *plan.Tasks
	results *results

	mu     sync.Mutex
	unread map[store.Path]int64 // the extent of each file that no committed task has read
}

// decode sends tasks that together hold all of one piece. content is nil unless that is a stream.
func (d *decoder) decode(ctx context.Context, number int, content io.Reader, send func(task.Spec) error) error {
	stretches, j := d.tasks.Stretches, d.tasks.Shared.Job
	split := format.Split{Pieces: stretches.Pieces[number : number+1]}
	if content != nil {
		split = format.StreamSplit(split.Pieces[0].File.Info(), content)
	}
	file := &decodedFile{}
	defer func() { file.abort() }()
	flush := func(to task.Position) error {
		decoded, err := file.commit()
		if err != nil {
			return err
		}
		spec := stretches.Task(task.Position{Piece: number, Offset: decoded.From}, to)
		spec.Stretch.Decoded = &decoded
		d.mu.Lock()
		d.unread[decoded.File.Path] = extent(&decoded, spec.Stretch.From, to)
		d.mu.Unlock()
		return send(spec)
	}
	next := func() (err error) {
		path := d.tasks.Step.Spool.Join(fmt.Sprintf("decoded-%d-%d", number, file.To))
		file, err = createDecoded(ctx, d.plan.Stores, path, file.To)
		return err
	}
	if err := next(); err != nil {
		return err
	}
	var meter format.Meter
	limit := int64(firstDecodedBytes)
	err := d.plan.Budget.Input(j).Blocks(ctx, d.plan.Stores, []format.Split{split}, j.MapIn, &meter, func(b format.Block) error {
		// A block without records has the position of the next, so both must be in one file.
		if file.To-file.From >= limit && file.endsInRecord {
			limit = laterDecodedBytes
			if err := flush(task.Position{Piece: number, Offset: file.To}); err != nil {
				return err
			}
			if err := next(); err != nil {
				return err
			}
		}
		return file.write(b)
	})
	if err != nil {
		return err
	}
	counters := status.Counters{}
	counters.Tally(status.BytesRead, meter.Bytes.Load())
	counters.Tally(status.SkippedLongLines, meter.SkippedLines.Load())
	if err := d.results.add(status.Attempt{}, &task.Result{Counters: counters}); err != nil {
		return err
	}
	return flush(task.Position{Piece: number + 1})
}

// release removes a file once the tasks that were committed have read all of it. This one ended at end.
func (d *decoder) release(ctx context.Context, t *task.Stretch, end task.Position) {
	path := t.Decoded.File.Path
	d.mu.Lock()
	d.unread[path] -= extent(t.Decoded, t.From, end)
	done := d.unread[path] == 0
	if done {
		delete(d.unread, path)
	}
	if d.mu.Unlock(); done {
		_ = d.plan.Stores.Remove(ctx, path) // what stays goes with the work folder
	}
}

// extent measures the part of a decoded file between two positions. The end of the
// piece counts for one, since a task may start at the last offset and still opens the file.
func extent(d *task.Decoded, from, to task.Position) int64 {
	if to.Piece > from.Piece {
		return d.To + 1 - from.Offset
	}
	return to.Offset - from.Offset
}

// A decodedFile is a task.Decoded that is being written.
type decodedFile struct {
	task.Decoded
	endsInRecord bool
	file         store.Writer
	out          *bufio.Writer
}

func createDecoded(ctx context.Context, stores *store.Stores, path store.Path, offset int64) (*decodedFile, error) {
	f := &decodedFile{Decoded: task.Decoded{File: store.Info{Path: path}, From: offset, To: offset}}
	var err error
	f.file, err = stores.Create(ctx, path, store.CreateOptions{Private: true, Temporary: true})
	f.out = bufio.NewWriter(f)
	return f, err
}

func (f *decodedFile) Write(p []byte) (int, error) {
	f.File.Size += int64(len(p))
	return f.file.Write(p)
}

func (f *decodedFile) write(b format.Block) error {
	f.To, f.endsInRecord = f.To+int64(len(b.Data)), b.Records > 0
	return b.Write(f.out)
}

func (f *decodedFile) commit() (task.Decoded, error) {
	if err := f.out.Flush(); err != nil {
		return f.Decoded, err
	}
	return f.Decoded, f.file.Commit()
}

func (f *decodedFile) abort() {
	if f.file != nil {
		f.file.Abort()
	}
}
