package runner

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gostream/internal/schedule"
	"gostream/internal/stage"
	"gostream/internal/status"
	"gostream/internal/task"
)

// A phase is the maps or the reduces of a step, with the files that they see.
type phase struct {
	step  *task.Step // with the view's layout
	view  *stage.View
	ended bool
}

// beginPhase must come before the tasks of a kind are submitted.
func (s *stepRun) beginPhase(ctx context.Context, kind status.Kind) error {
	step := *s.tasks.Shared
	view, err := s.files.workspace.View(ctx, step.Programs(kind))
	if err != nil {
		return err
	}
	step.Layout = view.Layout
	if s.phases[kind] = (&phase{step: &step, view: view}); s.files.cache != nil {
		s.files.cache.Begin(ctx, &step, kind, view)
	}
	return nil
}

// reducesNeedMapsFiles reports whether a reducer may read a file that a map leaves, and so cannot start before the maps' end.
func (s *stepRun) reducesNeedMapsFiles() bool {
	return s.phases[status.Map].view.Precedes(s.tasks.Shared.Programs(status.Reduce))
}

// endPhase hands over what the tasks of a kind have left. stepErr is the step's failure, if it has one.
func (s *stepRun) endPhase(kind status.Kind, stepErr error) error {
	p := s.phases[kind]
	if p == nil || p.ended {
		return nil
	}
	p.ended = true
	return s.files.workspace.EndPhase(p.view, s.results.takeEnded(kind, stepErr != nil))
}

// An endedAttempt is one working directory's worth of an attempt.
type endedAttempt struct {
	stage.Attempt
	end attemptEnd
}

type attemptEnd int

const (
	committed attemptEnd = iota
	failed
	stopped // by a rival that came first, or with the job
)

// directoryName is the id of an attempt's task, and says which of its working directories is meant if it had several.
func directoryName(a status.Attempt, left stage.Left) string {
	if base := filepath.Base(left.Dir); base != a.ID() {
		return a.TaskID() + "_" + base
	}
	return a.TaskID()
}

// A logKeeper is an Executor that notes the lines that unsuccessful attempts added to logs.
type logKeeper struct {
	schedule.Executor
	results *results
}

func (k logKeeper) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	result, err := k.Executor.Run(ctx, spec, live)
	if err == nil {
		return result, nil
	}
	end := stopped
	if _, ok := errors.AsType[*task.Failure](err); ok {
		end = failed
	}
	k.results.mu.Lock()
	defer k.results.mu.Unlock()
	for _, left := range result.Left {
		left.Files = slices.DeleteFunc(left.Files, func(c stage.Change) bool { return c.Kind != stage.Appended })
		ended := endedAttempt{stage.Attempt{Task: directoryName(spec.Attempt, left), Left: left}, end}
		k.results.ended[spec.Attempt.Kind] = append(k.results.ended[spec.Attempt.Kind], ended)
	}
	return result, err
}

// takeEnded returns the attempts whose files count. One that was stopped counts only if no other stands for its task.
func (r *results) takeEnded(kind status.Kind, stepFailed bool) (attempts []stage.Attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	done := map[string]bool{}
	for _, a := range r.ended[kind] {
		done[a.Task] = done[a.Task] || a.end == committed
	}
	for _, a := range r.ended[kind] {
		if a.end != stopped || stepFailed && !done[a.Task] {
			attempts, done[a.Task] = append(attempts, a.Attempt), done[a.Task] || a.end == stopped
		}
	}
	delete(r.ended, kind)
	return attempts
}
