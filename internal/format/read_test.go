package format

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/codec"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/store"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const bom = "\xef\xbb\xbf"

var linesOnly = Pipe{IgnoreKey: true}

// A folder is the working directory of a test.
type folder struct {
	dir    string
	ctx    context.Context
	stores *store.Stores
}

func newFolder(t *testing.T) folder {
	dir := t.TempDir()
	t.Chdir(dir)
	return folder{dir, t.Context(), store.New(store.Config{WorkDir: dir})}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f folder) write(t rapid.TB, name, content string) {
	name = filepath.Join(f.dir, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	_ = os.Remove(name) // truncating makes some file systems wait for the disk
	must(t, os.WriteFile(name, []byte(content), 0o666))
}

func (f folder) plan(t rapid.TB, in Input, patterns ...string) []Split {
	t.Helper()
	files, err := in.List(f.ctx, f.stores, patterns)
	must(t, err)
	splits, err := in.Plan(f.ctx, f.stores, files)
	must(t, err)
	return splits
}

func (f folder) cutStream(t rapid.TB, in Input, name, content string) (splits []Split) {
	file := store.Info{Path: store.Local(filepath.Join(f.dir, name)), Mode: os.ModeNamedPipe}
	must(t, in.CutStream(f.ctx, file, strings.NewReader(content), f.dir, func(s Split) error {
		splits = append(splits, s)
		return nil
	}))
	return splits
}

func inInputOrder(splits []Split) []Split {
	return slices.SortedFunc(slices.Values(splits), func(a, b Split) int { return cmp.Compare(a.Order, b.Order) })
}

func (f folder) feed(in Input, split Split, p Pipe, meter *Meter) (string, error) {
	r, err := in.Open(f.ctx, f.stores, split, meter)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = r.Feed(&out, p)
	return out.String(), err
}

// tasks returns what each mapper reads, in input order, and the total of records.
// It checks that Feed agrees with Records and an Encoder, and that the meter ends full.
func (f folder) tasks(t rapid.TB, in Input, splits []Split, p Pipe) (fed []string, records int64) {
	t.Helper()
	for _, split := range inInputOrder(splits) {
		var byFeed, byRecords Meter
		text, err := f.feed(in, split, p, &byFeed)
		must(t, err)
		r, err := in.Open(f.ctx, f.stores, split, &byRecords)
		must(t, err)
		var encoded strings.Builder
		encoder := p.Encoder(&encoded, r.Schema())
		must(t, cmp.Or(r.Records(encoder.Write), encoder.Close()))
		if encoded.String() != text || byFeed.Records.Load() != byRecords.Records.Load() || byFeed.Bytes.Load() != split.Length() {
			t.Fatalf("%s: Feed gave %.99q (%d records, %d bytes), Records %.99q (%d)", split,
				text, byFeed.Records.Load(), byFeed.Bytes.Load(), encoded.String(), byRecords.Records.Load())
		}
		fed, records = append(fed, text), records+byFeed.Records.Load()
	}
	return fed, records
}

func (f folder) wantTasks(t *testing.T, in Input, p Pipe, patterns string, want ...string) {
	t.Helper()
	if got, _ := f.tasks(t, in, f.plan(t, in, strings.Fields(patterns)...), p); !slices.Equal(got, want) {
		t.Errorf("%s: got %.200q, want %.200q", patterns, got, want)
	}
}

func compress(t rapid.TB, c codec.Codec, content string) string {
	data, err := c.Encode(nil, []byte(content))
	must(t, err)
	return string(data)
}

// modelRecords returns each record as the mapper's line with its key.
func modelRecords(in Input, data string) (lines []string) {
	pattern := `(?s)(.*?)(?:\r\n|\r|\n|\z)`
	switch {
	case in.Kind == FixedLength:
		pattern = fmt.Sprintf(`(?s)(.{%d})`, in.RecordLength)
	case in.Kind == XML:
		pattern = `(?s)(` + in.XML.Begin + `.*?` + in.XML.End + `)`
	case in.Delimiter != nil:
		pattern = `(?s)(.*?)(?:` + string(in.Delimiter) + `|\z)`
	}
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatchIndex(data, -1) {
		text := data[m[2]:m[3]]
		key, value, _ := strings.Cut(text, "\t")
		switch {
		case m[0] == len(data):
		case in.Kind == XML:
			lines = append(lines, text+"\t\n")
		case in.Kind == KeyValue:
			lines = append(lines, key+"\t"+value+"\n")
		default:
			lines = append(lines, fmt.Sprintf("%d\t%s\n", m[0], text))
		}
	}
	return lines
}

func TestEachRecordOnceAtAnySplitSize(t *testing.T) {
	f := newFolder(t)
	for name, in := range map[string]Input{
		"text": {}, "keyvalue": {Kind: KeyValue}, "nline": {Kind: NLine}, "combine": {Kind: CombineText},
		"auto": {Kind: Auto}, "fixed": {Kind: FixedLength, RecordLength: 3},
		"xml":         {Kind: XML, XML: XMLMarks{Begin: "<a>", End: "</a>"}},
		"xml-slow":    {Kind: XML, XML: XMLMarks{Begin: "<a>", End: "</a>", Slow: true}},
		"xml-overlap": {Kind: XML, XML: XMLMarks{Begin: ";<a>", End: "</a>;"}},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			in := in
			words := rapid.SampledFrom([]string{"x", "yz", "\t", "\n", "\n", "\r\n", "\r", ";", ";;", "<a>", "</a>", ";<a>", "</a>;"})
			data := strings.Join(rapid.SliceOfN(words, rapid.IntRange(0, 40).Draw(t, "count"), 40).Draw(t, "words"), "") + in.XML.End
			in.BlockSize = rapid.Int64Range(1, 30).Draw(t, "size")
			in.MaxSplit, in.LinesPerMap = in.BlockSize, int(in.BlockSize%4)
			if in.Kind == FixedLength {
				data = data[:len(data)/3*3]
			} else if in.Kind != XML {
				in.Header = rapid.Bool().Draw(t, "header")
				in.Delimiter = rapid.SampledFrom([][]byte{nil, nil, []byte(";;"), []byte("<a>")}).Draw(t, "delimiter")
			}
			file, stored := "in", data
			if rapid.IntRange(0, 3).Draw(t, "compress") == 3 {
				file, stored = "in.gz", compress(t, codec.Gzip, data)
			}
			f.write(t, file, stored)
			splits := f.plan(t, in, file)
			if rapid.Bool().Draw(t, "stream") {
				splits = f.cutStream(t, in, file, stored)
			}
			f.tasks(t, in, splits, linesOnly)
			fed, records := f.tasks(t, in, splits, Pipe{})
			want := modelRecords(in, data)
			for i := 1; i < len(fed) && in.Header; i++ {
				var found bool
				if fed[i], found = strings.CutPrefix(fed[i], want[0]); !found {
					t.Fatalf("task %d starts %q, without the header", i, fed[i])
				}
			}
			if strings.Join(fed, "") != strings.Join(want, "") || records != int64(len(want)) {
				t.Fatalf("got %d records %q, want %q", records, fed, want)
			}
			checkLocate(t, f, in, splits, file)
		}))
	}
}

