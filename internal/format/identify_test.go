package format

import (
	"context"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gostream/internal/codec"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/store"
)

func TestContentDecides(t *testing.T) {
	f := newFolder(t)
	const want = "é\t1\nb\t2\n"
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("é\t1\r\nb\t2\r\n")
	must(t, err)
	gzipped := compress(t, codec.Gzip, want)
	for name, content := range map[string]string{
		"log.gz.1": gzipped, "a.csv": gzipped, "twice.gz": compress(t, codec.Gzip, gzipped), "misnamed.gz": compress(t, codec.Zstd, want),
		"wide": wide, "wide.bz2": compress(t, codec.BZip2, wide), "tar": compress(t, codec.Zstd, tarOf(t, "member", gzipped)),
		"zip": zipOf(t, "member", wide), "packed-zip": compress(t, codec.Gzip, zipOf(t, "member", want)),
	} {
		f.write(t, name, content)
		for _, in := range []Input{{}, {BlockSize: 3}, {BlockSize: 3, Records: Lines}, {Kind: NLine, LinesPerMap: 2}} {
			f.wantTasks(t, in, linesOnly, name, want)
			if got, _ := f.tasks(t, in, f.cutStream(t, in, name, content), linesOnly); strings.Join(got, "") != want {
				t.Errorf("%s as a stream gave %q", name, got)
			}
		}
	}
}

func TestWhatIsNoTextIsRefused(t *testing.T) {
	f := newFolder(t)
	const database = "SQLite format 3\x00\x10\x00\x01\x01\n"
	sequence, _ := sequenceFile(t, seqfile.None, 1)
	for name, c := range map[string][2]string{
		"db":    {database, "db: it is an SQLite database, not text\ngive each file to a program that reads it, with -records file"},
		"a.tar": {tarOf(t, "x.csv", database), "a.tar: x.csv: it is an SQLite database"},
		"bam":   {compress(t, codec.Gzip, "BAM\x01\x2a\x01\x00\x00@HD\n"), "it is a BAM file"},
		"seq":   {sequence, "add -inputformat SequenceFileAsTextInputFormat"},
	} {
		wantError(t, f.archiveError(t, name, c[0]), c[1])
	}
	files, err := Input{}.List(f.ctx, f.stores, []string{"db"})
	must(t, err)
	_, err = Input{BlockSize: 4}.Plan(f.ctx, f.stores, files)
	wantError(t, err, "db: it is an SQLite database")
	f.wantTasks(t, Input{Records: Lines}, linesOnly, "db", database)
	f.wantTasks(t, Input{Kind: FixedLength, RecordLength: len(database)}, linesOnly, "db", database+"\n")
}

func TestWholeFiles(t *testing.T) {
	f := newFolder(t)
	content, in := compress(t, codec.Gzip, "a\r\nb"), Input{Records: WholeFile, BlockSize: 2}
	f.write(t, "a.gz", content)
	for _, splits := range [][]Split{f.plan(t, in, "a.gz"), f.cutStream(t, in, "a.gz", content)} {
		var meter Meter
		if got, err := f.feed(in, splits[0], linesOnly, &meter); len(splits) != 1 || got != content || err != nil || meter.Records.Load() != 1 {
			t.Errorf("%v gave %q in %d records, %v", splits, got, meter.Records.Load(), err)
		}
	}
}

// A field that is added to store.Info must either reach Open or be listed here.
func TestFileKeepsWhatOpeningNeeds(t *testing.T) {
	unneeded := []string{"ModTime", "AccessTime", "Owner", "Group", "BlockSize", "Replication"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[store.Info]()) {
		if _, kept := reflect.TypeFor[File]().FieldByName(field.Name); kept == slices.Contains(unneeded, field.Name) {
			t.Errorf("%s: kept is %t", field.Name, kept)
		}
	}
	file := File{store.Local("/a"), 1, "v", 0o644, 2, true}
	if got := fileOf(file.Info()); got != file {
		t.Errorf("got %+v", got)
	}
}

type countingStore struct {
	store.Store
	opens *atomic.Int64
}

func (s countingStore) Open(ctx context.Context, file store.Info, offset int64) (io.ReadCloser, error) {
	s.opens.Add(1)
	return s.Store.Open(ctx, file, offset)
}

func TestSmallFilesAreOpenedOnce(t *testing.T) {
	f := newFolder(t)
	var opens atomic.Int64
	f.stores.Intercept(func(s store.Store) store.Store { return countingStore{s, &opens} })
	text := strings.Repeat("a,b\n", 5000)
	for name, content := range map[string]string{"a": text, "b.csv": text, "c": compress(t, codec.Gzip, text), "d": tarOf(t, "x", text)} {
		f.write(t, name, content)
		files, err := Input{}.List(f.ctx, f.stores, []string{name})
		must(t, err)
		opens.Store(0)
		in := Input{Header: true}
		splits, err := in.Plan(f.ctx, f.stores, slices.Clone(files))
		must(t, err)
		if got, err := f.feed(in, splits[0], linesOnly, nil); got != text || err != nil || opens.Load() != 1 {
			t.Errorf("%s took %d requests: %v", name, opens.Load(), err)
		}
	}
}
