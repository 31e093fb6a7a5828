package codec

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

func wantDamage(t *testing.T, c Codec, packed []byte) DamageError {
	t.Helper()
	got, err := readAll(c, bytes.NewReader(packed))
	damage, ok := errors.AsType[*DamageError](err)
	if !ok {
		t.Fatalf("%d bytes of %s gave %d bytes and %v", len(packed), c, len(got), err)
	}
	return *damage
}

// wantCutsNoticed cuts everywhere near the ends and in steps between them.
func wantCutsNoticed(t *testing.T, c Codec, packed []byte, step int, valid ...int) {
	t.Helper()
	for at := range packed {
		if slices.Contains(valid, at) || at > 40 && at < len(packed)-40 && at%step != 0 {
			continue
		}
		if damage := wantDamage(t, c, packed[:at]); !errors.Is(damage.Err, io.ErrUnexpectedEOF) || damage.Offset != int64(at) {
			t.Fatalf("cut at %d of %d: %v", at, len(packed), damage)
		}
	}
}

func TestEveryCut(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		first, empty := compress(t, c, sampleText(700)), compress(t, c, nil)
		wantCutsNoticed(t, c, slices.Concat(first, empty, first), 1, len(first), len(first)+len(empty))
	})
}

func TestCutsInLargeFiles(t *testing.T) {
	for _, c := range []Codec{Gzip, Deflate, Zstd} {
		wantCutsNoticed(t, c, compress(t, c, sampleText(600_000)), 2999)
	}
	wantCutsNoticed(t, BZip2, python(t, sampleText(210_000), "bz2.compress(data, 1)"), 2999)
}

func TestBlockOfSeveralChunks(t *testing.T) {
	for _, c := range []Codec{Snappy, LZ4} {
		packed := slices.Concat([]byte{0, 0, 0, 6}, compress(t, c, []byte("abc"))[4:], compress(t, c, []byte("def"))[4:])
		wantDecoded(t, c, packed, []byte("abcdef"))
		wantCutsNoticed(t, c, packed, 1)
		packed[3] = 5
		wantDamage(t, c, packed)
	}
}

