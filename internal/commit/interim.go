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
// With a checkpoint, its folder has the same name for every job. So it is written
// under a name of its own, and a hidden file shows whose it is once it has moved.
type Interim struct {
	*draft
	root store.Path
}

// NewInterim starts an output below root, which it owns.
func NewInterim(ctx context.Context, stores *store.Stores, root store.Path) (Interim, error) {
	token := rand.Text()
	d, err := newDraft(ctx, stores, root.Join(token))
	if err == nil {
		d.parts.add("." + token)
		err = createEmpty(ctx, stores, d.dir.Join("."+token))
	}
	return Interim{d, root}, err
}

// InterimDir is the folder that holds the parts of the output below root, once they are published.
func InterimDir(root store.Path) store.Path { return root.Join("new") }

// Part implements Output.
func (i Interim) Part(a status.Attempt, name string, rivals bool) task.Part {
	part := i.draft.Part(a, name, rivals)
	part.Temporary = true
	return part
}

// Publish implements Output.
func (i Interim) Publish(ctx context.Context, _ bool) error {
	if err := i.stores.Rename(ctx, i.dir, InterimDir(i.root)); err != nil {
		return fmt.Errorf("%w; another job may be using the checkpoint", err)
	}
	return i.Verify(ctx)
}

// Verify fails unless its folder still holds all of this output. A listing made before it is then this job's.
func (i Interim) Verify(ctx context.Context) error {
	return i.parts.verify(ctx, i.stores, InterimDir(i.root))
}

// Close removes the output, published or not. It does its best; what stays goes with the job's work folder.
func (i Interim) Close() {
	ctx, cancel := cleanUpContext()
	defer cancel()
	_ = i.stores.RemoveAll(ctx, i.root)
}

// A BucketInterim is an Interim on an object store, which cannot move a folder. Its parts are written in place.
type BucketInterim struct{ *bucket }

// NewBucketInterim starts an output below root, which it owns.
func NewBucketInterim(ctx context.Context, stores *store.Stores, root store.Path) (Output, error) {
	b, err := beginBucket(ctx, Target{Stores: stores, Path: InterimDir(root)}, false)
	if err != nil {
		return nil, err
	}
	return BucketInterim{b.(*bucket)}, nil
}

// Publish implements Output.
func (i BucketInterim) Publish(ctx context.Context, _ bool) error { return i.Verify(ctx) }

// Verify fails unless its folder is still this job's and holds every part.
func (i BucketInterim) Verify(ctx context.Context) error {
	if err := i.checkClaim(ctx); err != nil {
		return err
	}
	return i.parts.verify(ctx, i.Stores, i.Path)
}

// Close removes the output, published or not.
func (i BucketInterim) Close() { _ = i.Stores.RemoveAll(context.Background(), i.Path) }
