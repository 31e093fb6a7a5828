package seqfile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"gostream/internal/codec"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const testLimit = 1 << 20

var texts = writable.Schema{Key: writable.Text, Value: writable.Text}

type form struct {
	codec codec.Codec
	how   Compression
}

func forms() []form {
	all := []form{{"", None}}
	for _, c := range []codec.Codec{codec.Gzip, codec.Deflate, codec.BZip2, codec.Snappy, codec.LZ4, codec.Zstd} {
		all = append(all, form{c, Record}, form{c, Block})
	}
	return all
}

type fataler interface{ Fatal(...any) }

// write stores lines of the form "key\tvalue".
func (f form) write(t fataler, lines []string, blockSize int) []byte {
	var file bytes.Buffer
	var batch record.Batch
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "\t")
		batch.Append([]byte(key), []byte(value))
	}
	w := NewWriter(&file, texts, f.codec, f.how, blockSize)
	if err := errors.Join(w.Write(&batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func opener(file []byte) Opener {
	return func(offset int64) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file[offset:])), nil }
}

func readSplit(file []byte, start, end int) (lines []string, err error) {
	r, err := Open(opener(file), int64(len(file)), int64(start), int64(end), testLimit)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	err = r.Records(func(b *record.Batch) error {
		for i := range b.Spans {
			key, keyErr := r.Schema().Key.AppendText(nil, b.Key(i))
			line, valueErr := r.Schema().Value.AppendText(append(key, '\t'), b.Value(i))
			if err := errors.Join(keyErr, valueErr); err != nil {
				return err
			}
			lines = append(lines, string(line))
		}
		return nil
	})
	return lines, err
}

func readSplits(file []byte, splitSize int) (all []string, err error) {
	for start := 0; err == nil && (start == 0 || start < len(file)); start += splitSize {
		var lines []string
		lines, err = readSplit(file, start, start+splitSize)
		all = append(all, lines...)
	}
	return all, err
}

func read(file []byte) ([]string, error) { return readSplit(file, 0, len(file)) }

func numbered(count int, value string) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("%05d\t%s", i+1, value))
	}
	return lines
}

