package task

import (
	"bytes"
	"context"
	"errors"
	"io"

	"gostream/internal/format"
	"gostream/pipes"
)

// A stretchFeed writes a stretch to its mapper, little ahead of it, while the stretch's end may move.
type stretchFeed struct {
	attempt *attempt
	tracker *tracker
	meter   *format.Meter // of what belongs to this stretch
	read    format.Meter  // of all that was read for it
	decoded int64         // bytes of that
	header  []byte        // that the mapper has been given
	// emptyMember is an archive's file that has only a header. No cut can part it
	// from the next file, whose header may differ, so it is fed only if nothing else is.
	emptyMember *format.Block
}

// stretchInput returns the mapper's input. Until stop is called, the attempt answers requests to share it.
func (a *attempt) stretchInput(ctx context.Context, meter *format.Meter) (in input, stop func()) {
	f := &stretchFeed{attempt: a, tracker: newTracker(a.Spec, a.live), meter: meter}
	a.tracker = f.tracker
	a.live.FollowFunc(f.tracker.progress)
	stopped, idle := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(idle)
		for {
			select {
			case <-a.live.Share:
				f.tracker.share()
			case <-stopped:
				return
			}
		}
	}()
	return input{feed: func(w io.Writer, _ format.Pipe) error { return f.writeTo(ctx, w) }}, func() {
		close(stopped)
		<-idle
		a.result.End = a.tracker.end()
	}
}

// rereadStretch emits the blocks of all that is left to the attempt of its stretch. It gives no more of that away than it must.
func (a *attempt) rereadStretch(ctx context.Context, meter *format.Meter, emit func(format.Block) error) error {
	spec, live := a.Spec, &Live{Cut: func(Position) {}}
	if a.tracker != nil {
		spec, live = a.tracker.current(), a.live
	}
	untimed := *spec.Stretch
	untimed.Period, spec.Stretch = 0, &untimed
	a.tracker = newTracker(spec, live)
	return (&stretchFeed{attempt: a, tracker: a.tracker, meter: meter}).each(ctx, emit, nil)
}

func (f *stretchFeed) writeTo(ctx context.Context, w io.Writer) error {
	lookahead, _ := w.(pipes.Lookahead)
	return f.each(ctx, format.NewFeeder(w, f.meter).Write, lookahead)
}

// each emits the stretch's blocks. With a lookahead, each is only as large as that asks for.
func (f *stretchFeed) each(ctx context.Context, emit func(format.Block) error, lookahead pipes.Lookahead) error {
	defer f.tracker.finish()
	a := f.attempt
	for i, piece := range a.Split.Pieces {
		at := Position{Piece: a.Stretch.From.Piece + i}
		if at.Compare(f.tracker.end()) >= 0 {
			break
		}
		startsHere := at.Compare(a.Stretch.From) >= 0
		err := f.blocks(ctx, piece, &at, func(b format.Block) error { return f.write(b, at, emit, lookahead) })
		if startsHere && a.Stretch.Decoded == nil && (Position{Piece: at.Piece}).Compare(f.tracker.end()) < 0 {
			f.meter.Bytes.Add(piece.Length)
		}
		if err != nil && !errors.Is(err, errStop) {
			if lookahead != nil && ctx.Err() == nil {
				f.tracker.shorten()
			}
			return err
		}
	}
	if f.header == nil && f.emptyMember != nil {
		return emit(*f.emptyMember)
	}
	return nil
}

// blocks reads a piece, and keeps at on the start of the block that it emits.
func (f *stretchFeed) blocks(ctx context.Context, piece format.Piece, at *Position, emit func(format.Block) error) error {
	a := f.attempt
	// Lines that were skipped for their length count where the block after them starts.
	countSkipped := func() {
		if skipped := f.read.SkippedLines.Swap(0); at.Compare(a.Stretch.From) >= 0 && at.Compare(f.tracker.end()) < 0 {
			f.meter.SkippedLines.Add(skipped)
		}
	}
	defer countSkipped()
	visit := func(b format.Block) error {
		countSkipped()
		f.decoded += int64(len(b.Data))
		err := emit(b)
		at.Offset += int64(len(b.Data))
		return err
	}
	d := a.Stretch.Decoded
	if d == nil {
		return a.host.budget.Input(a.job).Blocks(ctx, a.host.stores, []format.Split{{Pieces: []format.Piece{piece}}}, a.job.MapIn, &f.read, visit)
	}
	content, err := a.host.stores.Open(ctx, d.File, 0)
	if err != nil {
		return err
	}
	defer content.Close()
	at.Offset = d.From
	return format.ReadBlocks(content, &piece, visit)
}

// write feeds the records of a block that belong to the stretch. It returns errStop at the stretch's end.
func (f *stretchFeed) write(b format.Block, at Position, emit func(format.Block) error, lookahead pipes.Lookahead) error {
	if from := f.attempt.Stretch.From; at.Compare(from) < 0 {
		if at.Offset+int64(len(b.Data)) <= from.Offset {
			return nil
		}
		before, rest := b.Cut(b.RecordsWithin(int(from.Offset - at.Offset)))
		b, at.Offset = rest, at.Offset+int64(len(before.Data))
	}
	if b.Member != "" && b.Records == 0 {
		f.emptyMember = new(b.Clone())
		return nil
	}
	if f.header == nil {
		f.header = bytes.Clone(b.Header)
	} else if b.Header != nil && !bytes.Equal(b.Header, f.header) {
		f.tracker.stopAt(at)
	}
	ratio := max(float64(f.decoded)/float64(max(f.read.Bytes.Load(), 1)), 1)
	for {
		wanted := len(b.Data)
		if lookahead != nil {
			wanted = lookahead.AwaitRoom()
		}
		var head format.Block
		if !f.tracker.claim(at, ratio, func(room int64) int {
			head, b = takeRecords(b, wanted, int(min(room, int64(len(b.Data)))))
			return len(head.Data)
		}) {
			return errStop
		}
		switch err := emit(head); {
		case err != nil || b.Records == 0:
			return err
		case head.Records == 0: // the next record ends beyond the stretch
			return errStop
		}
		at.Offset += int64(len(head.Data))
	}
}

// takeRecords cuts off about the wanted bytes, and one record at least, but never more than limit bytes.
func takeRecords(b format.Block, wanted, limit int) (head, tail format.Block) {
	if len(b.Data) <= min(wanted, limit) {
		return b, format.Block{}
	}
	if head, tail = b.Cut(max(b.RecordsWithin(min(wanted, limit)), 1)); len(head.Data) > limit {
		return b.Cut(0)
	}
	return head, tail
}
