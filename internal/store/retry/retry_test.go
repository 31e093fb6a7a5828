package retry

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gostream/internal/store"
)

func TestPatienceIsForServersThatHaveAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Caller{Timeout: time.Minute}
		wantWait := func(want time.Duration) {
			t.Helper()
			start := time.Now()
			err := c.Do(t.Context(), func() error { return Transient(io.EOF) })
			if waited := time.Since(start); err == nil || errors.Is(err, io.EOF) || waited < want || waited > want+maxPause {
				t.Errorf("got %#v after %v, want an opaque error after %v", err, waited, want)
			}
		}
		wantWait(shortTimeout)
		_ = c.Do(t.Context(), func() error { return nil })
		wantWait(time.Minute)
		wantWait(shortTimeout)
	})
}

func TestAnyAnswerEarnsTheWholeTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failFor := func(c *Caller, span time.Duration, failure error) error {
			end := time.Now().Add(span)
			return c.Do(t.Context(), func() error {
				if time.Now().Before(end) {
					return failure
				}
				return nil
			})
		}
		throttled := &Caller{Timeout: time.Minute}
		if err := failFor(throttled, 50*time.Second, Busy(io.EOF)); err != nil {
			t.Errorf("throttled from the first call: %v", err)
		}
		if failFor(throttled, 70*time.Second, Busy(io.EOF)) == nil || failFor(throttled, 5*time.Second, Busy(io.EOF)) == nil {
			t.Error("waited beyond the timeout, or for a server that was given up on")
		}
		refused := &Caller{Timeout: time.Minute}
		_ = refused.Do(t.Context(), func() error { return fs.ErrNotExist })
		if err := failFor(refused, 50*time.Second, Transient(io.EOF)); err != nil {
			t.Errorf("after a refusal: %v", err)
		}
	})
}

func TestCancellationEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := (&Caller{Timeout: time.Hour}).Do(ctx, func() error {
		cancel()
		return Transient(io.EOF)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStreamsThatEndEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const content = "0123456789"
		for _, served := range []int64{10, 7} {
			c := &Caller{Timeout: time.Minute}
			r, err := c.Read(t.Context(), store.Info{Size: 10}, 1, func(offset int64) (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader(content[offset:min(offset+2, served)])), nil
			})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); string(got) != content[1:served] || (err == nil) != (served == 10) {
				t.Errorf("with %d of 10 bytes served: got %q, %v", served, got, err)
			}
		}
	})
}