// hadoopFiles returns the files that Hadoop wrote for a conformance case, and its sorted result.
func hadoopFiles(t testing.TB, name string) (files map[string][]byte, want string) {
	archive, err := txtar.ParseFile("../../../testscripts/conformance/formats/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	files = map[string][]byte{}
	for _, f := range archive.Files {
		if f.Name == "want" {
			want = string(f.Data)
		} else if path.Dir(f.Name) == "b64" {
			if files[path.Base(f.Name)], err = base64.StdEncoding.DecodeString(string(f.Data)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return files, want
}

var hadoopCases = []string{"sequence-input-codecs", "sequence-input-layouts", "sequence-input-writables"}

func TestHadoopsFiles(t *testing.T) {
	for _, name := range hadoopCases {
		files, want := hadoopFiles(t, name)
		var got []string
		for base, file := range files {
			lines, err := readSplits(file, 7)
			if err != nil {
				t.Fatalf("%s: %v", base, err)
			}
			for _, line := range lines {
				if name == "sequence-input-writables" {
					line = base + ":" + line
				}
				got = append(got, line+"\n")
			}
		}
		if slices.Sort(got); strings.Join(got, "") != want {
			t.Errorf("%s: read %q, want %q", name, got, want)
		}
	}
}

func TestSyncMarksAreWhereHadoopPutsThem(t *testing.T) {
	file := form{}.write(t, numbered(20000, "payload"), 0)
	if len(file) != 440158 {
		t.Errorf("the file has %d bytes", len(file))
	}
	for i, want := range []int{4651, 4655, 4655, 4655, 1384} {
		if lines, err := readSplit(file, i*syncInterval, (i+1)*syncInterval); len(lines) != want || err != nil {
			t.Errorf("split %d has %d records and %v, want %d", i, len(lines), err, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for _, f := range forms() {
		for _, want := range [][]string{nil, {"\t"}, append(numbered(300, "v"), "large\t"+strings.Repeat("0123456789", 30_000), "z\t")} {
			if got, err := read(f.write(t, want, 500)); err != nil || !slices.Equal(got, want) {
				t.Errorf("%v: read %d of %d records, %v", f, len(got), len(want), err)
			}
		}
	}
}

func TestCountsAndNulls(t *testing.T) {
	var batch record.Batch
	batch.Append([]byte("a"), nil)
	batch.Repeat(3)
	batch.Append([]byte("b"), nil)
	for _, f := range forms() {
		var file bytes.Buffer
		w := NewWriter(&file, writable.Schema{Key: writable.Bytes, Value: writable.Null}, f.codec, f.how, 0)
		if err := errors.Join(w.Write(&batch), w.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := read(file.Bytes()); err != nil || strings.Join(got, ",") != strings.Repeat("61\t(null),", 3)+"62\t(null)" {
			t.Errorf("%v: read %q, %v", f, got, err)
		}
	}
}

func TestAnySplitSizeYieldsEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom([]form{{"", None}, {codec.Snappy, Record}, {codec.Deflate, Block}, {codec.LZ4, Block}}).Draw(t, "form")
		var want []string
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 3, 200, 60_000, 140_000}), 0, 12).Draw(t, "sizes") {
			// The keys stay plain, and look like the start of a sync mark.
			want = append(want, strings.Repeat("\xff", size)+"\t"+fmt.Sprint(i))
		}
		file := f.write(t, want, rapid.IntRange(1, 200_000).Draw(t, "block size"))
		splitSize := rapid.IntRange(len(file)/200+1, len(file)+1).Draw(t, "split size")
		if got, err := readSplits(file, splitSize); err != nil || !slices.Equal(got, want) {
			t.Fatalf("read %d of %d records, %v", len(got), len(want), err)
		}
	})
}

func TestMarksAtEveryBorder(t *testing.T) {
	want := []string{strings.Repeat("k", 2*inputBytes) + "\t", "after\tthe mark"}
	file := form{}.write(t, want, 0)
	mark := bytes.Index(file, []byte(syncEscape))
	// The mark straddles the end of the split, or of the buffer that seeks it.
	for _, near := range []int{mark, mark - inputBytes} {
		for border := near - 2; border < near+markBytes+2; border++ {
			first, firstErr := readSplit(file, 0, border)
			second, secondErr := readSplit(file, border, len(file))
			if err := errors.Join(firstErr, secondErr); err != nil || !slices.Equal(append(first, second...), want) {
				t.Fatalf("border %d: %d and %d records, %v", border, len(first), len(second), err)
			}
		}
	}
}

func TestEveryCut(t *testing.T) {
	lines := numbered(4, "value")
	for _, f := range forms() {
		// A cut is valid where a shorter file would end. Each block holds two records.
		valid := map[int]bool{}
		for n := range lines {
			valid[len(f.write(t, lines[:n], 20))] = f.how != Block || n%2 == 0
		}
		file := f.write(t, lines, 20)
		for at := range file {
			for _, splitSize := range []int{len(file), 50} {
				_, err := readSplits(file[:at], splitSize)
				if (err == nil) != valid[at] || err != nil && !strings.Contains(err.Error(), "offset") {
					t.Fatalf("%v cut at %d of %d: %v", f, at, len(file), err)
				}
			}
		}
	}
}

func TestDamagedMarkFailsSomeSplit(t *testing.T) {
	for _, f := range []form{{"", None}, {codec.Snappy, Block}} {
		file := f.write(t, numbered(3, strings.Repeat("v", syncInterval)), 1)
		mark := bytes.LastIndex(file, append([]byte(syncEscape), file[len(f.write(t, nil, 1))-16:][:16]...))
		for i := range markBytes {
			damaged := slices.Clone(file)
			damaged[mark+i] ^= 0x80
			if got, err := readSplits(damaged, mark); err == nil {
				t.Errorf("%v: byte %d of the mark: read %d records", f, i, len(got))
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	plain, block := form{}.write(t, nil, 0), form{codec.Gzip, Block}.write(t, numbered(2, "v"), 0)
	withRecord := func(size, keySize uint32, body string) []byte {
		return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(slices.Clone(plain), size), keySize), body...)
	}
	withCount := func(count byte) []byte {
		file := slices.Clone(block)
		file[len(form{codec.Gzip, Block}.write(t, nil, 0))+markBytes] = count
		return file
	}
	for _, test := range []struct {
		file []byte
		want string
	}{
		{nil, "not a SequenceFile"},
		{[]byte("SEQUENCE,ID\n"), "not a SequenceFile"},
		{[]byte("SEQ\x04"), "version 4"},
		{bytes.Replace(block, []byte("Gzip"), []byte("Lzop"), 1), "unsupported codec"},
		{withRecord(1<<31-1, 1, "ab"), "2147483647 more bytes should follow"},
		{withRecord(1<<31, 1, "ab"), "is not a size"},
		{withRecord(2, 3, "ab"), "offset 78: a key is larger"},
		{withRecord(3, 2, "\x05a\x00"), "offset 78: 2 bytes do not make one Text"},
		{withCount(1), "sizes do not match"},
		{withCount(3), "sizes do not match"},
	} {
		if _, err := read(test.file); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestLimit(t *testing.T) {
	for _, f := range []form{{"", None}, {codec.Zstd, Record}, {codec.Zstd, Block}} {
		for _, size := range []int{testLimit, testLimit + 1, testLimit + 2*blockSlack} {
			_, err := read(f.write(t, []string{"\t" + strings.Repeat("v", size)}, 0))
			if _, tooLong := errors.AsType[*record.TooLongError](err); tooLong != (size > testLimit) || !tooLong && err != nil {
				t.Errorf("%v, %d bytes: %v", f, size, err)
			}
		}
	}
}

func TestForeignErrorsPassThrough(t *testing.T) {
	cause := errors.New("no room")
	for _, f := range []form{{"", None}, {codec.LZ4, Record}, {codec.LZ4, Block}} {
		file := f.write(t, numbered(10_000, "v"), 0)
		r, err := Open(opener(file), int64(len(file)), 0, int64(len(file)), testLimit)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(r.Records(func(*record.Batch) error { return cause }), r.Close()); !errors.Is(err, cause) {
			t.Errorf("%v: reading gave %v", f, err)
		}
		closed, w := io.Pipe()
		closed.CloseWithError(cause)
		if err := NewWriter(w, texts, f.codec, f.how, 0).Close(); !errors.Is(err, cause) {
			t.Errorf("%v: writing gave %v", f, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range hadoopCases {
		files, _ := hadoopFiles(f, name)
		for _, file := range files {
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		want, err := read(file)
		// A record may hold a copy of the mark, and then no reader can split the file.
		if got, splitErr := readSplits(file, 64); err != nil && splitErr == nil || splitErr == nil && len(got) < len(want) {
			t.Fatalf("whole: %d records, %v; split: %d records, %v", len(want), err, len(got), splitErr)
		}
	})
}
