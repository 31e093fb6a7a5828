package slurm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gostream/internal/task"
)

// maxRestarts is how often a node gets a new worker.
const maxRestarts = 3

const workDirAdvice = "choose a folder with -workdir that all nodes share, and from which they may run programs"

// A node is one machine, served by one worker after another.
type node struct {
	*Cluster
	name string

	mu      sync.Mutex
	current *term
}

// A term is one worker's time on a node.
type term struct {
	*session
	srun    *process
	started chan struct{} // closed once the session is ready, or will never be
	over    chan struct{} // closed once err is set
	err     error         // for the attempts that the worker did not finish
}

func newTerm() *term { return &term{started: make(chan struct{}), over: make(chan struct{})} }

// A siteError is a worker's failure to start that the user must mend.
type siteError struct{ error }

// start runs a worker, and checks that it sees the same work folder.
func (n *node) start(t *term, first bool) (err error) {
	defer close(t.started)
	if t.srun, err = n.launch(n.name); err != nil {
		return siteError{fmt.Errorf("start srun: %w", err)}
	}
	// A new name each time, since NFS remembers for a while that a file was missing.
	proof := filepath.Join(n.site.WorkDir, fmt.Sprintf("seen-by-%s-%08x", n.name, rand.Uint32()))
	defer os.Remove(proof)
	s := newSession(n.ctx, t.srun.stdin, t.srun.stdout, setup{Site: n.site, Environ: os.Environ(), Memory: n.alloc.memory, Proof: proof}, n.pace)
	go func() {
		s.listen()
		t.srun.reap()
	}()
	limit := n.pace.restart
	if first {
		limit = n.pace.start
	}
	if err = s.awaitReady(limit); err != nil {
		if _, quit := errors.AsType[quitError](err); quit {
			return siteError{err}
		}
		if err = n.explain(t, err); strings.Contains(err.Error(), "execve()") {
			return siteError{fmt.Errorf("cannot run gostream from the work folder; %s (%s)", workDirAdvice, &t.srun.stderr)}
		}
		return err
	}
	if _, err := os.Stat(proof); err != nil {
		s.end(err)
		return siteError{fmt.Errorf("what it writes in the work folder does not show here: %w; %s", err, workDirAdvice)}
	}
	t.session = s
	return nil
}

// explain adds Slurm's or the worker's last words to the end of a session.
func (n *node) explain(t *term, err error) error {
	if errors.Is(err, errExited) {
		t.srun.await(n.pace.beat)
	}
	if words := t.srun.stderr.String(); words != "" {
		return fmt.Errorf("%w (%s)", err, words)
	}
	return err
}

// serve watches the node's started worker, and replaces it for as long as that is worth trying.
func (n *node) serve(t *term) {
	for restarts := 0; ; {
		t.watch(func() bool {
			state, _ := n.alloc.state(n.ctx)
			return state.suspended()
		})
		cause := context.Cause(t.ctx)
		if errors.Is(cause, errSilent) {
			n.abandon(t.srun)
		}
		// It is no fault of the node if the driver was stopped.
		if quit, _ := errors.AsType[quitError](cause); !quit.orphaned {
			restarts++
		}
		t.err = n.judge(t, cause, restarts <= maxRestarts)
		if !errors.Is(t.err, task.ErrLost) || errors.Is(t.err, task.ErrNodeGone) {
			close(t.over)
			return
		}

		next := newTerm()
		n.mu.Lock()
		n.current = next
		n.mu.Unlock()
		close(t.over)
		t = next
		if err := n.start(t, false); err != nil {
			n.abandon(t.srun)
			t.err = n.judge(t, err, false)
			close(t.over)
			return
		}
	}
}

// judge tells the loss of a worker from that of its node or of the whole allocation.
func (n *node) judge(t *term, cause error, mayRestart bool) error {
	if n.ctx.Err() != nil {
		return context.Cause(n.ctx)
	}
	state, err := n.alloc.state(n.ctx)
	switch {
	case errors.Is(err, errEnded):
		return err
	case err == nil && !slices.Contains(state.nodes, n.name):
		return fmt.Errorf("%w: Slurm took %s out of the allocation", task.ErrNodeGone, n.name)
	case t.session != nil:
		cause = n.explain(t, cause)
	}
	if mayRestart {
		return fmt.Errorf("%w: %w", task.ErrLost, cause)
	}
	return fmt.Errorf("%w: %w", task.ErrNodeGone, cause)
}

func (n *node) run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	n.mu.Lock()
	t := n.current
	n.mu.Unlock()
	select {
	case <-t.started:
	case <-ctx.Done():
		return task.Result{}, context.Cause(ctx)
	}
	if t.session != nil {
		switch o := t.run(ctx, spec, live); {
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
	case <-t.over:
		return task.Result{}, t.err
	case <-ctx.Done():
		return task.Result{}, context.Cause(ctx)
	}
}
