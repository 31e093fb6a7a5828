package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(r io.Reader, limit int) (string, error) {
	var all strings.Builder
	err := ReadLines(r, limit, func(lines []byte) error {
		if !bytes.HasSuffix(lines, []byte("\n")) {
			return errors.New("a block ends within a line")
		}
		all.Write(lines)
		return nil
	})
	return all.String(), err
}

func FuzzReadLines(f *testing.F) {
	for _, seed := range []string{"", "a", "one\r\ntwo\rthree\n\r\nfour\r\r\nfive\r", "\r\n\n\r"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if want != "" && !strings.HasSuffix(want, "\n") {
			want += "\n"
		}
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if got, err := readAll(wrap(strings.NewReader(text)), MaxBytes); got != want || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func TestLongLines(t *testing.T) {
	line := strings.Repeat("x", 3<<20) + "\n"
	if got, err := readAll(strings.NewReader("a\n"+line+line+"b"), 4<<20); got != "a\n"+line+line+"b\n" || err != nil {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	_, err := readAll(strings.NewReader(line), 1<<20)
	if _, ok := errors.AsType[*TooLongError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestWrappedEOFIsAFailure(t *testing.T) {
	broken := errors.Join(errors.New("connection closed"), io.EOF)
	if _, err := readAll(iotest.ErrReader(broken), 10); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func FuzzCutLines(f *testing.F) {
	f.Add(strings.Repeat("a\tb\tc\n\t\nno separator\n\n\x89\x8a\t"+strings.Repeat("\x0b", 70)+"\n", 2), "\t", 1, 900)
	f.Add("a\tb\tc\n\n\tx\nplain\n", "\t", 1, 1)
	f.Add("a\tb\nc\t\n", "\t", 1, 3000)
	f.Add("a,b,c\n,,\nd,e\n", ",", 2, 40)
	f.Add("b::2::x\nc:::3\n", "::", 0, 1)
	f.Add("a\n\x0b\t\n", "", 1, 9)
	f.Add(strings.Repeat("k", 90)+"\t"+strings.Repeat("v", 200)+"\n", "\t", 1, 9)
	f.Fuzz(func(t *testing.T, text, separator string, fields, repeats int) {
		text = strings.Repeat(strings.TrimSuffix(text, "\n")+"\n", min(max(repeats, 1), 5000))
		fields = min(fields, 100)
		var want, got [][2]string
		for line := range strings.Lines(text) {
			line = line[:len(line)-1]
			n := max(fields, 1)
			if parts := strings.SplitN(line, separator, n+1); len(parts) > n && separator != "" {
				want = append(want, [2]string{strings.Join(parts[:n], separator), parts[n]})
			} else {
				want = append(want, [2]string{line, ""})
			}
		}
		err := Cutter{Separator: []byte(separator), Fields: fields}.CutLines([]byte(text), func(b *Batch) error {
			var lines string
			for i := range b.Spans {
				got = append(got, [2]string{string(b.Key(i)), string(b.Value(i))})
				if b.IsLines([]byte(separator)) {
					lines += string(b.Key(i)) + separator + string(b.Value(i)) + "\n"
				}
			}
			if lines != "" && lines != string(b.Data) {
				return errors.New("the batch is not the lines that it promises")
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestCounts(t *testing.T) {
	var b Batch
	for _, n := range []uint64{1, 5, 1} {
		b.Append([]byte("k"), nil)
		b.Repeat(n)
	}
	b.Append([]byte("k"), nil)
	if b.Records() != 8 || !slices.Equal(b.Counts, []uint64{1, 5, 1, 1}) {
		t.Errorf("%d records, with counts %v", b.Records(), b.Counts)
	}
}

func TestLastIndexByte(t *testing.T) {
	for size := range 1100 {
		for _, at := range []int{-1, 0, size / 2, size - 513, size - 512, size - 1} {
			b, want := make([]byte, size), -1
			if at >= 0 && at < size {
				b[at/2], b[at], want = '\n', '\n', at
			}
			if got := LastIndexByte(b, '\n'); got != want {
				t.Fatalf("in %d bytes got %d, want %d", size, got, want)
			}
		}
	}
}
