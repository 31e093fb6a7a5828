package schedule

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gostream/internal/status"
	"gostream/internal/task"
)

// Under -spread map, tasks are stretches of the input, and the scheduler makes more of them
// to keep every slot busy: it divides those that have not started, and asks running ones to share.
const (
	// rebalanceCheck is how soon a slot that found nothing to take tries again.
	rebalanceCheck = 10 * time.Millisecond
	// askAgain leaves an attempt time to answer from another machine, and others their turn if it declines.
	askAgain = 40 * time.Millisecond
)

// A cut is an attempt's word that its stretch now ends earlier.
type cut struct {
	attempt *attemptState
	at      task.Position
}

func (s *Scheduler) idleSlots() (idle int) {
	for _, n := range s.nodes {
		if !n.gone {
			idle += max(n.Slots-n.busy, 0)
		}
	}
	return idle
}

// divideFirst cuts the stretch that is first in the queue where a checkpoint did. If that
// has not kept it, the stretch then gets its share of the slots that would stay idle.
func (s *Scheduler) divideFirst() {
	t := s.queue[0]
	if t.spec.Stretch == nil || t.undivided {
		return
	}
	if !t.recut && s.config.Recut != nil {
		for _, part := range s.replaceFirst(s.config.Recut(t.spec)) {
			part.recut = true
		}
	}
	parts := []task.Spec{t.spec}
	if !t.spec.Stretch.StartsWhole {
		parts = t.spec.Divide(int(float64(s.idleSlots())*float64(t.weight())/float64(s.maps.queuedWeight) + 0.5))
	}
	for _, part := range s.replaceFirst(parts) {
		part.undivided = true
	}
}

// replaceFirst puts tasks for these parts in the place of the first in the queue, which becomes the first of them.
func (s *Scheduler) replaceFirst(parts []task.Spec) []*taskState {
	t := s.queue[0]
	s.maps.queuedWeight -= t.weight()
	s.resize(t, parts[0])
	s.maps.queuedWeight += t.weight()
	tasks := []*taskState{t}
	for _, part := range parts[1:] {
		tasks = append(tasks, s.newTask(status.Map, part))
	}
	s.queue = slices.Insert(s.queue, 1, tasks[1:]...)
	return tasks
}

func (s *Scheduler) resize(t *taskState, spec task.Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.phase.weight -= t.weight()
	t.spec = spec
	t.phase.weight += t.weight()
}

// enableSharing lets an attempt at a stretch be asked to share, and tell of its cuts.
func (s *Scheduler) enableSharing(ctx context.Context, a *attemptState) {
	a.live.Share = make(chan struct{}, 1)
	a.live.Cut = func(at task.Position) {
		select {
		case s.cuts <- cut{a, at}: // unbuffered, so it is handled before the attempt's end
		case <-ctx.Done():
		}
	}
}

// handleCut makes a task of what an attempt has given away. A retry gets only what is left.
func (s *Scheduler) handleCut(c cut) {
	t := c.attempt.task
	head, tail := t.spec.Cut(c.at)
	s.resize(t, head)
	s.submitFirst(status.Map, tail).undivided = true
}

// rebalance asks one attempt for each idle slot to share, starting with those that seem furthest from their end.
func (s *Scheduler) rebalance() {
	idle := s.idleSlots()
	if idle == 0 || s.next() != nil {
		return
	}
	var candidates []*attemptState
	for a := range s.running {
		if a.spec.Stretch != nil && time.Since(a.askedToShare) > askAgain {
			done := max(a.fraction(), 1e-9)
			a.secondsLeft, candidates = time.Since(a.started).Seconds()*(1-done)/done, append(candidates, a)
		}
	}
	slices.SortFunc(candidates, func(a, b *attemptState) int { return cmp.Compare(b.secondsLeft, a.secondsLeft) })
	for _, a := range candidates[:min(idle, len(candidates))] {
		a.askedToShare = time.Now()
		a.live.AskToShare()
	}
}
