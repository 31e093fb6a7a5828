package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"gostream/internal/task"
)

// maxRestarts is how many new workers a node gets in a row, with no attempt succeeding
// between them. It ends a task that kills every worker, and spares a long job on a shaky network.
const maxRestarts = 3

// WorkDirAdvice ends an error about a work folder that a node cannot use.
const WorkDirAdvice = "choose a folder with -workdir that all nodes can reach"

// A node is one machine, served by one worker after another.
type node struct {
	pool *Pool
	name string

	mu      sync.Mutex
	current *remoteWorker
}

// A remoteWorker is the driver's record of one worker, from its launch to its loss.
type remoteWorker struct {
	process *Process
	session *session      // nil unless the worker became ready
	started chan struct{} // closed once session is set, or will never be
	lost    chan struct{} // closed once err is set
	err     error         // for the attempts that the worker did not finish
}

func newRemoteWorker() *remoteWorker {
	return &remoteWorker{started: make(chan struct{}), lost: make(chan struct{})}
}

// start launches w, gives it limit to become ready, and checks that it sees the same work folder.
func (n *node) start(w *remoteWorker, limit time.Duration) error {
	defer close(w.started)
	p := n.pool
	launch, err := p.engine.Launch(p.ctx, n.name)
	if err != nil {
		return err
	}
	if w.process, err = p.startProcess(launch); err != nil {
		return err
	}
	// A new name each time, since NFS remembers for a while that a file was missing.
	probe := p.site.WorkDir.Join(fmt.Sprintf("seen-by-%s-%08x", n.name, rand.Uint32()))
	s := p.openSession(w.process, setup{Withheld: launch.Withheld, Grant: launch.Grant, Temporary: launch.Temporary, Probe: probe})
	if err = s.awaitReady(limit); err != nil {
		if quit, ok := errors.AsType[quitError](err); ok && !quit.orphaned {
			return &SetupError{err}
		}
		if p.ctx.Err() == nil {
			p.abandon(w.process)
		}
		return n.withStderr(w, err)
	}
	if _, err := p.stores.Stat(p.ctx, probe); err != nil {
		s.end(err)
		return &SetupError{fmt.Errorf("what it writes in the work folder does not show here: %w; %s", err, WorkDirAdvice)}
	}
	w.session = s
	return nil
}

// withStderr adds what the engine's command or the worker printed to the cause of a session's end.
func (n *node) withStderr(w *remoteWorker, err error) error {
	if errors.Is(err, errExited) {
		w.process.Await(n.pool.timing.heartbeat)
	}
	if text := w.process.Stderr.String(); text != "" {
		return fmt.Errorf("%w (%s)", err, text)
	}
	return err
}

// supervise watches the node's ready worker, and replaces it for as long as that is worth trying.
func (n *node) supervise(w *remoteWorker) {
	p := n.pool
	for restarts := 0; ; {
		w.session.watch(func() bool {
			suspended, _ := p.engine.Inspect(p.ctx, n.name)
			return suspended
		})
		cause := context.Cause(w.session.ctx)
		if errors.Is(cause, errSilent) {
			p.abandon(w.process)
		}
		if w.session.succeeded.Load() {
			restarts = 0
		}
		// It is no fault of the node if the driver was stopped.
		if quit, _ := errors.AsType[quitError](cause); !quit.orphaned {
			restarts++
		}
		w.err = n.classifyLoss(w, cause, restarts <= maxRestarts)
		if !errors.Is(w.err, task.ErrLost) || errors.Is(w.err, task.ErrNodeGone) {
			break
		}

		// Attempts that hear of the loss must find the next worker in its place.
		next := newRemoteWorker()
		n.mu.Lock()
		n.current = next
		n.mu.Unlock()
		close(w.lost)
		w = next
		if err := n.start(w, p.timing.restart); err != nil {
			w.err = n.classifyLoss(w, err, false)
			break
		}
	}
	close(w.lost)
	if errors.Is(w.err, task.ErrNodeGone) {
		p.engine.Release(p.ctx, n.name)
	}
}

// classifyLoss tells the loss of a worker from that of its node or of the whole cluster.
func (n *node) classifyLoss(w *remoteWorker, cause error, mayRestart bool) error {
	p := n.pool
	_, err := p.engine.Inspect(p.ctx, n.name)
	switch {
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	case err != nil:
		return err
	case w.session != nil:
		cause = n.withStderr(w, cause)
	}
	if mayRestart {
		return fmt.Errorf("%w: %w", task.ErrLost, cause)
	}
	return fmt.Errorf("%w: %w", task.ErrNodeGone, cause)
}

// run gives an attempt to the node's current worker, as soon as that is ready.
func (n *node) run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	n.mu.Lock()
	w := n.current
	n.mu.Unlock()
	select {
	case <-w.started:
	case <-ctx.Done():
		return task.Result{}, context.Cause(ctx)
	}
	submitted := w.session != nil && w.session.ctx.Err() == nil
	if submitted {
		switch o := w.session.run(ctx, spec, live); {
		case o == nil:
		case o.Cancelled:
			return o.Result, context.Cause(ctx)
		case o.Failure != nil:
			return o.Result, o.Failure
		default:
			return o.Result, nil
		}
	}
	select {
	case <-w.lost:
		if submitted {
			return task.Result{}, n.pool.countLoss(spec.Attempt, w.err)
		}
		return task.Result{}, w.err
	case <-ctx.Done():
		return task.Result{}, context.Cause(ctx)
	}
}
