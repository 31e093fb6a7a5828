package commit

import (
	"context"
	"crypto/rand"
	"fmt"

	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// An Interim is the output of a step that only the next step reads, so it need not be durable.
//
// With a checkpoint, its Dir has the same name for every job. So it is written
// under a name of its own, and a hidden file shows whose it is once it has moved.
type Interim struct {
	*draft
	place store.Path
}

// NewInterim starts an output below root, which is the caller's to remove.
func NewInterim(ctx context.Context, stores *store.Stores, root store.Path) (Interim, error) {
	token := rand.Text()
	d, err := newDraft(ctx, stores, root.Join(token))
	if err == nil {
		d.parts.add("." + token)
		err = createEmpty(ctx, stores, d.dir.Join("."+token))
	}
	return Interim{d, root.Join("new")}, err
}

// Dir is the folder that holds the parts once they are published.
func (i Interim) Dir() store.Path { return i.place }

// Part implements Output.
func (i Interim) Part(a status.Attempt, name string, rivals bool) task.Part {
	part := i.draft.Part(a, name, rivals)
	part.Temporary = true
	return part
}

// Publish implements Output.
func (i Interim) Publish(ctx context.Context, _ bool) error {
	if err := i.stores.Rename(ctx, i.dir, i.place); err != nil {
		return fmt.Errorf("%w; another job may be using the checkpoint", err)
	}
	return i.Verify(ctx)
}

// Verify fails unless Dir still holds all of this output. A listing of Dir made before it is then this job's.
func (i Interim) Verify(ctx context.Context) error { return i.parts.verify(ctx, i.stores, i.place) }

// Close implements Output.
func (i Interim) Close() {}
