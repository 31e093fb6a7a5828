package slurm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"gostream/internal/status"
	"gostream/internal/task"
)

// A session is the driver's side of one worker's life.
type session struct {
	ctx   context.Context // done once the worker is lost or dismissed
	end   context.CancelCauseFunc
	pace  pace
	in    *ear
	out   *mailbox[order]
	ready chan struct{} // closed once slots is set
	slots int

	mu       sync.Mutex
	steps    map[*task.Step]int
	attempts map[int]*mailbox[event]
	lastID   int
	shown    int // bytes of stderr not yet acknowledged
}

// A quitError is a worker's own account of its end.
type quitError struct {
	reason   string
	orphaned bool
}

func (e quitError) Error() string { return e.reason }

var (
	errExited = errors.New("the worker ended")
	errSilent = errors.New("the worker did not answer")
)

// newSession talks to a worker, and closes its stdin when the session ends. The caller must call listen.
func newSession(ctx context.Context, stdin io.WriteCloser, stdout io.Reader, s setup, p pace) *session {
	n := &session{
		pace: p, in: &ear{Reader: stdout}, out: newMailbox[order](), ready: make(chan struct{}),
		steps: map[*task.Step]int{}, attempts: map[int]*mailbox[event]{},
	}
	n.ctx, n.end = context.WithCancelCause(ctx)
	context.AfterFunc(n.ctx, func() { stdin.Close() })
	s.Beat, s.Orphaned = p.beat, p.orphaned
	n.out.send(order{Setup: &s})
	go func() {
		// A broken pipe is left to listen, which may yet read the reason.
		if err := transmit(n.ctx, stdin, n.out, p.beat); err != nil && sleep(n.ctx, p.hung) {
			n.end(err)
		}
	}()
	return n
}

// listen returns when the worker's output ends, or can no longer be trusted.
func (s *session) listen() {
	r := bufio.NewReader(s.in)
	err := skipBanner(r, greeting)
	if err == nil {
		err = receive(r, func() { s.out.send() }, s.handle)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errExited
	}
	s.end(err)
}

func (s *session) handle(e event) error {
	switch {
	case e.Quit != "":
		return quitError{e.Quit, e.Orphaned}
	case e.Slots > 0 && s.slots == 0:
		s.slots = e.Slots
		close(s.ready)
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		if inbox := s.attempts[e.ID]; inbox != nil {
			inbox.send(e)
		}
	}
	return nil
}

// awaitReady gives the worker limit to answer. Like silence, that is counted in beats.
func (s *session) awaitReady(limit time.Duration) error {
	for waited := time.Duration(0); waited < limit; waited += s.pace.beat {
		select {
		case <-s.ready:
			return nil
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-time.After(s.pace.beat):
		}
	}
	s.end(fmt.Errorf("%w within %v", errSilent, limit))
	return context.Cause(s.ctx)
}

// watch returns when the session has ended, which it does if the worker is silent without an excuse.
func (s *session) watch(excused func() bool) {
	for s.in.awaitSilence(s.ctx, s.pace.beat, s.pace.hung) {
		if !excused() && !s.in.heard.Load() {
			s.end(fmt.Errorf("%w for %v", errSilent, s.pace.hung))
		}
	}
}

// run passes an attempt to the worker and its news to live. The outcome is nil if the session ended first.
func (s *session) run(ctx context.Context, spec task.Spec, live *task.Live) *outcome {
	id, inbox := s.submit(spec)
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.attempts, id)
	}()
	var done atomic.Int64
	var overdue <-chan time.Time
	for cancelled, ended := ctx.Done(), false; !ended; {
		select {
		case <-inbox.bell:
		case <-s.ctx.Done():
			ended = true
		case <-cancelled:
			s.out.send(order{ID: id, Cancel: true})
			cancelled, overdue = nil, time.After(s.pace.cancel)
		case <-overdue:
			s.end(fmt.Errorf("the worker could not stop %v within %v", spec.Attempt, s.pace.cancel))
		}
		for _, e := range inbox.take() {
			s.show(e, live, &done)
			if e.Outcome != nil {
				if e.Outcome.Result.Counters == nil { // gob drops an empty map
					e.Outcome.Result.Counters = status.Counters{}
				}
				return e.Outcome
			}
		}
	}
	return nil
}

func (s *session) submit(spec task.Spec) (id int, inbox *mailbox[event]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stepID, known := s.steps[spec.Step]
	if !known {
		stepID = len(s.steps)
		s.steps[spec.Step] = stepID
		s.out.put(order{Step: spec.Step})
	}
	spec.Step = nil
	s.lastID++
	inbox = newMailbox[event]()
	s.attempts[s.lastID] = inbox
	s.out.send(order{ID: s.lastID, Spec: &spec, StepID: stepID})
	return s.lastID, inbox
}

func (s *session) show(e event, live *task.Live, done *atomic.Int64) {
	if p := e.Progress; p != nil {
		done.Store(p.Done)
		live.Follow(done, p.Total)
		live.SetStatus(p.Status)
	}
	if e.Warning != "" && live.Warn != nil {
		live.Warn(e.Warning)
	}
	if len(e.Stderr) == 0 {
		return
	}
	if live.Stderr != nil {
		live.Stderr(e.Stderr)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown += weight(e.Stderr); s.shown >= stderrWindow/4 {
		s.out.send(order{Shown: s.shown})
		s.shown = 0
	}
}