func TestChunkFromLargerBuffer(t *testing.T) {
	plain := sampleText(3 << 20)
	packed, err := appendFramed(nil, plain, len(plain), lz4.CompressBlockBound, func(room, plain []byte) (int, error) {
		return lz4.CompressBlock(plain, room, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	wantDecoded(t, LZ4, packed, plain)
}

func nativeFile(t testing.TB, c Codec, plain []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser = lz4.NewWriter(&packed)
	if c == Snappy {
		w = s2.NewWriter(&packed, s2.WriterSnappyCompat(), s2.WriterConcurrency(1))
	}
	_, err := w.Write(plain)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestNativeFraming(t *testing.T) {
	plain := sampleText(700)
	for c, validCut := range map[Codec]int{LZ4: -1, Snappy: 10} {
		packed := nativeFile(t, c, plain)
		wantDecoded(t, c, slices.Concat(packed, packed), slices.Concat(plain, plain))
		wantCutsNoticed(t, c, slices.Concat(packed, packed), 1, len(packed), validCut, len(packed)+validCut)
		wantDamage(t, c, append(packed, "garbage\n"...))
	}
}

func TestOtherData(t *testing.T) {
	eachCodec(t, func(t *testing.T, c Codec) {
		packed := compress(t, c, sampleText(700))
		for _, other := range [][]byte{{'\n'}, []byte("BZh9"), []byte("plain text, of some length\n"), noise(3 << 20)} {
			wantDamage(t, c, other)
			if damage := wantDamage(t, c, slices.Concat(packed, other)); damage.Offset < int64(len(packed)-11) {
				t.Errorf("garbage at %d: %v", len(packed), damage)
			}
		}
	})
}

func TestGzipZeroPadding(t *testing.T) {
	padded := append(compress(t, Gzip, []byte("text")), make([]byte, 2*inputBytes)...)
	wantDecoded(t, Gzip, padded, []byte("text"))
	if damage := wantDamage(t, Gzip, append(padded, "more than a header"...)); damage.Offset != int64(len(padded)) {
		t.Error(damage)
	}
	wantDamage(t, Gzip, make([]byte, 512))
}

func TestFlippedBits(t *testing.T) {
	plain := sampleText(300)
	for _, c := range []Codec{Gzip, Deflate, BZip2, Zstd} { // the codecs with checksums
		packed := bytes.Repeat(compress(t, c, plain), 2)
		for bit := range 8 * len(packed) {
			damaged := slices.Clone(packed)
			damaged[bit/8] ^= 1 << (bit % 8)
			if got, err := c.Decode(nil, damaged, 1<<20); err == nil && !bytes.Equal(got, bytes.Repeat(plain, 2)) {
				t.Fatalf("%s: bit %d changed the data unnoticed", c, bit)
			}
		}
	}
}

func TestBZip2MissingBlock(t *testing.T) {
	// One stream's block is followed by the end of another.
	whole, empty := compress(t, BZip2, []byte("text")), compress(t, BZip2, nil)
	end := 8*len(whole) - magicBits - sumBits
	for bitsAt(whole, end, magicBits) != endMagic {
		end--
	}
	var spliced bitString
	spliced.addRange(empty, 0, headerBits)
	spliced.addRange(whole, end, end+magicBits+sumBits)
	if damage := wantDamage(t, BZip2, spliced.data); !strings.Contains(damage.Error(), "checksum") {
		t.Error(damage)
	}
}

// randomizedFile is what Hadoop 3.4.2 made of repetitive lines.
func randomizedFile(t testing.TB) []byte {
	packed, err := os.ReadFile("testdata/randomized.bz2")
	if err != nil || bitsAt(packed, headerBits+magicBits+sumBits, 1) != 1 {
		t.Fatalf("no randomized block: %v", err)
	}
	return packed
}

func TestBZip2RandomizedBlock(t *testing.T) {
	packed := randomizedFile(t)
	plain := strings.Repeat("again and again\t"+strings.Repeat("z", 300)+"\n", 9000)
	wantDecoded(t, BZip2, slices.Concat(packed, compress(t, BZip2, []byte("text")), packed), []byte(plain+"text"+plain))
	wantCutsNoticed(t, BZip2, packed, 97)
	for at := len(packed) / 2; at < len(packed)-20; at += 61 {
		damaged := slices.Clone(packed)
		damaged[at] ^= 0x10
		wantDamage(t, BZip2, damaged)
	}

	plainBlock := compress(t, BZip2, sampleText(700))
	plainBlock[(headerBits+magicBits+sumBits)/8] |= 0x80
	wantDamage(t, BZip2, plainBlock)
}

func TestLengthsAllocateLittle(t *testing.T) {
	withMemory(t, 16<<20)
	for _, test := range []struct {
		codec        Codec
		packed, want string
	}{
		{Snappy, "\x7f\xff\xff\xff\x7f\xff\xff\xffab", "a chunk cannot have"},
		{Snappy, "\x7f\xff\xff\xff\x00\x00\x00\x06\xff\xff\xff\xff\x03\x00", "larger than"},
		{LZ4, "\x7f\xff\xff\xff\x00\x00\x00\x02\xff\xff", "damaged"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		damage := wantDamage(t, test.codec, []byte(test.packed))
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 4<<20 || !strings.Contains(damage.Error(), test.want) {
			t.Errorf("%q: %v, after allocating %d bytes", test.packed, damage, spent)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(uint8(XZ.index()), python(f, sampleText(200), "lzma.compress(data)"))
	f.Add(uint8(LZOP.index()), lzopFile(f))
	f.Add(uint8(Zstd.index()), longZstd(f, sampleText(200), 1<<20))
	for i, s := range writable {
		f.Add(uint8(i), compress(f, s.codec, sampleText(200)))
	}
	for _, c := range []Codec{Snappy, LZ4} {
		f.Add(uint8(c.index()), nativeFile(f, c, sampleText(200)))
	}
	f.Add(uint8(BZip2.index()), randomizedFile(f))
	withTotalMemory(f, 64<<20)
	f.Fuzz(func(t *testing.T, index uint8, packed []byte) {
		c := specs[int(index)%len(specs)].codec
		_, err := c.Decode(nil, packed, 1<<20)
		if damage, ok := errors.AsType[*DamageError](err); ok {
			if damage.Offset < 0 || damage.Offset > int64(len(packed)) {
				t.Fatalf("%d bytes: %v", len(packed), err)
			}
		} else if err != nil && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("an error without an offset: %v", err)
		}
	})
}