// places returns where each of a split's records is.
func (f folder) places(t rapid.TB, in Input, split Split) (places []string) {
	locator := in.Locator(f.stores)
	err := in.Blocks(f.ctx, f.stores, []Split{split}, Pipe{}, nil, func(b Block) error {
		for ; b.Records > 0; _, b = b.Cut(1) {
			place, err := locator.Locate(f.ctx, b)
			if err != nil {
				return err
			}
			places = append(places, place.String())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return places
}

// checkLocate expects the records of all splits to be numbered in turn, after any header.
func checkLocate(t *rapid.T, f folder, in Input, splits []Split, file string) {
	splits = inInputOrder(splits)
	next := 1
	for i, split := range splits {
		if i == 0 {
			next += headerRecords(in, split)
		}
		for _, got := range f.places(t, in, split) {
			if got != fmt.Sprint(file, " line ", next) && got != fmt.Sprint(file, " record ", next) {
				t.Fatalf("a record of %s is at %q; want number %d", split, got, next)
			}
			next++
		}
	}
}

func sequenceFile(t rapid.TB, how seqfile.Compression, records int) (file, lines string) {
	var stored, text strings.Builder
	out := Output{Kind: OutputSequenceFile, Codec: codec.Snappy, Compression: how, BlockSize: 5000}
	encoder, err := out.Encoder(&stored, writable.Schema{Key: writable.Int, Value: writable.Text}, nil)
	must(t, err)
	var b record.Batch
	for i := range records {
		value := fmt.Sprint("value \xff", i*7919)
		b.Append(binary.BigEndian.AppendUint32(nil, uint32(i)), []byte(value))
		fmt.Fprintf(&text, "%d\t%s\n", i, value)
	}
	must(t, cmp.Or(encoder.Write(&b), encoder.Close()))
	return stored.String(), text.String()
}

func TestSequenceFilesAtAnySplitSize(t *testing.T) {
	f := newFolder(t)
	for _, how := range []seqfile.Compression{seqfile.None, seqfile.Record, seqfile.Block} {
		stored, want := sequenceFile(t, how, 9000)
		f.write(t, "in.snappy", stored)
		rapid.Check(t, func(t *rapid.T) {
			in := Input{
				Kind:      rapid.SampledFrom([]InputKind{SequenceFile, SequenceFileAsText, Auto}).Draw(t, "kind"),
				BlockSize: rapid.Int64Range(10_000, 150_000).Draw(t, "size"),
			}
			splits := inInputOrder(f.plan(t, in, "in.snappy"))
			if fed, _ := f.tasks(t, in, splits, Pipe{}); strings.Join(fed, "") != want {
				t.Fatalf("the records differ")
			}
			_, before := f.tasks(t, in, splits[:len(splits)/2], Pipe{})
			if got := f.places(t, in, splits[len(splits)/2]); len(got) > 0 && got[0] != fmt.Sprint("in.snappy record ", before+1) {
				t.Fatalf("record %d is at %q", before+1, got)
			}
		})
	}
}

func TestPackedSequenceFiles(t *testing.T) {
	f := newFolder(t)
	stored, lines := sequenceFile(t, seqfile.Block, 3)
	f.write(t, "a.seq.gz", compress(t, codec.Gzip, stored))
	f.write(t, "b.tar", tarOf(t, "x", stored, "y.gz", compress(t, codec.Gzip, stored)))
	f.write(t, "map/file/data", stored)
	f.write(t, "map/file/index", "not read")
	f.write(t, "text", "SEQUENCE\n")
	f.write(t, "mixed.zip", zipOf(t, "x", stored, "text", "line"))
	f.wantTasks(t, Input{Kind: SequenceFile}, Pipe{}, "a.seq.gz b.tar map", lines, lines+lines, lines)
	auto := Input{Kind: Auto}
	f.wantTasks(t, auto, Pipe{}, "a.seq.gz text", lines, "0\tSEQUENCE\n")
	if fed, _ := f.tasks(t, auto, f.cutStream(t, Input{Kind: Auto, BlockSize: 9}, "pipe", stored), Pipe{}); !slices.Equal(fed, []string{lines}) {
		t.Errorf("a stream gave %q", fed)
	}
	if got, err := f.feed(auto, f.plan(t, auto, "mixed.zip")[0], Pipe{}, nil); err != nil || got != lines+"0\tline\n" {
		t.Errorf("mixed.zip gave %q, %v", got, err)
	}
	files, err := auto.List(f.ctx, f.stores, []string{"b.tar", "text"})
	must(t, err)
	if schema, err := auto.Schema(f.ctx, f.stores, files[:1]); err != nil || schema.Key != writable.Int {
		t.Errorf("Schema gave %v, %v", schema, err)
	}
	_, err = auto.Schema(f.ctx, f.stores, files)
	wantError(t, err, "text: its records are")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestHadoopsSplits(t *testing.T) {
	f := newFolder(t)
	for name, size := range map[string]int{"a": 64, "b": 27, "c": 6, "empty": 0, "z.gz": 50, "big": 250_000} {
		f.write(t, name, strings.Repeat("x", size))
	}
	f.write(t, "seeds", "seed=1\nseed=4096\nseed=77\n")
	for _, c := range []struct {
		in           Input
		inputs, want string
	}{
		{Input{BlockSize: 30}, "a", "a:0+30 a:30+30 a:60+4"},
		{Input{BlockSize: 31}, "a", "a:31+33 a:0+31"},
		{Input{BlockSize: 8, MinSplit: 50, Maps: 20}, "a", "a:0+50 a:50+14"},
		{Input{Maps: 3}, "c a", "a:0+23 a:23+23 a:46+18 c:0+6"},
		{Input{BlockSize: 30, MaxSplit: 5}, "empty z.gz b", "z.gz:0+50 b:0+27 empty:0+0"},
		{Input{Kind: SequenceFile, BlockSize: 9}, "big", "big:0+102400 big:102400+102400 big:204800+45200"},
		{Input{Kind: NLine}, "empty seeds", "seeds:6+10 seeds:16+8 seeds:0+6"},
		{Input{Kind: CombineText, BlockSize: 9}, "c a", "c:0+6, a:0+64"},
		{Input{Kind: CombineText, MaxSplit: 10}, "c c c b", "b:10+8, b:18+9 c:0+6, b:0+10 c:0+6, c:0+6"},
	} {
		got := strings.ReplaceAll(fmt.Sprint(f.plan(t, c.in, strings.Fields(c.inputs)...)), "file:"+f.dir+"/", "")
		if got != "["+c.want+"]" {
			t.Errorf("%+v: got %s, want %s", c.in, got, c.want)
		}
	}
	_, err := Input{BlockSize: 1}.Plan(f.ctx, f.stores, []store.Info{{Path: store.Local(f.dir + "/big"), Size: 1 << 40}})
	wantError(t, err, "more than 1000000 map tasks")
}

func TestLinesPerMap(t *testing.T) {
	f := newFolder(t)
	f.write(t, "blank", "\na\n")
	f.write(t, "csv.gz", compress(t, codec.Gzip, bom+"h\r\n1\r\n2\r\n3"))
	f.wantTasks(t, Input{Kind: NLine}, linesOnly, "blank", "\n", "a\n")
	f.wantTasks(t, Input{Kind: NLine, LinesPerMap: 2, Header: true}, linesOnly, "csv.gz", "h\n1\n2\n", "h\n3\n")
}

func TestOneHeaderForManyFiles(t *testing.T) {
	f := newFolder(t)
	members := []string{"0", "", "1", bom + "id\r\n1", "2", "id\n2\n", "3", "other\n3\n"}
	for pair := range slices.Chunk(members, 2) {
		f.write(t, "in/"+pair[0], pair[1])
	}
	f.write(t, "in.tar", tarOf(t, members...))
	in := Input{Kind: CombineText, Header: true}
	for _, name := range []string{"in", "in.tar"} {
		f.wantTasks(t, in, linesOnly, name, "id\n1\n2\nother\n3\n")
	}
	var meter Meter
	split := f.plan(t, in, "in.tar")[0]
	if _, err := f.feed(in, split, linesOnly, &meter); err != nil || meter.OtherHeaders.Load() != 1 {
		t.Errorf("counted %d other headers, %v", meter.OtherHeaders.Load(), err)
	}
	if got := f.places(t, in, split); got[1] != "in.tar member 2 line 2" {
		t.Errorf("located %q", got)
	}
}

func TestLongLines(t *testing.T) {
	f := newFolder(t)
	long := strings.Repeat("x", 3*record.BatchBytes)
	f.write(t, "in", "a\n<"+long+"\t"+long+">\nb")
	f.wantTasks(t, Input{}, Pipe{}, "in", fmt.Sprint("0\ta\n2\t<", long, "\t", long, ">\n", 2*len(long)+6, "\tb\n"))
	f.wantTasks(t, Input{Kind: KeyValue}, linesOnly, "in", "\n"+long+">\n\n")
	f.wantTasks(t, Input{Kind: XML, XML: XMLMarks{Begin: "<", End: ">"}}, Pipe{Kind: PipeKeyOnly}, "in", "<"+long+"\t"+long+">\n")

	in, meter := Input{MaxLineLength: 9, MaxRecord: 100}, new(Meter)
	split := f.plan(t, in, "in")[0]
	if got, err := f.feed(in, split, linesOnly, meter); err != nil || got != "a\nb\n" || meter.SkippedLines.Load() != 1 {
		t.Errorf("got %q, %v and %d skipped", got, err, meter.SkippedLines.Load())
	}
	if got := f.places(t, in, split); got[1] != "in line 3" {
		t.Errorf("located %q", got)
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestErrorsNameTheFileAndOffset(t *testing.T) {
	f := newFolder(t)
	text := strings.Repeat("<a>some text\n", 1000)
	packed := compress(t, codec.Gzip, text)
	f.write(t, "cut.gz", packed[:len(packed)-9])
	f.write(t, "in", text)
	for _, c := range []struct {
		in         Input
		file, want string
	}{
		{Input{}, "cut.gz", fmt.Sprint(len(packed) - 9)},
		{Input{Kind: FixedLength, RecordLength: 7}, "in", "at byte 12999: the last record has only 1 of 7 bytes"},
		{Input{Kind: XML, XML: XMLMarks{Begin: "some", End: "</a>"}}, "in", "at byte 3: the record that begins here has no end mark"},
		{Input{Kind: SequenceFileAsText}, "in", "not a SequenceFile"},
	} {
		_, err := f.feed(c.in, f.plan(t, c.in, c.file)[0], linesOnly, nil)
		wantError(t, err, "/"+c.file+": ", c.want)
	}

	split := f.plan(t, Input{}, "in")[0]
	for _, p := range []Pipe{linesOnly, {}} {
		r, err := Input{}.Open(f.ctx, f.stores, split, nil)
		must(t, err)
		if err := r.Feed(failingWriter{io.ErrClosedPipe}, p); err != io.ErrClosedPipe { //nolint:errorlint // It must not blame the file.
			t.Errorf("a failed write gave %v", err)
		}
	}
	must(t, os.Truncate("in", 1300))
	_, err := f.feed(Input{}, split, linesOnly, nil)
	if wantError(t, err, "/in: after 0 bytes", "shrunk from 13000 bytes"); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a file that shrank gave %v", err)
	}

	spools := t.TempDir()
	err = Input{}.CutStream(f.ctx, store.Info{Path: store.Local("/pipe.gz")}, strings.NewReader(packed[:50]), spools, nil)
	wantError(t, err, "pipe.gz: ")
	if left, _ := os.ReadDir(spools); len(left) > 0 {
		t.Errorf("a cut stream left %v", left)
	}
}

func BenchmarkFeed(b *testing.B) {
	name := filepath.Join(b.TempDir(), "in")
	data := bytes.Repeat([]byte("a key\tand a value of the usual length, or so\n"), 400_000)
	must(b, os.WriteFile(name, data, 0o666))
	f := folder{ctx: b.Context(), stores: store.New(store.Config{})}
	for kind, c := range map[string]struct {
		in Input
		p  Pipe
	}{"lines": {Input{}, linesOnly}, "offsets": {}, "keyvalue": {in: Input{Kind: KeyValue}}} {
		b.Run(kind, func(b *testing.B) {
			split := f.plan(b, c.in, name)[0]
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				r, err := c.in.Open(f.ctx, f.stores, split, nil)
				must(b, err)
				must(b, r.Feed(io.Discard, c.p))
			}
		})
	}
}

// headerRecords is how many of a split's leading records are the header line.
func headerRecords(in Input, split Split) int {
	if in.Header && (split.Length() > 0 || in.Kind == NLine) {
		return 1
	}
	return 0
}
