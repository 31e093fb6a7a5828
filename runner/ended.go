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

// An endedAttempt stands for its task. Only one attempt does, so that no retry repeats a line in a log.
type endedAttempt struct {
	attempt status.Attempt
	left    []stage.Left
	end     attemptEnd
}

// An attemptEnd ranks attempts: one replaces another that ended no better.
type attemptEnd int

const (
	stopped attemptEnd = iota // by a rival that came first, or with the job
	failed
	committed
)

// directoryName is the id of an attempt's task, and says which of its working directories is meant if it had several.
func directoryName(a status.Attempt, left stage.Left) string {
	if base := filepath.Base(left.Dir); base != a.ID() {
		return a.TaskID() + "_" + base
	}
	return a.TaskID()
}

// An appendRecorder is an Executor that notes the lines that unsuccessful attempts added to logs.
type appendRecorder struct {
	schedule.Executor
	results *results
}

func (e appendRecorder) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	result, err := e.Executor.Run(ctx, spec, live)
	if err == nil {
		return result, nil
	}
	end := stopped
	if _, ok := errors.AsType[*task.Failure](err); ok {
		end = failed
	}
	left := slices.Clone(result.Left)
	for i := range left {
		left[i].Files = slices.DeleteFunc(left[i].Files, func(c stage.Change) bool { return c.Kind != stage.Appended })
	}
	e.results.mu.Lock()
	defer e.results.mu.Unlock()
	e.results.noteEnd(endedAttempt{spec.Attempt, left, end})
	return result, err
}

// noteEnd needs the lock.
func (r *results) noteEnd(a endedAttempt) {
	id := a.attempt.TaskID()
	if earlier, ok := r.ended[id]; ok && earlier.end > a.end {
		return
	} else if r.ended[id] = a; len(a.left) == 0 {
		delete(r.ended, id)
	}
}

// takeEnded returns what the tasks of a kind have left.
func (r *results) takeEnded(kind status.Kind, stepFailed bool) (attempts []stage.Attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, a := range r.ended {
		if a.attempt.Kind == kind && (a.end != stopped || stepFailed) {
			for _, left := range a.left {
				attempts = append(attempts, stage.Attempt{Task: directoryName(a.attempt, left), Left: left})
			}
			delete(r.ended, id)
		}
	}
	return attempts
}
