package progress

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"gostream/internal/status"
)

// A Transfer is the bar of one copy. It shows only on a terminal, and only once the copy has taken a while.
type Transfer struct {
	copied atomic.Int64
	stop   func()
}

// NewTransfer starts a bar for size bytes. A size below 1 means that it is unknown.
func NewTransfer(stderr io.Writer, name string, size int64) *Transfer {
	return newTransfer(newScreen(stderr), name, size)
}

func newTransfer(s *screen, name string, size int64) *Transfer {
	t := &Transfer{stop: func() {}}
	if !s.canRedraw {
		return t
	}
	var speed speedometer
	t.stop = s.animate(func(width, _ int) []string {
		phase := status.Phase{Tasks: 1, Bytes: t.copied.Load(), Unbounded: size < 1}
		total := ""
		if !phase.Unbounded {
			phase.Fraction = float64(phase.Bytes) / float64(size)
			total = "of " + humanize.Bytes(uint64(size))
		}
		return []string{speed.bar(fit(name, width/3), total, phase, time.Now()).row(s.framePalette(), width)}
	})
	return t
}

// Reader counts what is read from r as copied.
func (t *Transfer) Reader(r io.Reader) io.Reader {
	return io.TeeReader(r, writerFunc(func(p []byte) (int, error) {
		t.copied.Add(int64(len(p)))
		return len(p), nil
	}))
}

// Close removes the bar.
func (t *Transfer) Close() { t.stop() }
