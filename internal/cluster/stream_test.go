package cluster

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzStream(f *testing.F) {
	f.Add([]byte("Welcome\ngostream"), []byte("a\x00\n\n"))
	f.Fuzz(func(t *testing.T, noise, stderr []byte) {
		_ = receive(bufio.NewReader(bytes.NewReader(noise)), func() {}, func(event) error { return nil })
		if bytes.Contains(noise, []byte(greeting)) {
			return
		}
		stream := bytes.NewBuffer(slices.Concat(noise, []byte(greeting)))
		out := newQueue[event]()
		out.put(event{ID: 1, Stderr: stderr})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		check(t, transmit(ctx, stream, out, time.Hour))

		r := bufio.NewReader(stream)
		check(t, SkipBanner(r, greeting))
		var got []event
		err := receive(r, func() {}, func(e event) error {
			got = append(got, e)
			return nil
		})
		if err != io.EOF || len(got) != 1 || !bytes.Equal(got[0].Stderr, stderr) { //nolint:errorlint // exactly that
			t.Errorf("got %v, then %v", got, err)
		}
	})
}

func TestFailedCommandsLastLineNeedsNoNewline(t *testing.T) {
	_, err := Output(t.Context(), exec.Command("sh", "-c", `printf 'warning\nthe cause' >&2; exit 1`), time.Minute)
	if want := "sh: warning; the cause"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzTail(f *testing.F) {
	f.Add(strings.Repeat("srun: error\n", 20), "more")
	f.Fuzz(func(t *testing.T, text, word string) {
		var whole, pieces Tail
		_, _ = whole.Write([]byte(text + word))
		_, _ = pieces.Write([]byte(text))
		_, _ = pieces.Write([]byte(word))
		if whole.String() != pieces.String() || len(whole.String()) > tailLines*(longestLine+2) {
			t.Errorf("tails %q and %q", &whole, &pieces)
		}
	})
}
