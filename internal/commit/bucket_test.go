package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gostream/internal/status"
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

// A countingStore takes a second to open a file, and notes how many it opened at once.
type countingStore struct {
	store.Store
	mu        sync.Mutex
	now, most int
}

func (s *countingStore) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now += change
	s.most = max(s.most, s.now)
}

func (s *countingStore) Open(ctx context.Context, file store.Info, offset int64) (io.ReadCloser, error) {
	s.count(1)
	defer s.count(-1)
	time.Sleep(time.Second)
	return s.Store.Open(ctx, file, offset)
}

func TestOverwriteCopiesFewFilesAtOnceHoweverDeepTheyLie(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target, counter := newTarget(t, true, files{"out/part-00000": "old"}), new(countingStore)
		target.Stores.Intercept(func(s store.Store) store.Store { counter.Store = s; return counter })
		out, err := beginBucket(t.Context(), target, true)
		check(t, err)
		defer out.Close()
		for i := range 4 * parallelRequests {
			name := fmt.Sprintf("day=%d/shop=%d/part-00000", i/8, i%8)
			part := out.Part(status.Attempt{}, name, false)
			put(t, part.Path.Name, "")
			check(t, out.Commit(t.Context(), status.Attempt{}, name, part))
		}
		if check(t, out.Publish(t.Context(), true)); counter.most != parallelRequests {
			t.Errorf("%d copies ran at once, want %d", counter.most, parallelRequests)
		}
	})
}
