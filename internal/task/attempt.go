package task

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"gostream/internal/command"
	"gostream/internal/format"
	"gostream/internal/hadoop/stock"
	"gostream/internal/hadoop/writable"
	"gostream/internal/job"
	"gostream/internal/record"
	"gostream/internal/stage"
	"gostream/internal/status"
	"gostream/pipes"
)

// An attempt is a Spec at work.
type attempt struct {
	Spec
	host     *Host
	job      *job.Step
	live     *Live
	slot     int
	consumed *atomic.Int64 // bytes of a reducer's input
	dir      *stage.Dir    // from the first program on
	env      []string
	part     *partWriter
	tracker  *tracker // of a stretch, once it is read
	result   Result
	// programFailed, unless nil, ends whatever a failed program's pipes are waiting for.
	programFailed func()
}

func (a *attempt) run(ctx context.Context) (err error) {
	switch {
	case a.Bisect != nil:
		err = a.bisect(ctx)
	case a.Attempt.Kind == status.Map:
		err = a.runMap(ctx)
	case a.Attempt.Kind == status.Join:
		a.result.Shuffled, err = a.Join.Run(ctx, a.shuffleHost(), a.Sink)
	default:
		err = a.runReduce(ctx)
	}
	err = a.releaseDir(err)
	if a.part != nil {
		// Last of all, since on an object store a finished part is already part of the output.
		defer a.part.abort()
		if err == nil {
			err = a.part.finish()
		}
	}
	return err
}

// releaseDir ends the use of the working directory by programs that ended with err, and returns the first error.
func (a *attempt) releaseDir(err error) error {
	if a.dir == nil {
		return err
	}
	release := a.dir.Release
	if err != nil {
		release = a.dir.Abandon
	}
	left, releaseErr := release(a.Keep)
	if len(left.Files)+len(left.Output)+len(left.Read) > 0 {
		a.result.Left = append(a.result.Left, left)
	}
	return cmp.Or(err, releaseErr)
}

// Environment returns the variables of the attempt's programs, less those that name its folders if dir is nil.
func (s Spec) Environment(dir *stage.Dir) []string {
	return s.Step.Job.Environ(s.Step.Environ, s.info(dir))
}

// ComparedEnvironment returns those of the variables on which the result may depend, given those that the programs name.
func (s Spec) ComparedEnvironment(named func(variable string) bool) []string {
	return s.Step.Job.ComparedEnviron(s.Step.Environ, s.info(nil), named)
}

func (s Spec) info(dir *stage.Dir) job.TaskInfo {
	info := job.TaskInfo{Attempt: s.Attempt, Maps: s.Step.Maps, Inputs: s.Step.Inputs, Output: s.Step.Output}
	if dir != nil {
		info.WorkDir, info.OutputDir, info.TmpDir = dir.Work, dir.Output, dir.Tmp
	}
	if len(s.Split.Pieces) > 0 {
		first := s.Split.Pieces[0]
		info.InputFile, info.Start, info.Length = first.File.Path.String(), first.Start, first.Length
	}
	return info
}

// runProgram runs a role's program once, and adds up what it reports.
func (a *attempt) runProgram(ctx context.Context, role Role, feed func(io.Writer) error, drain func(io.Reader) error) error {
	if tap := a.Step.Tap; role == tap.Role {
		if !tap.Run {
			return feed(a.live.Stdout)
		}
		drain = func(stdout io.Reader) error {
			_, err := io.Copy(a.live.Stdout, stdout)
			return own(err)
		}
	}
	if a.dir == nil {
		dir, err := a.host.pool(a.Step.Layout).Acquire()
		if err != nil {
			return err
		}
		a.dir, a.env = dir, withSlot(a.Environment(dir), a.slot)
	}
	c := a.Step.Commands[role]
	if a.Step.TakesPath(role) {
		var err error
		if c, err = a.mapperWithPath(ctx); err != nil {
			return err
		}
		feed = feedNothing
	}
	for _, piece := range a.Split.Pieces {
		if err := a.dir.Expect(piece.File.Path.Base()); err != nil {
			return err
		}
	}
	outcome, err := pipes.Process{
		Programs: c.Programs(), Dir: a.dir.Work, Env: a.env, Watchdog: a.host.watchdog, Mark: mark(a.dir.Output),
		Feed: func(stdin io.Writer) error { return feed(pipes.Through(a.dir.Stdin(stdin), stdin)) }, Drain: drain,
		Failed: a.programFailed, Started: a.live.Probe.onStart(role),
		Stderr: a.live.Stderr, Warn: a.live.Warn, Status: a.live.SetStatus, ReporterPrefix: a.job.ReporterPrefix,
		Timeout: a.job.Timeout, IgnoreExitCode: a.job.IgnoreExitCode,
	}.Run(ctx)
	a.result.ProgramCPU += outcome.CPU
	if len(outcome.StderrTail) > 0 {
		a.result.StderrTail = outcome.StderrTail
	}
	if err != nil {
		return blame(role, c, err, outcome, a.dir.Hints()...)
	}
	a.result.Counters.Tally(status.UnreadBytes, outcome.UnreadBytes)
	return a.result.Counters.Add(outcome.Counters)
}

