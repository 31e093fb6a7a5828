package commit

import (
	"context"
	"io"
	"sync"

	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// A Stream is an output that joins its parts, in the order of their tasks, into one
// file or standard output. A part whose turn has not come waits in Dir.
type Stream struct {
	To *Joiner
	// Direct means that tasks run in this process, so that their bytes can go out from the moment their turn comes.
	Direct bool
	Stores *store.Stores
	Dir    store.Path
	// Files is the folder, made only if needed, for what is added beside the parts.
	Files store.Path

	sending sync.Mutex // guards next, and is held while a part is sent, so that a slow reader holds the tasks back
	next    int        // the task whose turn it is
	mu      sync.Mutex // guards parts
	parts   map[int]*streamPart
}

// A streamPart is one task's share of a Stream.
type streamPart struct {
	stream *Stream
	mu     sync.Mutex
	turn   bool         // all parts before it are out
	ended  bool         // its task is committed
	path   store.Path   // of what waits, if anything does
	spool  store.Writer // unless nil, still writes that
}

func (s *Stream) part(number int) *streamPart {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parts == nil {
		s.parts = map[int]*streamPart{}
	}
	if s.parts[number] == nil {
		s.parts[number] = &streamPart{stream: s, turn: number == 0}
	}
	return s.parts[number]
}

// Part implements Output.
func (s *Stream) Part(a status.Attempt, _ string, rivals bool) task.Part {
	if (s.Direct || a.Kind == status.Join) && !rivals { // stretches are always joined in this process
		return task.Part{Direct: true}
	}
	return task.Part{Path: s.Dir.Join(a.ID()), Private: true, Temporary: true}
}

// Writer implements Receiver.
func (s *Stream) Writer(a status.Attempt) io.Writer {
	return writerFunc(func(b []byte) (n int, err error) {
		p := s.part(a.Task)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.turn {
			return s.To.Write(b)
		}
		if p.spool == nil {
			p.path = s.Dir.Join(a.ID())
			// The file outlives the attempt, and Close ends it.
			if p.spool, err = s.Stores.Create(context.Background(), p.path, store.CreateOptions{Private: true, Temporary: true}); err != nil {
				return 0, err
			}
		}
		return p.spool.Write(b)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

// Commit implements Output.
func (s *Stream) Commit(ctx context.Context, a status.Attempt, _ string, written task.Part) error {
	if err := s.part(a.Task).end(written); err != nil {
		return err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	for ; ; s.next++ {
		if ended, err := s.part(s.next).takeTurn(ctx); !ended || err != nil {
			return err
		}
		s.To.endPart()
		s.mu.Lock()
		delete(s.parts, s.next)
		s.mu.Unlock()
	}
}

func (p *streamPart) end(written task.Part) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !written.Direct {
		p.path = written.Path
	}
	err := p.closeSpool()
	p.ended = err == nil
	return err
}

func (p *streamPart) closeSpool() (err error) {
	if p.spool != nil {
		err, p.spool = p.spool.Commit(), nil
	}
	return err
}

// takeTurn sends what waits, lets the rest follow directly, and reports whether the part is whole.
// After an error it never is, so no later part goes out.
func (p *streamPart) takeTurn(ctx context.Context) (ended bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err = p.closeSpool(); err == nil && p.path != (store.Path{}) {
		err = p.stream.send(ctx, p.path)
	}
	p.path, p.turn, p.ended = store.Path{}, err == nil, p.ended && err == nil
	if err != nil {
		p.stream.To.fail(err)
	}
	return p.ended, err
}

func (s *Stream) send(ctx context.Context, part store.Path) error {
	r, err := s.Stores.OpenPath(ctx, part)
	if err != nil {
		return err
	}
	defer s.Stores.Remove(ctx, part) //nolint:errcheck // what stays goes with Dir
	defer r.Close()
	return store.CopyBlocks(s.To, r)
}

// Add implements Output.
func (s *Stream) Add(ctx context.Context, local, name string) error {
	return copyIn(ctx, s.Stores, local, s.Files.Join(name))
}

// BytesWritten implements Rewriter.
func (s *Stream) BytesWritten() int64 { return s.To.file.written }

// Publish implements Output. All parts have been sent already.
func (s *Stream) Publish(context.Context, bool) error { return s.To.commit() }

// Close implements Output. Dir is the caller's to remove.
func (s *Stream) Close() {
	for _, p := range s.parts {
		if p.spool != nil {
			p.spool.Abort()
		}
	}
	s.To.abort()
}
