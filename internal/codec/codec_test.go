package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// writable are the codecs that can make their own test data.
var writable = slices.DeleteFunc(slices.Clone(specs[:]), func(s spec) bool { return s.encode == nil })

func eachCodec(t *testing.T, test func(*testing.T, Codec)) {
	for _, s := range writable {
		t.Run(string(s.codec), func(t *testing.T) { test(t, s.codec) })
	}
}

func sampleText(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "station-%d\t%d\n", random.IntN(300), random.IntN(1000))
	}
	return text[:size]
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func compress(t testing.TB, c Codec, plain []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := c.NewWriter(&packed)
	for part := range slices.Chunk(plain, 70_001) {
		if _, err := w.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func readAll(c Codec, packed io.Reader) ([]byte, error) {
	r, err := c.NewReader(packed)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func wantDecoded(t *testing.T, c Codec, packed, want []byte) {
	t.Helper()
	if got, err := readAll(c, bytes.NewReader(packed)); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes and %v, want %d bytes", len(got), err, len(want))
	}
}

func filter(t testing.TB, input []byte, command ...string) []byte {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	return output
}

func python(t testing.TB, input []byte, expression string) []byte {
	t.Helper()
	return filter(t, input, "python3", "-c",
		"import bz2, gzip, lzma, sys, zlib; data = sys.stdin.buffer.read(); sys.stdout.buffer.write("+expression+")")
}

func withMemory(t *testing.T, bytes int64) {
	SetMemory(bytes)
	t.Cleanup(func() { SetMemory(defaultMemory) })
}

func TestNames(t *testing.T) {
	for name, want := range map[string]Codec{"a.gz": Gzip, "d/A.BZ2": BZip2, "x.tar.zst": Zstd, "a.gz/b": "", "a.tgz": "", "gz": ""} {
		if got := ByFileName(name); got != want {
			t.Errorf("ByFileName(%q) = %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]string{"a.csv.BGZ": "gzip a.csv", "a.TGZ": "gzip a.tar", "a.tbz2": "bzip2 a.tar", "A.XZ": "xz A", "a.gz.1": " a.gz.1"} {
		if c, inner := Unpacked(name); string(c)+" "+inner != want {
			t.Errorf("Unpacked(%q) = %q, %q", name, c, inner)
		}
	}
	for class, want := range map[string]Codec{
		classPackage + "DeflateCodec": Deflate, classPackage + "DefaultCodec": Deflate, classPackage + "Lz4Codec": LZ4,
		classPackage + "LzoCodec": "", "GzipCodec": "", classPackage: "",
	} {
		if got, ok := ByClass(class); got != want || ok != (want != "") {
			t.Errorf("ByClass(%q) = %q, %v", class, got, ok)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		block := specs[c.index()].blockBytes
		for _, plain := range [][]byte{nil, {7}, make([]byte, block), noise(300_000), sampleText(block), sampleText(4*block + 1)} {
			wantDecoded(t, c, compress(t, c, plain), plain)
			packed, err := c.Encode([]byte("kept"), plain)
			if err != nil {
				t.Fatal(err)
			}
			got, err := c.Decode(packed[:4:4], packed[4:], len(plain))
			if err != nil || string(got) != "kept"+string(plain) {
				t.Fatalf("Decode gave %d bytes and %v for %d", len(got), err, len(plain))
			}
			if _, err := c.Decode(nil, packed[4:], len(plain)-1); !errors.Is(err, ErrTooLarge) {
				t.Fatalf("one byte over the limit: %v", err)
			}
		}
	})
}

func TestJoinedFilesWithEmptyOnes(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		empty := compress(t, c, nil)
		joined := slices.Concat(empty, compress(t, c, []byte("one\n")), empty, empty, compress(t, c, []byte("two\n")), empty)
		if got, err := readAll(c, iotest.OneByteReader(bytes.NewReader(joined))); err != nil || string(got) != "one\ntwo\n" {
			t.Fatalf("read %q, %v", got, err)
		}
	})
}

// Python's zlib.decompress stops after one stream or member.
func TestPythonAgrees(t *testing.T) {
	plain := sampleText(1_300_000)
	for c, calls := range map[Codec][2]string{
		Gzip:    {"zlib.decompress(data, 31)", "gzip.compress(data, 1)"},
		Deflate: {"zlib.decompress(data)", "zlib.compress(data)"},
		BZip2:   {"bz2.decompress(data)", "bz2.compress(data, 1) + bz2.compress(b'')"},
	} {
		if got := python(t, compress(t, c, plain), calls[0]); !bytes.Equal(got, plain) {
			t.Errorf("%s: Python read %d of %d bytes", c, len(got), len(plain))
		}
		wantDecoded(t, c, python(t, plain, calls[1]), plain)
	}
}

func TestChunksFitHadoopsBuffer(t *testing.T) {
	for c, most := range map[Codec]uint64{Snappy: 218422, LZ4: 261100} {
		for packed := compress(t, c, noise(1<<20)); len(packed) > 0; {
			plain, chunk := bitsAt(packed, 0, 32), bitsAt(packed, 32, 32)
			if plain > most || chunk > 262144 {
				t.Fatalf("%s: a chunk of %d bytes holds %d", c, chunk, plain)
			}
			packed = packed[8+chunk:]
		}
	}
}

func TestBZip2LongRuns(t *testing.T) {
	plain := bytes.Repeat([]byte("a"), 3*aheadBytes)
	packed := python(t, plain, "bz2.compress(data)")
	// An abandoned reader must leave nothing behind for the next one.
	if _, err := BZip2.Decode(nil, packed, 10); !errors.Is(err, ErrTooLarge) {
		t.Fatal(err)
	}
	wantDecoded(t, BZip2, slices.Concat(packed, packed), slices.Concat(plain, plain))
}

// A block starts with a map of the byte values in it, which can spell anything.
func TestBZip2MagicInsideBlock(t *testing.T) {
	for _, magic := range []uint64{blockMagic, endMagic} {
		var alphabet []byte
		for bit := range magicBits {
			if magic>>(magicBits-1-bit)&1 == 1 {
				alphabet = append(alphabet, byte(32+bit))
			}
		}
		plain := bytes.Repeat(alphabet, 12_000)
		packed := python(t, plain, "bz2.compress(data, 1)")
		if bitsAt(packed, 153, magicBits) != magic {
			t.Fatal("the sample lacks its false magic number")
		}
		wantDecoded(t, BZip2, packed, plain)
	}
}

func TestMemoryChangesNoBytes(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		plain := sampleText(2*specs[c.index()].blockBytes + 5)
		parallel := compress(t, c, plain)
		withMemory(t, 1)
		if !bytes.Equal(compress(t, c, plain), parallel) {
			t.Error("serial output differs")
		}
		wantDecoded(t, c, parallel, plain)
	})
}

