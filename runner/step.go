package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"gostream/internal/advice"
	"gostream/internal/commit"
	"gostream/internal/job"
	"gostream/internal/plan"
	"gostream/internal/schedule"
	"gostream/internal/shuffle"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// A stepRun is one map and reduce at work. It is the scheduler's Client: it hands out the tasks and takes their results.
type stepRun struct {
	plan      *plan.Plan
	tasks     *plan.Tasks
	files     *taskFiles
	rejects   *rejects
	phases    map[status.Kind]*phase // the maps and the reduces, each once it has begun
	output    commit.Output
	shuffle   shuffle.Shuffle // nil without reducers
	decoder   *decoder        // nil unless maps are spread
	joiner    *joiner         // the same, and then nil with reducers
	scheduler *schedule.Scheduler
	stdout    *stdout
	setback   func(*schedule.AttemptError)

	started      time.Time
	cpuAtStart   time.Duration
	sorted       bool // the reducers' input is ready
	results      *results
	inputRecords atomic.Int64 // see status.Step
	filesLeft    int
	notes        []string // for the summary
	advisor      *advice.Advisor
	advice       []string // that it gave
}

func newStepRun(p *plan.Plan, tasks *plan.Tasks, executor schedule.Executor, files *taskFiles, output commit.Output, stdout *stdout) *stepRun {
	j := tasks.Shared.Job
	s := &stepRun{plan: p, tasks: tasks, files: files, phases: map[status.Kind]*phase{}, output: output, stdout: stdout, started: time.Now(), cpuAtStart: ownCPU(), results: newResults(j)}
	if tasks.NewShuffle != nil {
		s.shuffle = tasks.NewShuffle()
	}
	if tasks.Stretches != nil {
		s.decoder = &decoder{plan: p, tasks: tasks, results: s.results, unread: map[store.Path]int64{}}
	}
	var recut func(task.Spec) []task.Spec
	if files.cache != nil && !tasks.Shared.Tap.Diverts(status.Map) {
		recut = func(spec task.Spec) []task.Spec { return files.cache.Recut(tasks.Shared.Number, spec) }
	}
	s.advisor = s.newAdvisor(executor)
	s.scheduler = schedule.New(schedule.Config{
		Executor: appendRecorder{s.advisor, s.results}, Client: s, JobID: tasks.Step.JobID,
		Maps: tasks.Step.Maps, Reduces: tasks.Step.Reduces, Reducers: j.Reducers, Burst: tasks.Step.Burst, Spread: tasks.Step.SpreadMaps, Recut: recut,
	})
	return s
}

// run returns when all tasks have been committed, or none is running any more.
func (s *stepRun) run(ctx context.Context, host *task.Host, stdin io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	if s.tasks.JoinsStretches() {
		s.startJoiner(ctx, host)
		defer s.joiner.part.Abort()
	}
	streams := streamCutter{plan: s.plan, tasks: s.tasks, decoder: s.decoder, stdin: stdin}
	s.scheduler.Expect(streams.start(ctx))
	err := s.runTasks(ctx)
	if err == nil && s.joiner != nil {
		err = s.finishJoiner(ctx)
	}
	stop()
	if err != nil {
		s.stdout.abandon()
	}
	s.scheduler.Wait()
	s.advisor.Stop()
	streams.wait()
	return cmp.Or(err, s.endPhase(status.Map, err), s.endPhase(status.Reduce, err))
}

func (s *stepRun) runTasks(ctx context.Context) error {
	if err := s.beginPhase(ctx, status.Map); err != nil {
		return err
	}
	s.scheduler.Submit(s.tasks.Maps())
	// Behind the last map in the queue, a reducer takes a slot that would be idle, and starts up meanwhile.
	early := s.tasks.ReducesMayOverlap() && s.shuffle.Overlaps() && !s.reducesNeedMapsFiles()
	if early {
		if err := s.submitReduces(ctx); err != nil {
			return err
		}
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
		if err := s.endPhase(status.Map, nil); err != nil {
			return err
		}
		if err := s.submitReduces(ctx); err != nil {
			return err
		}
	}
	return s.scheduler.Finish(ctx, status.Reduce)
}

