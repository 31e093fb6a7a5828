package runner

import (
	"context"

	"gostream/internal/checkpoint"
	"gostream/internal/plan"
	"gostream/internal/schedule"
	"gostream/internal/store"
	"gostream/internal/task"
)

// A Cluster is an Executor on other machines.
type Cluster interface {
	schedule.Executor
	Name() string
	// Start returns once tasks can run. It tells note what it is waiting for.
	Start(ctx context.Context, site task.Site, stores *store.Stores, note func(string)) error
	// Software identifies the programs that the nodes have, or is empty if those are this machine's. It is called after Start.
	Software() string
	// Err returns why the cluster has ended by itself, or nil. It is called after Start has succeeded.
	Err() error
	// Close stops the workers and gives the nodes back, whether or not Start succeeded.
	Close() error
}

// startExecutor returns what runs the plan's attempts, and how to stop that once none is running.
func startExecutor(ctx context.Context, p *plan.Plan, host *task.Host, cluster Cluster) (executor schedule.Executor, stop func(), err error) {
	if cluster == nil {
		return host, func() {}, nil
	}
	stop = func() {
		if err := cluster.Close(); err != nil {
			p.Options.Observer.Warn(err.Error())
		}
	}
	if err := cluster.Start(ctx, p.Site, p.Stores, p.Options.Observer.Note); err != nil {
		stop()
		return nil, nil, err
	}
	return cluster, stop, nil
}

// slots is how many attempts the executor can run, if nodes that are yet to join double those it has.
func slots(e schedule.Executor) (total int) {
	nodes, joining := e.Nodes()
	for _, n := range nodes {
		total += n.Slots
	}
	if joining != nil {
		return 2 * max(total, 1)
	}
	return total
}

// checkpointed is an Executor that reuses what it can.
type checkpointed struct {
	executor schedule.Executor
	cache    *checkpoint.Cache
}

func (c checkpointed) Nodes() ([]task.Node, <-chan struct{}) { return c.executor.Nodes() }

func (c checkpointed) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	return c.cache.Run(ctx, spec, func(spec task.Spec) (task.Result, error) { return c.executor.Run(ctx, spec, live) })
}
