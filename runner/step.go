package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"gostream/internal/commit"
	"gostream/internal/plan"
	"gostream/internal/schedule"
	"gostream/internal/shuffle"
	"gostream/internal/status"
	"gostream/internal/task"
)

// A stepRun is one map and reduce at work. It is the scheduler's Client: it hands out the tasks and takes their results.
type stepRun struct {
	plan      *plan.Plan
	tasks     *plan.Tasks
	output    commit.Output
	shuffle   shuffle.Shuffle // nil without reducers
	scheduler *schedule.Scheduler
	stdout    *stdout
	setback   func(*schedule.AttemptError)

	started    time.Time
	cpuAtStart time.Duration
	sorted     bool // the reducers' input is ready
	results    *results
	notes      []string // for the summary
}

func newStepRun(p *plan.Plan, tasks *plan.Tasks, executor schedule.Executor, output commit.Output, stdout *stdout) *stepRun {
	j := tasks.Shared.Job
	s := &stepRun{plan: p, tasks: tasks, output: output, stdout: stdout, started: time.Now(), cpuAtStart: ownCPU(), results: newResults(j)}
	if tasks.NewShuffle != nil {
		s.shuffle = tasks.NewShuffle()
	}
	s.scheduler = schedule.New(schedule.Config{
		Executor: executor, Client: s, JobID: tasks.Step.JobID,
		Maps: tasks.Step.Maps, Reduces: tasks.Step.Reduces, Reducers: j.Reducers, Burst: tasks.Step.Burst,
	})
	return s
}

// run returns when all tasks have been committed, or none is running any more.
func (s *stepRun) run(ctx context.Context, stdin io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	streams := streamCutter{plan: s.plan, tasks: s.tasks, stdin: stdin}
	arrivals := streams.start(ctx)
	s.scheduler.Expect(arrivals)
	err := s.runTasks(ctx, arrivals != nil)
	stop()
	if err != nil {
		s.stdout.abandon()
	}
	s.scheduler.Wait()
	streams.wait()
	return err
}

func (s *stepRun) runTasks(ctx context.Context, streaming bool) error {
	s.scheduler.Submit(s.tasks.Maps())
	// Behind the last map in the queue, a reducer takes a slot that would be idle, and starts up meanwhile.
	early := s.shuffle != nil && s.shuffle.Overlaps() && !streaming
	if early {
		s.scheduler.Submit(s.tasks.Reduces())
	}
	if err := s.scheduler.Finish(ctx, status.Map); err != nil || s.shuffle == nil {
		return err
	}
	stats, err := s.shuffle.Finish()
	if err != nil {
		return task.WithAdvice(err)
	}
	s.results.addSort(stats)
	if s.sorted = true; !early {
		s.scheduler.Submit(s.tasks.Reduces())
	}
	return s.scheduler.Finish(ctx, status.Reduce)
}

// close frees the maps' output.
func (s *stepRun) close() {
	if s.shuffle != nil {
		s.shuffle.Close()
	}
}

// writesPart reports whether tasks of this kind write the step's output.
func (s *stepRun) writesPart(kind status.Kind) bool { return kind == status.Reduce || s.shuffle == nil }

func (s *stepRun) partName(a status.Attempt) string {
	return s.tasks.Shared.Job.OutputFormat.PartName(a.Task)
}

// Prepare implements schedule.Client.
func (s *stepRun) Prepare(spec task.Spec) (task.Spec, *task.Live) {
	a, observer := spec.Attempt, s.plan.Options.Observer
	spec.Step, spec.Keep = s.tasks.Shared, filepath.Join(s.tasks.Step.Dir, a.ID())
	if a.Kind == status.Reduce {
		spec.Source = s.shuffle.Source(a.Task)
	}
	if s.writesPart(a.Kind) {
		spec.Part = s.output.Part(a, s.partName(a), s.tasks.Step.Rivals())
	} else {
		spec.Sink = s.shuffle.Sink(a)
	}
	return spec, &task.Live{Stdout: s.stdout, Warn: observer.Warn, Stderr: func(lines []byte) { observer.Stderr(a, lines) }}
}

// Commit implements schedule.Client.
func (s *stepRun) Commit(ctx context.Context, spec task.Spec, result *task.Result) (join *task.Spec, err error) {
	for _, piece := range spec.Split.Pieces {
		if piece.Spool != "" {
			os.Remove(piece.Spool)
		}
	}
	a := spec.Attempt
	if s.writesPart(a.Kind) {
		var written task.Part
		if result != nil && result.WrotePart {
			written = spec.Part
		}
		if err := s.output.Commit(ctx, a, s.partName(a), written); err != nil {
			return nil, fmt.Errorf("commit %s: %w", a, err)
		}
	} else if result != nil {
		if due := s.shuffle.Commit(a, result.Shuffled); due != nil {
			join = &task.Spec{Join: due}
		}
	}
	if spec.Join != nil {
		spec.Join.RemoveInputs(ctx, s.plan.Stores)
	}
	if result == nil {
		return nil, nil
	}
	return join, s.results.add(a, result)
}

// Setback implements schedule.Client.
func (s *stepRun) Setback(e *schedule.AttemptError) { s.setback(e) }
