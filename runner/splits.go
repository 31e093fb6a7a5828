package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"gostream/internal/format"
	"gostream/internal/hadoop/writable"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// plan cuts the step's files into splits and completes its description. Streams are cut later, as they arrive.
func (s *stepRun) plan(ctx context.Context) (splits []format.Split, streams []store.Info, err error) {
	var files []store.Info
	for _, input := range s.inputs {
		if format.IsStream(input) {
			streams = append(streams, input)
		} else {
			files = append(files, input)
		}
	}
	if splits, err = s.host.Input(s.step.Job).Plan(ctx, s.stores, files); err != nil {
		return nil, nil, &PathError{err}
	}
	step := s.step
	step.Maps = len(splits) + len(streams)
	for _, pattern := range step.Job.Inputs {
		if path, err := s.stores.Parse(pattern); err == nil && pattern != "-" {
			pattern = path.String()
		}
		step.Inputs = append(step.Inputs, pattern)
	}
	if s.number > 1 {
		step.Inputs = []string{s.steps[s.number-2].Output}
	}
	if err := s.checkFeed(len(streams) > 0); err != nil {
		return nil, nil, err
	}
	return splits, streams, s.planTypes(ctx)
}

func (s *stepRun) checkFeed(moreMaps bool) error {
	if s.feed == nil {
		return nil
	}
	tasks := s.step.Job.Reducers
	if s.feed.role.Kind() == status.Map {
		tasks = s.step.Maps
	}
	if _, ok := s.step.Commands[s.feed.role]; !ok {
		return fmt.Errorf("-feed: no program is the %s", s.feed.role)
	} else if s.feed.task >= tasks && (!moreMaps || s.feed.role == task.Reducer) {
		return fmt.Errorf("-feed: there are only %d %s tasks, numbered from 0", tasks, s.feed.role.Kind())
	}
	return nil
}

// planTypes works out the types of the records on their way to the reducers.
func (s *stepRun) planTypes(ctx context.Context) (err error) {
	step := s.step
	if step.Job.Reducers == 0 {
		return nil
	}
	var read writable.Schema
	if step.Job.Mapper.Class != "" {
		if read, err = s.host.Input(s.step.Job).Schema(ctx, s.stores, s.inputs); err != nil {
			return err
		}
	}
	if step.Mapped, err = step.Emits(task.Mapper, read); err != nil {
		return err
	}
	step.Shuffled = step.Mapped
	if step.Job.Combiner.String() != "" {
		step.Shuffled, err = step.Emits(task.Combiner, step.Mapped)
	}
	return err
}

// cutStreams sends the scheduler a map task for each piece of the streams, numbered from next on.
func (s *stepRun) cutStreams(ctx context.Context, streams []store.Info, next int) *sync.WaitGroup {
	var cutting sync.WaitGroup
	if len(streams) == 0 {
		return &cutting
	}
	arrivals := make(chan arrival)
	s.scheduler.expect(arrivals)
	send := func(a arrival) error {
		select {
		case arrivals <- a:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	emit := func(split format.Split) error {
		number := next
		next, split.Order = next+1, number
		if !s.feed.needs(status.Map, number) {
			return os.Remove(split.Pieces[0].Spool)
		}
		return send(arrival{number: number, split: split})
	}
	cutting.Go(func() {
		for _, stream := range streams {
			content := interruptible(ctx, func() (io.ReadCloser, error) { return s.openStream(ctx, stream) })
			err := s.host.Input(s.step.Job).CutStream(ctx, stream, content, s.work.Path, emit)
			content.Close()
			if err != nil {
				_ = send(arrival{err: err}) // fails only if the job has ended anyway
				return
			}
		}
		close(arrivals)
	})
	return &cutting
}

func (s *stepRun) openStream(ctx context.Context, stream store.Info) (io.ReadCloser, error) {
	if stream.Path == store.Local("/dev/stdin") {
		return io.NopCloser(s.config.Stdin), nil
	}
	return s.stores.Open(ctx, stream, 0)
}
