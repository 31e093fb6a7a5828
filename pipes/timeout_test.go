package pipes

import (
	"errors"
	"io"
	"testing"
	"time"
)

const shortTimeout = 500 * time.Millisecond

func TestIdleProgramsTimeOut(t *testing.T) {
	for command, input := range map[string]string{
		"sh -c 'while :; do :; done &'":   "",
		"sleep 600":                       manyLines,
		"sh -c 'cat; exec sleep 600 >&-'": "x\n",
		"sh -c 'while sleep 0.02; do echo not progress >&2; done'": "",
	} {
		t.Run(command, func(t *testing.T) {
			tr := newTrial(t, command, input)
			tr.Timeout = 100 * time.Millisecond
			_, err := tr.run(t)
			if _, ok := errors.AsType[*TimeoutError](err); !ok {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestProgressResetsTheTimeout(t *testing.T) {
	for _, step := range []string{"read line", "echo", "echo reporter:status:busy >&2"} {
		t.Run(step, func(t *testing.T) {
			tr := newTrial(t, "sh -c 'for i in 1 2 3 4 5 6 7 8; do sleep 0.1; "+step+"; done'", manyLines)
			tr.Timeout = shortTimeout
			_, err := tr.run(t)
			check(t, err)
		})
	}
}

func TestWaitingForGostreamIsNotIdleness(t *testing.T) {
	const wait = shortTimeout * 3 / 2
	t.Run("Feed", func(t *testing.T) {
		tr := newTrial(t, "cat", "x\n")
		feed := tr.Feed
		tr.Timeout, tr.Feed = shortTimeout, func(w io.Writer) error { time.Sleep(wait); return feed(w) }
		tr.succeed(t, "x\n")
	})
	t.Run("Drain", func(t *testing.T) {
		tr := newTrial(t, "cat", manyLines)
		drain := tr.Drain
		tr.Timeout, tr.Drain = shortTimeout, func(r io.Reader) error { time.Sleep(wait); return drain(r) }
		tr.succeed(t, manyLines)
	})
	t.Run("Stderr", func(t *testing.T) {
		tr := newTrial(t, "sh -c 'cat >&2'", manyLines)
		pause := wait
		tr.Timeout, tr.Stderr = shortTimeout, func([]byte) { time.Sleep(pause); pause = 0 }
		tr.succeed(t, "")
	})
}
