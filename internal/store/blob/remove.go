package blob

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"gostream/internal/store"
)

// parallelDeletes hide the round trips without provoking a store to throttle.
const parallelDeletes = 16

func (b *bucket) Remove(ctx context.Context, p store.Path) error {
	old, err := b.Stat(ctx, p)
	if err != nil {
		return err
	}
	if !old.IsDir() {
		return b.delete(ctx, keyOf(p))
	}
	_, filled, err := b.probeDir(ctx, p)
	if err != nil {
		return err
	}
	if filled {
		return syscall.ENOTEMPTY
	}
	return b.unmarkDir(ctx, keyOf(p))
}

func (b *bucket) RemoveAll(ctx context.Context, p store.Path) error {
	old, err := b.Stat(ctx, p)
	if err != nil {
		return ignoreMissing(err)
	}
	if !old.IsDir() {
		return b.delete(ctx, keyOf(p))
	}
	// Some servers keep real directories. So each is removed too, marked or not, and after its contents.
	dirs := map[string]bool{keyOf(p): true}
	err = b.walk(ctx, listing{prefix: prefixOf(p), pageSize: fullPage}, func(page []object) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelDeletes)
		for _, o := range page {
			if !strings.HasPrefix(o.key, prefixOf(p)) {
				continue
			}
			for dir := o.key; len(dir) > len(keyOf(p)); {
				dir = dir[:strings.LastIndexByte(dir, '/')]
				dirs[dir] = true
			}
			if o.isMarker {
				dirs[o.key] = true
			} else if !o.isDir() {
				group.Go(func() error { return b.delete(ctx, o.key) })
			}
		}
		return group.Wait()
	})
	if err != nil {
		return err
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(dirs))) {
		if err := b.unmarkDir(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

// delete succeeds if the object is already gone, as it is when a request is repeated after a lost reply.
func (b *bucket) delete(ctx context.Context, key string) error {
	return ignoreMissing(b.cloud.delete(ctx, key))
}

func (b *bucket) unmarkDir(ctx context.Context, key string) error {
	return ignoreMissing(b.cloud.unmarkDir(ctx, key))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
