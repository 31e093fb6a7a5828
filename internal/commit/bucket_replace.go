package commit

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"gostream/internal/store"
)

// bucketStagingPrefix, with a job's token, names the folder inside an output on an object
// store where that job writes its replacement. The underscore hides it from other jobs.
const bucketStagingPrefix = "_staging.gostream-"

func isBucketStaging(name string) bool { return strings.HasPrefix(name, bucketStagingPrefix) }

// A replacement overwrites an output on an object store. The new output is first written
// whole, _SUCCESS included, in a staging folder of this job's own. Only then is the old one
// removed and the new one copied to its place. So whatever fails, the store holds one of the two.
type replacement struct {
	*bucket
	onlyCopy bool // the staging folder holds the only whole output
}

func (r *replacement) Publish(ctx context.Context, mark bool) error {
	if err := r.seal(ctx, r.dir, true); err != nil {
		return err
	}
	if _, err := r.Check(ctx); err != nil {
		return &RefusedError{err}
	}
	r.onlyCopy = true
	// To stop halfway would serve nobody, so an interrupt no longer counts.
	if err := r.moveIntoPlace(context.WithoutCancel(ctx), mark); err != nil {
		return fmt.Errorf("replace the old output with the new one, which stays in %s: %w", r.dir, err)
	}
	r.onlyCopy = false
	return nil
}

func (r *replacement) moveIntoPlace(ctx context.Context, mark bool) error {
	// Other staging folders go first, so that a job from which this one took over has nothing left to copy here.
	if err := r.removeEntries(ctx, func(name string) bool { return isBucketStaging(name) && name != r.dir.Base() }); err != nil {
		return err
	}
	if err := r.unmark(ctx); err != nil {
		return err
	}
	// Each manifest is there for as long as the files that it lists, so that another -overwrite can take over at any point.
	if err := r.clear(ctx, r.dir.Base(), store.ManifestName); err != nil {
		return err
	}
	if err := r.Stores.RemoveAll(ctx, r.Path.Join(store.ManifestName)); err != nil {
		return err
	}
	if err := r.parts.writeManifest(ctx, r.Stores, r.Path); err != nil {
		return err
	}
	if err := r.copyFiles(ctx); err != nil {
		return err
	}
	return r.seal(ctx, r.Path, mark)
}

// copyFiles copies the staging folder's files to the output, but for its _SUCCESS and manifest.
func (r *replacement) copyFiles(ctx context.Context) error {
	copies, ctx := errgroup.WithContext(ctx) // one limit for all folders
	copies.SetLimit(parallelRequests)
	folders, _ := r.parts.snapshot()
	err := forEach(ctx, len(folders), func(listCtx context.Context, i int) error {
		entries, err := r.Stores.List(listCtx, r.dir.Join(folders[i]))
		for _, entry := range entries {
			if !entry.IsDir() && entry.Path != r.dir.Join(successName) && entry.Path != r.dir.Join(store.ManifestName) {
				copies.Go(func() error { return r.Stores.Copy(ctx, entry, r.Path.Join(folders[i], entry.Path.Base())) })
			}
		}
		return err
	})
	return cmp.Or(copies.Wait(), err)
}

func (r *replacement) Close() {
	if !r.onlyCopy {
		_ = r.Stores.RemoveAll(context.Background(), r.dir)
	}
	r.release()
}
