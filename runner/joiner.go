package runner

import (
	"context"
	"fmt"
	"sync"

	"gostream/internal/record"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// A joiner makes the one part of a map-only step under -spread map, from what its stretches printed.
type joiner struct {
	stores *store.Stores
	spec   task.Spec // names the part
	part   *task.JoinedPart

	mu      sync.Mutex // held while writing, so a slow reader of the output holds the tasks back
	next    task.Position
	waiting map[task.Position]spooled // by where their input starts
}

// spooled is the output of a stretch. One that printed nothing may have no file.
type spooled struct {
	file store.Info
	end  task.Position
}

func (s *stepRun) startJoiner(ctx context.Context, host *task.Host) {
	a := status.Attempt{JobID: s.tasks.Step.JobID, Kind: status.Join}
	spec := task.Spec{Step: s.tasks.Shared, Attempt: a, Part: s.output.Part(a, s.partName(task.Spec{Attempt: a}), false)}
	s.joiner = &joiner{
		stores: s.plan.Stores, spec: spec, part: host.JoinPart(ctx, spec, s.live(a)), waiting: map[task.Position]spooled{},
	}
}

func (s *stepRun) finishJoiner(ctx context.Context) error {
	if end := s.tasks.Stretches.End(); s.joiner.next != end {
		return fmt.Errorf("the output of the input from %v to %v is missing", s.joiner.next, end)
	}
	result, err := s.joiner.part.Finish()
	if err == nil {
		err = s.commitPart(ctx, s.joiner.spec, &result)
	}
	if err != nil {
		return err
	}
	return s.results.add(s.joiner.spec.Attempt, &result)
}

// add takes a stretch's output, and writes all whose turn has come.
func (j *joiner) add(ctx context.Context, spec task.Spec, result *task.Result) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiting[spec.Stretch.From] = spooled{store.Info{Path: spec.Part.Path, Size: result.PartBytes}, result.End}
	for s, ready := j.waiting[j.next]; ready; s, ready = j.waiting[j.next] {
		delete(j.waiting, j.next)
		if err := j.write(ctx, s.file); err != nil {
			return err
		}
		j.next = s.end
	}
	return nil
}

func (j *joiner) write(ctx context.Context, file store.Info) error {
	if file.Size == 0 {
		return nil
	}
	content, err := j.stores.Open(ctx, file, 0)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := record.Unspool(content, j.part.Stretch()); err != nil {
		return err
	}
	return j.stores.Remove(ctx, file.Path)
}
