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

// Write is a record.Sink.
func (j *JoinedPart) Write(b *record.Batch) error { return j.part.write(b) }

// Finish makes the part whole and durable.
func (j *JoinedPart) Finish() (Result, error) {
	err := j.part.finish()
	return j.part.result, err
}

// Abort removes the part, unless it is finished.
func (j *JoinedPart) Abort() { j.part.abort() }
