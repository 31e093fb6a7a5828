package slurm

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// greeting is the line with which a worker starts. Whatever comes before it is the site's banner.
const greeting = "gostream worker 1\n"

const longestBanner = 1 << 20

// A pace holds the protocol's times.
type pace struct {
	beat     time.Duration
	hung     time.Duration // silence after which the driver gives a worker up
	orphaned time.Duration // silence after which a worker quits
	start    time.Duration // for a node's first worker, which may wait for the site's prolog
	restart  time.Duration // for a later one
	cancel   time.Duration // for a cancelled attempt to end
	close    time.Duration // for workers to clean up
}

func normalPace() pace {
	const s = time.Second
	return pace{beat: s / 2, hung: 10 * s, orphaned: 60 * s, start: 300 * s, restart: 10 * s, cancel: 30 * s, close: 3 * s}
}

// A mailbox is a queue whose sender never waits.
type mailbox[T any] struct {
	bell  chan struct{}
	mu    sync.Mutex
	items []T
}

func newMailbox[T any]() *mailbox[T] { return &mailbox[T]{bell: make(chan struct{}, 1)} }

// put leaves items for the receiver's next look.
func (m *mailbox[T]) put(items ...T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.items = append(m.items, items...)
}

// send also wakes the receiver.
func (m *mailbox[T]) send(items ...T) {
	m.put(items...)
	select {
	case m.bell <- struct{}{}:
	default:
	}
}

func (m *mailbox[T]) take() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	items := m.items
	m.items = nil
	return items
}

// transmit writes the mailbox's items in batches: when woken, and at every
// beat, so that an empty batch is a heartbeat. It ends with a last batch once ctx is done.
//
// A batch is a gob and a newline, since Slurm holds a task's output back until it sees one.
func transmit[T any](ctx context.Context, w io.Writer, out *mailbox[T], beat time.Duration) error {
	var batch bytes.Buffer
	encoder := gob.NewEncoder(&batch)
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-out.bell:
		case <-ticker.C:
		case <-ctx.Done():
			last = true
		}
		if err := encoder.Encode(out.take()); err != nil {
			return err
		}
		batch.WriteByte('\n')
		if _, err := batch.WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}

// receive passes on what transmit wrote, until the stream or handle fails.
// Handle must not wait, or the heartbeats behind its item would go unheard.
//
// Slurm passes a long batch on in pieces, and TCP holds the last ones for 40 ms
// unless something goes the other way. So a batch that stalls calls nudge.
func receive[T any](r *bufio.Reader, nudge func(), handle func(T) error) error {
	decoder := gob.NewDecoder(r)
	stalled := time.AfterFunc(time.Hour, nudge)
	defer stalled.Stop()
	for {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		stalled.Reset(time.Millisecond)
		var items []T
		if err := decoder.Decode(&items); err != nil {
			return err
		}
		stalled.Stop()
		if end, err := r.ReadByte(); err != nil {
			return err
		} else if end != '\n' {
			return errors.New("other output is mixed into the worker's")
		}
		for _, item := range items {
			if err := handle(item); err != nil {
				return err
			}
		}
	}
}

// skipBanner reads up to the end of marker, which need not start a line.
func skipBanner(r *bufio.Reader, marker string) error {
	var seen []byte
	for !bytes.HasSuffix(seen, []byte(marker)) {
		c, err := r.ReadByte()
		if err != nil {
			return err
		}
		if seen = append(seen, c); len(seen) > longestBanner {
			return errors.New("a login or prolog script prints without end")
		}
	}
	return nil
}

// An ear notices whether bytes arrive.
type ear struct {
	io.Reader
	heard atomic.Bool
}

func (e *ear) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	e.heard.Store(true)
	return n, err
}

// awaitSilence returns true once nothing has arrived for limit, or false when ctx is done.
// It counts beats and not the clock, so time in which this process was stopped is no silence.
func (e *ear) awaitSilence(ctx context.Context, beat, limit time.Duration) bool {
	for silence := time.Duration(0); silence < limit; {
		if !sleep(ctx, beat) {
			return false
		}
		if silence += beat; e.heard.Swap(false) {
			silence = 0
		}
	}
	return true
}

// sleep reports whether d passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
