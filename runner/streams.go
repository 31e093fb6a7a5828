package runner

import (
	"context"
	"io"
	"os"
	"sync"

	"gostream/internal/format"
	"gostream/internal/plan"
	"gostream/internal/schedule"
	"gostream/internal/status"
	"gostream/internal/store"
)

// A streamCutter cuts a step's streams into map tasks as their bytes arrive.
type streamCutter struct {
	plan    *plan.Plan
	tasks   *plan.Tasks
	stdin   io.Reader
	cutting sync.WaitGroup
}

// start returns the tasks, which are numbered after those of the files, or nil if there is no stream.
func (c *streamCutter) start(ctx context.Context) <-chan schedule.Arrival {
	if len(c.tasks.Input.Streams) == 0 {
		return nil
	}
	arrivals := make(chan schedule.Arrival)
	send := func(a schedule.Arrival) error {
		select {
		case arrivals <- a:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	next := len(c.tasks.Input.Splits)
	emit := func(split format.Split) error {
		var a schedule.Arrival
		a.Task.Attempt.Task, split.Order = next, next
		a.Task.Split, next = split, next+1
		if !c.tasks.Step.Includes(status.Map, a.Task.Attempt.Task) {
			return os.Remove(split.Pieces[0].Spool)
		}
		return send(a)
	}
	c.cutting.Go(func() {
		for _, stream := range c.tasks.Input.Streams {
			content := interruptible(ctx, func() (io.ReadCloser, error) { return c.open(ctx, stream) })
			err := c.plan.Budget.Input(c.tasks.Shared.Job).CutStream(ctx, stream, content, c.plan.Work.Path, emit)
			content.Close()
			if err != nil {
				_ = send(schedule.Arrival{Err: err}) // fails only if the job has ended anyway
				return
			}
		}
		close(arrivals)
	})
	return arrivals
}

// wait returns once nothing more is spooled. The context of start must be done, or its channel closed.
func (c *streamCutter) wait() { c.cutting.Wait() }

func (c *streamCutter) open(ctx context.Context, stream store.Info) (io.ReadCloser, error) {
	if stream.Path == store.Local("/dev/stdin") {
		return io.NopCloser(c.stdin), nil
	}
	return c.plan.Stores.Open(ctx, stream, 0)
}
