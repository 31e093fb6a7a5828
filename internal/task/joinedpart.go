package task

import (
	"context"

	"gostream/internal/record"
)

// A JoinedPart is a map-only step's part that is written from the spooled output of its stretches.
type JoinedPart struct{ part *partWriter }

// JoinPart starts the part that spec names. It takes no slot, and must end in Finish or Abort.
func (h *Host) JoinPart(ctx context.Context, spec Spec, live *Live) *JoinedPart {
	return &JoinedPart{h.newAttempt(spec, live, 0).startPart(ctx, spec.Step.Job.MapOut.Schema())}
}

// Stretch returns the sink for the records of the next stretch.
func (j *JoinedPart) Stretch() record.Sink { return j.part.process() }

// Finish makes the part whole and durable.
func (j *JoinedPart) Finish() (Result, error) {
	err := j.part.finish()
	return *j.part.result, err
}

// Abort removes the part, unless it is finished.
func (j *JoinedPart) Abort() { j.part.abort() }