func (s *stepRun) submitReduces(ctx context.Context) error {
	err := s.beginPhase(ctx, status.Reduce)
	if err == nil {
		s.scheduler.Submit(s.tasks.Reduces())
	}
	return err
}

// close frees the maps' output.
func (s *stepRun) close() {
	if s.shuffle != nil {
		s.shuffle.Close()
	}
}

// writesPart reports whether tasks of this kind write the step's output.
func (s *stepRun) writesPart(kind status.Kind) bool { return kind == status.Reduce || s.shuffle == nil }

func (s *stepRun) partName(spec task.Spec) string {
	return s.tasks.Shared.Job.OutputFormat.PartName(spec.Attempt.Task, spec.Split)
}

// Prepare implements schedule.Client.
func (s *stepRun) Prepare(spec task.Spec) (task.Spec, *task.Live) {
	a := spec.Attempt
	spec.Step, spec.Keep = s.tasks.Shared, filepath.Join(s.tasks.Step.Dir, a.ID())
	if p := s.phases[a.Kind]; p != nil {
		spec.Step = p.steps[spec.Branch]
	}
	if a.Kind == status.Map {
		spec.Skip = s.tasks.Skip(spec.Branch, s.rejects.count())
	}
	if a.Kind == status.Reduce {
		if spec.Source = s.shuffle.Source(a.Task); spec.Step.Job.OutHeader == job.MapperHeader {
			spec.Header = s.results.outHeader()
		}
	}
	switch {
	case s.joiner != nil:
		spec.Part = task.Part{Path: s.tasks.Step.Spool.Join(a.ID()), Private: true, Temporary: true, Spooled: true}
	case s.writesPart(a.Kind):
		spec.Part = s.output.Part(a, s.partName(spec), s.tasks.Step.Rivals())
	default:
		spec.Sink = s.shuffle.Sink(a)
	}
	return spec, s.live(a)
}

func (s *stepRun) live(a status.Attempt) *task.Live {
	observer := s.plan.Options.Observer
	live := &task.Live{Stdout: s.stdout, Warn: observer.Warn, Stderr: func(lines []byte) { observer.Stderr(a, lines) }}
	if receiver, ok := s.output.(commit.Receiver); ok {
		live.Part = receiver.Writer(a)
	}
	return live
}

// Commit implements schedule.Client.
func (s *stepRun) Commit(ctx context.Context, spec task.Spec, result *task.Result) (join *task.Spec, err error) {
	s.releaseInput(ctx, spec, result)
	switch a := spec.Attempt; {
	case s.joiner != nil:
		err = s.joiner.add(ctx, spec, result)
	case s.writesPart(a.Kind):
		err = s.commitPart(ctx, spec, result)
	case result != nil:
		if due := s.shuffle.Commit(a, result.Shuffled); due != nil {
			join = &task.Spec{Join: due}
		}
	}
	if err != nil || result == nil {
		return nil, err
	}
	if s.tasks.Shared.Job.Branches[spec.Branch].Inputs != nil {
		s.inputRecords.Add(result.Counters[status.MapInputRecords])
	}
	return join, cmp.Or(s.addRejects(spec, result.Rejects), s.results.add(spec.Attempt, result))
}

func (s *stepRun) commitPart(ctx context.Context, spec task.Spec, result *task.Result) error {
	var written task.Part
	if result != nil && result.WrotePart {
		written = spec.Part
	}
	if err := s.output.Commit(ctx, spec.Attempt, s.partName(spec), written); err != nil {
		return fmt.Errorf("commit %s: %w", spec.Attempt, err)
	}
	return nil
}

// releaseInput removes the temporary files that a finished task has read.
func (s *stepRun) releaseInput(ctx context.Context, spec task.Spec, result *task.Result) {
	for _, piece := range spec.Split.Pieces {
		if piece.Spool != "" {
			os.Remove(piece.Spool)
		}
	}
	if spec.Join != nil {
		spec.Join.RemoveInputs(ctx, s.plan.Stores)
	}
	if spec.Stretch != nil && spec.Stretch.Decoded != nil {
		s.decoder.release(ctx, spec.Stretch, result.End)
	}
}

// Setback implements schedule.Client.
func (s *stepRun) Setback(e *schedule.AttemptError) { s.setback(e) }
