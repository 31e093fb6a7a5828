package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"gostream/internal/store"
)

// A slowStore takes a second to remove anything.
type slowStore struct{ store.Store }

func (s slowStore) RemoveAll(ctx context.Context, p store.Path) error {
	time.Sleep(time.Second)
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.Store.RemoveAll(ctx, p)
}

func TestBucketCleanUpTakesAsLongAsItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newTarget(t, false, nil)
		target.Stores.Intercept(func(s store.Store) store.Store { return slowStore{s} })
		out, err := begin(t, "bucket", target)
		check(t, err)
		for i := range 40 * parallelRequests {
			put(t, target.Path.Join(fmt.Sprintf("part-%05d", i)).Name, "")
		}
		out.Close()
		if _, err := os.Stat(target.Path.Name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the failed job's directory is still there: %v", err)
		}
	})
}
