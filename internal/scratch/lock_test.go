package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestHeartbeatStandsInForFlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		name := filepath.Join(t.TempDir(), "lock")
		beatElsewhere := func(n int) {
			if err := os.WriteFile(name, fmt.Appendf(nil, "elsewhere 1 %d\n", n), 0o600); err != nil {
				t.Error(err)
			}
		}
		beatElsewhere(1)
		// Between two looks, since this beat, unlike a real one, empties the file for a moment.
		time.AfterFunc(heartbeatInterval+time.Millisecond, func() { beatElsewhere(2) })
		if _, err := Acquire(name); !errors.Is(err, ErrInUse) {
			t.Fatalf("a living holder's lock gave %v", err)
		}
		l := must(Acquire(name)) // that holder has fallen silent
		defer l.Release()
		before := l.holder()
		time.Sleep(heartbeatTimeout)
		if now := l.holder(); now == before || now.host != Host() {
			t.Errorf("%+v became %+v", before, now)
		}
	})
}

func TestSweepLeavesACompanionHeldElsewhere(t *testing.T) {
	parent := t.TempDir()
	killed, companion := must(New(parent)), must(Claim(filepath.Join(parent, "staging"), 0o777))
	abandon(killed)
	abandon(companion)
	if err := errors.Join(killed.Adopt(companion), os.WriteFile(companion.Join(lockName), []byte("elsewhere 1 1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if must(New(parent)).Remove(); !exists(companion.Path) || exists(killed.Path) {
		t.Error("want only the killed run's own folder cleared")
	}
}
