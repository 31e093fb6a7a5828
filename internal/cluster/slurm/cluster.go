// Package slurm runs task attempts on the nodes of one Slurm allocation.
//
// The job's own process, the driver, starts one long-lived worker on each node
// with srun, and talks to it over srun's stdin and stdout. Tasks therefore cost
// the controller nothing. Slurm notices a dead node late or never, so each side
// sends heartbeats and acts on the other's silence.
//
// The package only reports what was lost. The scheduler decides what runs again.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"gostream/internal/task"
)

const (
	// startsAtOnce spares the controller a thousand requests in one instant.
	startsAtOnce = 64
	// filesPerNode is srun's three pipes and the handle of its process.
	filesPerNode = 4
	spareFiles   = 128
	// slowStart is how long workers may take before the user is told what the job waits for.
	slowStart = 5 * time.Second
)

var errClosed = errors.New("the cluster is closed")

// Options describe the allocation to ask for. Inside one they are not used.
type Options struct {
	Nodes int    // 0 leaves the number to Extra and to salloc
	Extra string // more options for salloc, as in a shell
}

// A Cluster is a set of workers. Run is safe for concurrent use, between Start and Close.
type Cluster struct {
	options Options
	pace    pace
	ctx     context.Context // done once closed
	stop    context.CancelCauseFunc
	alloc   allocation
	site    task.Site
	nodes   map[string]*node
	list    []task.Node

	mu    sync.Mutex
	sruns map[*process]bool // true while worth waiting for
}

// New does nothing yet.
func New(o Options) *Cluster {
	c := &Cluster{options: o, pace: normalPace(), nodes: map[string]*node{}, sruns: map[*process]bool{}}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	return c
}

// Name is the executor's.
func (c *Cluster) Name() string { return "slurm" }

// Nodes lists those on which a worker started.
func (c *Cluster) Nodes() []task.Node { return c.list }

// Start returns once every node is ready, or left out because Slurm cannot start a worker there.
func (c *Cluster) Start(ctx context.Context, site task.Site, note func(string)) error {
	c.site = site
	// Before the queue, where gostream may wait until its binary has been replaced.
	if err := install(c.binary()); err != nil {
		return fmt.Errorf("copy gostream to the work folder: %w", err)
	}
	if err := c.alloc.acquire(ctx, c.options, note); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.stop(context.Cause(ctx)) })()
	state, err := c.alloc.state(c.ctx)
	if err == nil {
		err = checkFileLimit(len(state.nodes))
	}
	if err == nil {
		err = c.startWorkers(state.nodes, note)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Cluster) startWorkers(names []string, note func(string)) error {
	slow := time.AfterFunc(slowStart, func() { note("waiting for the nodes of Slurm job " + c.alloc.id) })
	defer slow.Stop()
	nodes, failures := make([]*node, len(names)), make([]error, len(names))
	var starts errgroup.Group
	starts.SetLimit(startsAtOnce)
	for i, name := range names {
		t := newTerm()
		n := &node{Cluster: c, name: name, current: t}
		starts.Go(func() error {
			err := n.start(t, true)
			if err == nil {
				nodes[i] = n
				c.mu.Lock()
				defer c.mu.Unlock()
				c.nodes[name] = n
				return nil
			}
			failures[i] = fmt.Errorf("node %s: %w", name, err)
			if _, fatal := errors.AsType[siteError](err); fatal {
				c.stop(failures[i])
			} else {
				c.abandon(t.srun)
			}
			return nil
		})
	}
	_ = starts.Wait()
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if len(c.nodes) == 0 {
		if _, err := c.alloc.state(c.ctx); errors.Is(err, errEnded) {
			return err
		}
		return fmt.Errorf("no worker started in Slurm job %s: %w", c.alloc.id, errors.Join(failures[:min(1, len(failures))]...))
	}
	slots := 0
	for i, n := range nodes {
		if n == nil {
			note("going on without " + failures[i].Error())
			continue
		}
		c.list = append(c.list, task.Node{Name: n.name, Slots: n.current.slots})
		slots += n.current.slots
		go n.serve(n.current)
	}
	note(fmt.Sprintf("running in Slurm job %s: nodes=%d, slots=%d", c.alloc.id, len(c.list), slots))
	return nil
}

// Run runs an attempt on the node that spec.Attempt names. Besides ctx's cause
// and a *task.Failure, its error may wrap task.ErrLost, after which the node
// gets a new worker, or task.ErrNodeGone. Any other means that the allocation has ended.
func (c *Cluster) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	return c.nodes[spec.Attempt.Node].run(ctx, spec, live)
}

// Close dismisses the workers, gives those that still answer a moment to clean up, and releases the allocation.
func (c *Cluster) Close() error {
	c.stop(errClosed)
	c.mu.Lock()
	defer c.mu.Unlock()
	deadline := time.Now().Add(c.pace.close)
	for p, answers := range c.sruns {
		if !answers || !p.await(time.Until(deadline)) {
			p.kill()
		}
	}
	clear(c.sruns)
	c.alloc.release(c.pace.close)
	return nil
}

func (c *Cluster) binary() string { return filepath.Join(c.site.WorkDir, "gostream") }

func (c *Cluster) launch(node string) (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil, context.Cause(c.ctx)
	}
	p, err := startProcess(c.alloc.srun(node, c.binary(), "worker"), nil)
	if err != nil {
		return nil, err
	}
	c.sruns[p] = true
	return p, nil
}

// abandon leaves a hung worker until Close. Should it wake before, it finds its stdin closed and cleans up.
func (c *Cluster) abandon(p *process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sruns[p] {
		c.sruns[p] = false
	}
}

// install puts this program at path, by a link where the disk allows.
func install(path string) error {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil || os.Link(self, path) == nil {
		return err
	}
	from, err := os.Open(self)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func checkFileLimit(nodes int) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	if need := uint64(nodes*filesPerNode + spareFiles); limit.Cur < need {
		return fmt.Errorf("%d nodes take %d open files, but ulimit -Hn allows %d", nodes, need, limit.Cur)
	}
	return nil
}
