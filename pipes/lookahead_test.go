package pipes

import (
	"io"
	"testing"
	"time"
)

func TestAllowanceFollowsTheProgramsSpeed(t *testing.T) {
	var a allowance
	now, consumed := time.Unix(0, 0), int64(0)
	// The speeds come one after another, as in input whose records differ in cost.
	for _, bytesPerSecond := range []int64{100, 1 << 30, 1 << 20, 10_000} {
		for range 40 {
			a.adjust(consumed, now)
			consumed, now = consumed+int64(a.bytes), now.Add(time.Duration(int64(a.bytes)*int64(time.Second)/bytesPerSecond))
		}
		ahead := time.Duration(int64(a.bytes) * int64(time.Second) / bytesPerSecond)
		if ahead > slowRead || ahead < quickRead && a.bytes < largePipe {
			t.Errorf("at %d bytes a second, %d are allowed, which last %v", bytesPerSecond, a.bytes, ahead)
		}
	}
}

func TestAwaitRoomEndsWithTheProgram(t *testing.T) {
	tr := newTrial(t, "true", "")
	tr.Feed = func(w io.Writer) error {
		for range 100 {
			if _, err := w.Write(make([]byte, min(w.(Lookahead).AwaitRoom(), 10))); err != nil {
				return err
			}
		}
		return nil
	}
	tr.succeed(t, "")
}
