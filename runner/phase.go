package runner

import (
	"context"
	"fmt"

	"gostream/internal/stage"
	"gostream/internal/status"
	"gostream/internal/task"
)

// A phase is the maps or the reduces of a step, with the files that they see.
type phase struct {
	steps []*task.Step // with the view's layout; for maps, one for each branch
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
	if large := view.Shared(); len(large) > 0 && !s.plan.Shared.IsLocal() {
		return fmt.Errorf("the programs name %s, which is too large to be sent to the nodes unasked; ship it with -files or -archives, or launch from a directory without it", large[0])
	}
	step.Layout = view.Layout
	p := &phase{view: view}
	for branch := range step.Job.Branches {
		if kind == status.Map || branch == 0 {
			p.steps = append(p.steps, step.For(branch))
		}
	}
	if s.phases[kind] = p; s.files.cache == nil {
		return nil
	}
	for _, one := range p.steps {
		// A change to one mapper must not count against the tasks of another.
		if len(p.steps) > 1 {
			if view, err = p.view.Narrow(ctx, one.Programs(kind)); err != nil {
				return err
			}
		}
		s.files.cache.Begin(ctx, one, kind, view)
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
