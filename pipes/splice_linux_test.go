package pipes

import (
	"bytes"
	"io"
	"math/rand"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"gostream/internal/pages"
)

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.New(rand.NewSource(1)).Read(b)
	return b
}

func TestSplicedInputArrivesWhole(t *testing.T) {
	input, sizes := randomBytes(9<<20), rand.New(rand.NewSource(2))
	for _, command := range []string{"cat", "dd bs=1000"} {
		tr := newTrial(t, command, "")
		tr.Splice, tr.Feed = true, func(stdin io.Writer) error {
			for rest := input; len(rest) > 0; {
				n, err := stdin.Write(rest[:min(len(rest), 1+sizes.Intn(1<<sizes.Intn(23)))])
				if rest = rest[n:]; err != nil {
					return err
				}
			}
			return nil
		}
		if _, err := tr.Run(t.Context()); err != nil || !bytes.Equal(tr.stdout.Bytes(), input) {
			t.Errorf("%s: got %d other bytes, and %v", command, tr.stdout.Len(), err)
		}
	}
}

// A program such as pv passes the pages on without copying them, and whoever is behind it may read them much later.
func TestLentBytesNeverChange(t *testing.T) {
	const piece = 64 << 10 // what a new pipe holds
	input := randomBytes(2*pages.Huge + piece)
	newPipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		check(t, err)
		t.Cleanup(func() { r.Close(); w.Close() })
		return r, w
	}
	var s splicer
	var later []io.Reader
	from, to := newPipe()
	for rest := input; len(rest) > 0; {
		n, err := s.write(int(to.Fd()), rest[:piece])
		check(t, err)
		r, w := newPipe()
		_, err = unix.Splice(int(from.Fd()), nil, int(w.Fd()), nil, n, 0)
		check(t, err)
		rest, later = rest[n:], append(later, io.LimitReader(r, int64(n)))
	}
	lent := !s.disabled
	s.disable()
	got, err := io.ReadAll(io.MultiReader(later...))
	if err != nil || !bytes.Equal(got, input) {
		t.Errorf("got %d other bytes, and %v", len(got), err)
	} else if !lent {
		t.Skip("the bytes were copied, for want of huge pages or vmsplice")
	}
}

func TestSplicerCopiesWhereItCannotLend(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/no pipe")
	check(t, err)
	defer file.Close()
	var s splicer
	input := randomBytes(2 * minSplice)
	n, err := s.write(int(file.Fd()), input)
	check(t, err)
	if got, _ := os.ReadFile(file.Name()); n != len(input) || !bytes.Equal(got, input) || s.page != nil {
		t.Errorf("wrote %d of %d bytes, and holds %d", n, len(input), len(s.page))
	}
}
