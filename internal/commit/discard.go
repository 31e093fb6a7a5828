package commit

import (
	"context"

	"gostream/internal/status"
	"gostream/internal/task"
)

// Discard is an Output that keeps nothing.
type Discard struct{}

// Part implements Output.
func (Discard) Part(status.Attempt, string, bool) task.Part { return task.Part{} }

// Commit implements Output.
func (Discard) Commit(context.Context, status.Attempt, string, task.Part) error { return nil }

// Add implements Output.
func (Discard) Add(context.Context, string, string) error { return nil }

// Publish implements Output.
func (Discard) Publish(context.Context, bool) error { return nil }

// Close implements Output.
func (Discard) Close() {}