type idleBlock struct{}

func (idleBlock) Work() {}

func fillPipeline() *Pipeline[idleBlock] {
	p := &Pipeline[idleBlock]{BlockMemory: 100}
	for p.Room() {
		p.Start(idleBlock{})
	}
	return p
}

func TestPipelinesShareMemory(t *testing.T) {
	withMemory(t, 150)
	first, second := fillPipeline(), fillPipeline()
	if first.Len() != 2 || second.Len() != 1 {
		t.Fatalf("the pipelines hold %d and %d blocks, want 2 and 1", first.Len(), second.Len())
	}
	first.Stop()
	second.Stop()
	if dropped := fillPipeline(); dropped.Len() != 2 {
		t.Fatal("Stop kept the memory")
	}
	for tries := 0; memoryLeased.Load() != 0; tries++ {
		if tries == 1000 {
			t.Fatal("a dropped pipeline kept its memory")
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestForeignErrorsPassThrough(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		cause := errors.New("disk failed")
		packed := compress(t, c, sampleText(5000))
		for _, at := range []int{0, 2, len(packed) / 2, len(packed)} {
			_, err := readAll(c, io.MultiReader(bytes.NewReader(packed[:at]), iotest.ErrReader(cause)))
			if !errors.Is(err, cause) || strings.Contains(err.Error(), "offset") {
				t.Errorf("after %d bytes: %v", at, err)
			}
		}
		w := c.NewWriter(failingWriter{cause})
		_, _ = w.Write(sampleText(2*specs[c.index()].blockBytes + 1))
		if err := w.Close(); !errors.Is(err, cause) {
			t.Errorf("Close: %v", err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []int{25 << 10, 20 << 20} {
		for _, s := range writable {
			b.Run(fmt.Sprint(s.codec, "/", size), func(b *testing.B) {
				packed, plain := compress(b, s.codec, sampleText(size)), make([]byte, size+1)
				b.SetBytes(int64(size))
				for b.Loop() {
					if _, err := s.codec.Decode(plain[:0], packed, size); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	plain := sampleText(20 << 20)
	for _, s := range writable {
		b.Run(string(s.codec), func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				compress(b, s.codec, plain)
			}
		})
	}
}
