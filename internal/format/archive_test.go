package format

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/codec"
	"gostream/internal/store"
)

// tarOf and zipOf take names and contents in turn.
func tarOf(t rapid.TB, members ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for m := range slices.Chunk(members, 2) {
		must(t, w.WriteHeader(&tar.Header{Name: m[0], Size: int64(len(m[1]))}))
		_, err := io.WriteString(w, m[1])
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func zipOf(t rapid.TB, members ...string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for m := range slices.Chunk(members, 2) {
		member, err := w.Create(m[0])
		must(t, err)
		_, err = io.WriteString(member, m[1])
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func TestArchives(t *testing.T) {
	f := newFolder(t)
	members := []string{
		"./", "", "./z", bom + "no newline", "./._z", "fork", "__MACOSX/d/z", "fork", "d/_SUCCESS", "marker", "d/empty", "",
		"d/a.GZ", compress(t, codec.Gzip, bom+"crlf\r\nlast\r"), "d/lf", "\nb\n",
		"inner.zip", zipOf(t, "deep.tar", tarOf(t, "deepest", "c")),
	}
	const want = "no newline\ncrlf\nlast\n\nb\nc\n"
	plain := tarOf(t, members...)
	for name, content := range map[string]string{
		"a.tar": plain, "a.TGZ": compress(t, codec.Gzip, plain), "a.tar.gz": compress(t, codec.Gzip, plain),
		"a.tar.zst": compress(t, codec.Zstd, plain), "a.zip": zipOf(t, members...),
		"joined.tar": tarOf(t, members[:4]...) + strings.Repeat("\x00", 4096) + tarOf(t, members[4:]...),
	} {
		f.write(t, name, content)
		f.wantTasks(t, Input{BlockSize: 10}, linesOnly, name, want)
		f.wantTasks(t, Input{Kind: NLine}, linesOnly, name, want)
		if got, _ := f.tasks(t, Input{}, f.cutStream(t, Input{BlockSize: 10}, name, content), linesOnly); !slices.Equal(got, []string{want}) {
			t.Errorf("%s as a stream gave %q", name, got)
		}
	}
	f.write(t, "x.zip", zipOf(t, "1.xml", "x<a>1</a>", "2.xml.gz", compress(t, codec.Gzip, "<a>2</a>")))
	f.wantTasks(t, Input{Kind: XML, XML: XMLMarks{Begin: "<a>", End: "</a>"}}, Pipe{}, "x.zip", "<a>1</a>\t\n<a>2</a>\t\n")
}

func (f folder) archiveError(t *testing.T, name, content string) error {
	f.write(t, name, content)
	_, err := f.feed(Input{}, f.plan(t, Input{}, name)[0], linesOnly, nil)
	return err
}

func TestCutArchivesFail(t *testing.T) {
	f := newFolder(t)
	members := []string{"a", "one\n", "b.gz", compress(t, codec.Gzip, "two\n"), "c", strings.Repeat("three..\n", 64)}
	plain := tarOf(t, members...)
	for name, content := range map[string]string{"a.tar": plain, "a.tgz": compress(t, codec.Gzip, plain), "a.zip": zipOf(t, members...)} {
		for size := 0; size < len(content); size += 1 + len(content)/1024 {
			wantError(t, f.archiveError(t, name, content[:size]), name+": ")
		}
	}
}

func TestUnreadableArchivesFail(t *testing.T) {
	f := newFolder(t)
	var linked strings.Builder
	w := tar.NewWriter(&linked)
	must(t, cmp.Or(w.WriteHeader(&tar.Header{Name: "b", Linkname: "a", Typeflag: tar.TypeLink}), w.Close()))
	wantError(t, f.archiveError(t, "a.tar", linked.String()), "b is a hard link to a")
	wantError(t, f.archiveError(t, "a.tar", tarOf(t, "d/x.gz", "not gzip at all")), "a.tar: d/x.gz: ")
	nested := "text"
	for range maxNesting + 1 {
		nested = zipOf(t, "again.zip", nested)
	}
	wantError(t, f.archiveError(t, "a.zip", nested), "more than 4 deep")
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(f, "a", "one", "b.zip", zipOf(f, "c", "two")), "a.tar")
	f.Add(zipOf(f, "a.gz", compress(f, codec.Gzip, "one")), "a.zip")
	f.Fuzz(func(t *testing.T, content, name string) {
		in := Input{Records: Lines, MaxRecord: 1 << 20}
		r, err := in.newReader(t.Context(), store.New(store.Config{}))
		must(t, err)
		r.split = StreamSplit(store.Info{Path: store.Local("/" + name)}, strings.NewReader(content))
		var out strings.Builder
		err = r.Feed(&out, linesOnly)
		if lines := int64(strings.Count(out.String(), "\n")); err == nil && lines != r.meter.Records.Load() {
			t.Errorf("fed %d lines, counted %d", lines, r.meter.Records.Load())
		}
	})
}
