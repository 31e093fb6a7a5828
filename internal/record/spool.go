package record

import (
	"bufio"
	"io"
)

// A Spool writes batches as they lie in memory, so that records can wait in a file at no cost for each.
// Checkpoints keep such files, so a change in that layout must raise their version of results.
type Spool struct{ out *bufio.Writer }

// NewSpool returns a spool, which must be closed.
func NewSpool(w io.Writer) Spool { return Spool{bufio.NewWriter(w)} }

// Write is a Sink.
func (s Spool) Write(b *Batch) error {
	return (&Frame{b.Data, AsBytes(b.Spans), AsBytes(b.Counts), b.Separator}).Write(s.out)
}

// Close writes what the spool still holds.
func (s Spool) Close() error { return s.out.Flush() }

// Unspool sends the batches that a Spool wrote to sink.
func Unspool(r io.Reader, sink Sink) error {
	return ReadFrames(r, func(f *Frame) error {
		return sink(&Batch{Data: f[0], Spans: FromBytes[Span](f[1]), Counts: FromBytes[uint64](f[2]), Separator: f[3]})
	})
}