// An ownError arose on gostream's side of a pipe, so no program is to blame.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

func own(err error) error {
	if err == nil {
		return nil
	}
	return ownError{err}
}

func blame(role Role, c command.Command, err error, outcome pipes.Outcome, hints ...string) error {
	if _, ok := errors.AsType[ownError](err); ok {
		return err
	}
	f := &Failure{Role: role, Message: err.Error(), StderrTail: outcome.StderrTail, UnreadBytes: outcome.UnreadBytes}
	f.Hints = append(command.Hints(c, err, outcome.StderrTail), hints...)
	if exit, ok := errors.AsType[*pipes.ExitError](err); ok {
		f.Signal, f.LaterStages = exit.Signal, len(c.Stages)-1-exit.Index
	}
	return f
}

// A filter is a mapper, combiner or reducer: a class, or a program between two pipes.
type filter struct {
	role    Role
	class   stock.Class
	in, out format.Pipe
}

// filter returns what plays a role other than the partitioner's.
func (s *Step) filter(role Role) filter {
	switch j := s.Job; role {
	case Mapper:
		return filter{role, j.Mapper.Class, j.MapIn, j.MapOut}
	case Combiner:
		return filter{role, j.Combiner.Class, j.CombineIn, j.CombineOut}
	default:
		return filter{role, j.Reducer.Class, j.ReduceIn, j.ReduceOut}
	}
}

func (f filter) stockRole() stock.Role {
	switch f.role {
	case Mapper:
		return stock.AsMapper
	case Combiner:
		return stock.AsCombiner
	default:
		return stock.AsReducer
	}
}

// Emits returns the types of the records that a role makes of the given ones.
func (s *Step) Emits(role Role, in writable.Schema) (writable.Schema, error) {
	f := s.filter(role)
	if f.class == "" {
		return f.out.Schema(), nil
	}
	return f.class.Schema(f.stockRole(), s.Job.Stock, in)
}

// An input is a filter's records. Feed, unless nil, writes them to a pipe by a shorter way.
type input struct {
	schema  writable.Schema
	records record.Source
	feed    func(io.Writer, format.Pipe) error
}

func (in input) writeTo(w io.Writer, pipe format.Pipe) error {
	if in.feed != nil {
		return in.feed(w, pipe)
	}
	encoder := pipe.Encoder(w, in.schema)
	err := in.records(encoder.Write)
	return cmp.Or(err, encoder.Close())
}

// apply passes records through a role's class or program.
func (a *attempt) apply(ctx context.Context, role Role, in input, sink record.Sink) error {
	f := a.Step.filter(role)
	if f.class != "" {
		return f.class.Run(f.stockRole(), a.job.Stock, in.schema, func(next record.Sink) error {
			return in.records(func(b *record.Batch) error {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				return next(b)
			})
		}, sink)
	}
	in.records = a.live.Probe.watchGroups(role, a.Step, in.records)
	return a.runProgram(ctx, role,
		func(stdin io.Writer) error { return own(in.writeTo(a.live.Probe.watchLines(role, stdin), f.in)) },
		func(stdout io.Reader) error {
			return f.out.Decode(stdout, a.host.budget.MaxRecord, func(b *record.Batch) error { return own(sink(b)) })
		})
}

// counting adds the number of records that pass to total.
func counting(total *int64, sink record.Sink) record.Sink {
	return func(b *record.Batch) error {
		*total += b.Records()
		return sink(b)
	}
}
