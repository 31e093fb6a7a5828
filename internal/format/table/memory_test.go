package table

import (
	"context"
	"errors"
	"testing"
)

func TestOneReaderAtATimeExceedsThePool(t *testing.T) {
	defer SetMemory(pool.size)
	SetMemory(100)
	take := func(a *Account, bytes int64) {
		t.Helper()
		if err := a.Take(bytes); err != nil {
			t.Fatal(err)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that a reader that would wait returns at once
	small, large, third := NewAccount(ended, 500), NewAccount(ended, 500), NewAccount(ended, 500)
	defer small.Release()
	defer third.Release()
	take(small, 60)
	take(large, 400)
	if _, ok := errors.AsType[*MemoryError](large.Take(101)); !ok {
		t.Error("an account went past its limit")
	}
	take(third, 40)
	if err := third.Take(1); !errors.Is(err, context.Canceled) {
		t.Errorf("a second reader left the pool: %v", err)
	}
	large.Release()
	take(third, 400)
}

func TestReleaseWakesAWaitingReader(t *testing.T) {
	first, second := NewAccount(t.Context(), 1<<30), NewAccount(t.Context(), 1<<30)
	defer second.Release()
	if err := first.Take(1 << 30); err != nil {
		t.Fatal(err)
	}
	taken := make(chan error)
	go func() { taken <- second.Take(1 << 30) }()
	first.Release()
	if err := <-taken; err != nil {
		t.Fatal(err)
	}
}
