// Package slurm starts and watches workers on the nodes of one Slurm allocation, with one srun for each.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gostream/internal/cluster"
	"gostream/internal/store"
	"gostream/internal/task"
)

const (
	// startsAtOnce spares the controller a thousand requests in one instant.
	startsAtOnce = 64
	// slowStart is how long workers may take before the user is told what the job waits for.
	slowStart = 5 * time.Second
)

// Options describe the allocation to ask for. Inside one they are not used.
type Options struct {
	Nodes int    // 0 leaves the number to Extra and to salloc
	Extra string // more options for salloc, as in a shell
}

// A Cluster is the workers in an allocation. Nodes and Run may be called between Start and Close.
type Cluster struct {
	options Options
	alloc   allocation
	binary  binary
	pool    *cluster.Pool
}

// New does nothing yet.
func New(o Options) *Cluster { return &Cluster{options: o} }

// Name is the executor's.
func (c *Cluster) Name() string { return "slurm" }

// Nodes lists those on which a worker started.
func (c *Cluster) Nodes() ([]task.Node, <-chan struct{}) {
	nodes, _ := c.pool.Nodes()
	return nodes, nil
}

// Run is the pool's.
func (c *Cluster) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	return c.pool.Run(ctx, spec, live)
}

// Software is empty: the nodes of a Slurm cluster have the programs of its login node.
func (c *Cluster) Software() string { return "" }

// Err is the pool's.
func (c *Cluster) Err() error { return c.pool.Err() }

// Start returns once every node is ready, or left out because Slurm cannot start a worker there.
func (c *Cluster) Start(ctx context.Context, site task.Site, stores *store.Stores, note func(string)) error {
	c.pool = cluster.NewPool(c, site, stores)
	defer c.pool.Seal()
	binary, err := openBinary(site.WorkDir)
	if err != nil {
		return err
	}
	c.binary = binary
	if err := c.alloc.acquire(ctx, c.options, note); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.pool.Stop(context.Cause(ctx)) })()
	nodes, err := c.alloc.describe(ctx, note)
	if err == nil {
		err = cluster.CheckFileLimit(len(nodes))
	}
	if err == nil {
		err = c.startWorkers(c.pool.Context(), nodes, note)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Cluster) startWorkers(ctx context.Context, names []string, note func(string)) error {
	slow := time.AfterFunc(slowStart, func() { note("waiting for the nodes of Slurm job " + c.alloc.id) })
	defer slow.Stop()
	failures := make([]error, len(names))
	var starts errgroup.Group
	starts.SetLimit(startsAtOnce)
	for i, name := range names {
		starts.Go(func() error {
			failures[i] = c.join(name)
			return nil
		})
	}
	_ = starts.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	nodes, _ := c.pool.Nodes()
	if len(nodes) == 0 {
		if _, err := c.alloc.state(ctx); errors.Is(err, errEnded) {
			return err
		}
		return fmt.Errorf("no worker started in Slurm job %s: %w", c.alloc.id, errors.Join(failures[:min(1, len(failures))]...))
	}
	for _, err := range failures {
		note("going on without " + err.Error())
	}
	slots := 0
	for _, n := range nodes {
		slots += n.Slots
	}
	note(fmt.Sprintf("running in Slurm job %s: nodes=%d, slots=%d", c.alloc.id, len(nodes), slots))
	return nil
}

// join adds a node to the pool. A fault that the user must mend stops all the others too.
func (c *Cluster) join(node string) error {
	err := c.pool.Join(node)
	if err == nil {
		return nil
	}
	if strings.Contains(err.Error(), "execve()") {
		err = &cluster.SetupError{Err: fmt.Errorf("cannot run gostream from the work folder; %s, and from which they may run programs: %w", cluster.WorkDirAdvice, err)}
	}
	err = fmt.Errorf("node %s: %w", node, err)
	if _, fatal := errors.AsType[*cluster.SetupError](err); fatal {
		c.pool.Stop(err)
	}
	return err
}

// Launch prepares a step that has all the allocation's share of the node.
func (c *Cluster) Launch(ctx context.Context, node string) (cluster.Launch, error) {
	path, private, err := c.binary.place(ctx, &c.alloc, node)
	launch := cluster.Launch{Command: c.alloc.srun(node, path, "worker"), Withheld: stepVariables(), Grant: c.alloc.grant}
	if private {
		launch.Temporary = []string{path, filepath.Dir(path)}
	}
	return launch, err
}

// Inspect asks the controller whether the allocation runs, and still has the node.
func (c *Cluster) Inspect(ctx context.Context, node string) (suspended bool, err error) {
	state, err := c.alloc.state(ctx)
	switch {
	case errors.Is(err, errEnded):
		return false, err
	case err == nil && !slices.Contains(state.nodes, node):
		return false, fmt.Errorf("%w: Slurm took %s out of the allocation", task.ErrNodeGone, node)
	}
	return state.suspended(), nil
}

// Release does nothing: an allocation is given back whole.
func (c *Cluster) Release(context.Context, string) {}

// Close dismisses the workers and releases the allocation.
func (c *Cluster) Close() error {
	if c.pool != nil {
		c.pool.Close()
	}
	c.alloc.release()
	if c.binary == nil {
		return nil
	}
	return c.binary.Close()
}
