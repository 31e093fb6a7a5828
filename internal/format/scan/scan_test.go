package scan

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/record"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const bom = "\xef\xbb\xbf"

type item struct {
	Offset int64
	Text   string
}

// file opens data so that no read gives more than chunk bytes.
type file struct {
	data  string
	chunk int
	read  int
}

func (f *file) open(offset int64) (io.ReadCloser, error) {
	return io.NopCloser(chunks{strings.NewReader(f.data[min(int(offset), len(f.data)):]), f}), nil
}

type chunks struct {
	io.Reader
	f *file
}

func (c chunks) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p[:min(len(p), c.f.chunk)])
	c.f.read += n
	return n, err
}

// eachShare calls use with a scanner on each split of this size.
func eachShare(rule Rule, f *file, size int, use func(*Scanner) error) error {
	s := New(rule)
	defer s.Release()
	for start := 0; start == 0 || start < len(f.data); start += size {
		if _, err := s.Seek(f.open, int64(start), int64(min(start+size, len(f.data)))); err != nil {
			return err
		}
		if err := use(s); err != nil {
			return err
		}
	}
	return nil
}

func scanAll(rule Rule, f *file, size, maxLine int) (items []item, err error) {
	err = eachShare(rule, f, size, func(s *Scanner) error {
		for s.MaxLine = maxLine; ; {
			text, offset, err := s.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			items = append(items, item{offset, string(text)})
		}
	})
	return items, err
}

func modelText(data, delimiter string, maxLine int) (items []item) {
	terminators := []string{"\r\n", "\r", "\n"}
	if delimiter != "" {
		terminators = []string{delimiter}
	}
	for at := 0; at < len(data); {
		end, size := at, 0
		for ; end < len(data); end++ {
			if i := slices.IndexFunc(terminators, func(t string) bool { return strings.HasPrefix(data[end:], t) }); i >= 0 {
				size = len(terminators[i])
				break
			}
		}
		text := data[at:end]
		if at == 0 {
			text = strings.TrimPrefix(text, bom)
		}
		if n := len(text) + size; n > 0 && (maxLine == 0 || n < maxLine) {
			items = append(items, item{int64(at), text})
		}
		at = end + size
	}
	return items
}

func checkText(t rapid.TB, data, delimiter string, chunk, size, maxLine int) {
	rule := Rule{Delimiter: []byte(delimiter), Limit: record.MaxBytes}
	f := &file{data: data, chunk: chunk}
	want := modelText(data, delimiter, maxLine)
	if got, err := scanAll(rule, f, size, maxLine); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %.20q, %v; want %.20q", got, err, want)
	}
	if delimiter != "" || maxLine > 0 {
		return
	}
	var got, wantLines bytes.Buffer
	count := 0
	for _, line := range want {
		wantLines.WriteString(line.Text + "\n")
	}
	err := eachShare(rule, f, size, func(s *Scanner) error {
		return s.WriteLines(func(block []byte, lines int) error {
			count += lines
			got.Write(block)
			return nil
		})
	})
	if err != nil || count != len(want) || !bytes.Equal(got.Bytes(), wantLines.Bytes()) {
		t.Fatalf("WriteLines gave %d lines %.200q, %v; want %d, %.200q", count, got.Bytes(), err, len(want), wantLines.Bytes())
	}
}

func joined(t *rapid.T, most int, words ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), rapid.IntRange(0, most).Draw(t, "count"), most).Draw(t, "words"), "")
}

func TestTextAtAnySplitSize(t *testing.T) {
	for _, delimiter := range []string{"", ";", ";;", "a;", "a;a", "\n\n", ";a;;a"} {
		rapid.Check(t, func(t *rapid.T) {
			data := joined(t, 60, "a", ";", ";", "\n", "\r", "\r\n", bom, delimiter)
			for size := 1; size <= len(data)+1; size++ {
				checkText(t, data, delimiter, rapid.IntRange(1, 9).Draw(t, "chunk"), size, rapid.SampledFrom([]int{0, 0, 4}).Draw(t, "max"))
			}
		})
	}
}

func TestTextLongerThanTheWindow(t *testing.T) {
	long := strings.Repeat("x", windowBytes-Headroom-1)
	data := long + "\r\n" + strings.Repeat("ab\r\n", 70_000) + long + long + long + "\rz" + strings.Repeat(";", 30_001) + "end"
	for _, size := range []int{len(data), 100_003, len(data) - 1000} {
		for _, delimiter := range []string{"", ";;"} {
			checkText(t, data, delimiter, len(data), size, 0)
		}
	}
	checkText(t, data, "", 5000, 100_003, 100)
}

func FuzzText(f *testing.F) {
	f.Add(bom+"a\r\nb\rc", "", uint8(1), uint8(2), uint8(0))
	f.Add("a;;;b;;", ";;", uint8(3), uint8(1), uint8(4))
	f.Fuzz(func(t *testing.T, data, delimiter string, chunk, size, maxLine uint8) {
		checkText(t, data, delimiter, int(chunk)+1, int(size)+1, int(maxLine))
	})
}

func TestLimit(t *testing.T) {
	const limit = 300_000
	rule := Rule{Limit: limit}
	f := &file{data: "a\n" + strings.Repeat("x", 20*limit) + "\nb\n", chunk: 1 << 20}
	_, byRecord := scanAll(rule, f, len(f.data), 0)
	byBlock := eachShare(rule, f, len(f.data), func(s *Scanner) error {
		return s.WriteLines(func([]byte, int) error { return nil })
	})
	for _, err := range []error{byRecord, byBlock} {
		if _, ok := errors.AsType[*record.TooLongError](err); !ok || !strings.HasPrefix(err.Error(), "at byte 2:") {
			t.Errorf("got %v, want a TooLongError at byte 2", err)
		}
	}
	if f.read > 6*limit {
		t.Errorf("read %d bytes before refusing", f.read)
	}
	if got, err := scanAll(rule, f, len(f.data), 10); err != nil || len(got) != 2 {
		t.Errorf("skipping the long line gave %v, %v", got, err)
	}
}

func TestReadingStopsSoonAfterTheShare(t *testing.T) {
	marks, _ := NewMarks("<a>", "</a>")
	for _, rule := range []Rule{{}, {Delimiter: []byte("\n\n")}, {Length: 10}, {Marks: marks}} {
		rule.Limit = record.MaxBytes
		for _, unit := range []string{"<a>x</a>\n\n", "no mark \n\n"} {
			f := &file{data: strings.Repeat(unit, 100_000), chunk: 1 << 20}
			if _, err := scanAll(rule, f, 50_000, 0); err != nil || f.read > len(f.data)*5/4 {
				t.Errorf("%+v read %d bytes of %d: %v", rule, f.read, len(f.data), err)
			}
		}
	}
}

func TestFixedLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, length := joined(t, 40, "a", "b", "\n"), rapid.IntRange(1, 6).Draw(t, "length")
		var want []item
		for at := 0; at+length <= len(data); at += length {
			want = append(want, item{int64(at), data[at : at+length]})
		}
		got, err := scanAll(Rule{Length: length, Limit: 10}, &file{data: data, chunk: 4}, rapid.IntRange(1, 20).Draw(t, "size"), 0)
		if !slices.Equal(got, want) || (err != nil) != (len(data)%length != 0) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

// modelMarks gives the records between marks, and whether the data ends properly.
func modelMarks(data, begin, end string, cdata bool) (items []item, whole bool) {
	find := func(pattern string, from int) (at, to int, ok bool) {
		if cdata {
			pattern = `CDATA\[|` + pattern
		}
		for {
			m := regexp.MustCompile(pattern).FindStringIndex(data[from:])
			if m == nil {
				return -1, -1, true
			} else if !cdata || data[from+m[0]:from+m[1]] != "CDATA[" {
				return from + m[0], from + m[1], true
			}
			n := strings.Index(data[from+m[1]:], "]]>")
			if n < 0 {
				return -1, -1, false
			}
			from += m[1] + n + len("]]>")
		}
	}
	for from := 0; ; {
		at, _, ok := find(begin, from)
		if at < 0 {
			return items, ok
		}
		if _, from, _ = find(end, at); from < 0 {
			return items, false
		}
		items = append(items, item{int64(at), data[at:from]})
	}
}

func checkMarks(t rapid.TB, data, begin, end string, chunk, size int) {
	marks, _ := NewMarks(begin, end)
	if !marks.canSeek() {
		size = len(data) + 1
	}
	want, whole := modelMarks(data, regexp.QuoteMeta(begin), regexp.QuoteMeta(end), false)
	got, err := scanAll(Rule{Marks: marks, Limit: record.MaxBytes}, &file{data: data, chunk: chunk}, size, 0)
	if !slices.Equal(got, want) || (err == nil) != whole {
		t.Fatalf("size %d: got %v, %v; want %v, whole=%v", size, got, err, want, whole)
	}
}

func TestMarksAtAnySplitSize(t *testing.T) {
	for _, m := range [][2]string{{"<a>", "</a>"}, {"<a", "/>"}, {"<<", ">>"}, {"<a", "a>"}, {"<", "<"}} {
		rapid.Check(t, func(t *rapid.T) {
			data := joined(t, 30, m[0], m[1], m[1], "<", ">", "a", "/")
			for size := 1; size <= len(data)+1; size++ {
				checkMarks(t, data, m[0], m[1], rapid.IntRange(1, 9).Draw(t, "chunk"), size)
			}
		})
	}
}

func FuzzMarks(f *testing.F) {
	f.Add("<<a>x<a><</a>", "<a>", "</a>", uint8(1), uint8(2))
	f.Fuzz(func(t *testing.T, data, begin, end string, chunk, size uint8) {
		if begin == "" || end == "" || strings.ContainsFunc(begin+end, func(r rune) bool { return r > 127 }) {
			t.Skip("the model takes ASCII marks")
		}
		checkMarks(t, data, begin, end, int(chunk)+1, int(size)+1)
	})
}

func checkPatterns(t rapid.TB, data string, chunk int) {
	const begin, end = `<[né]\d>`, `</n\d?>`
	marks, err := NewPatternMarks(begin, end, 8)
	if err != nil {
		t.Fatal(err)
	}
	want, whole := modelMarks(data, begin, end, true)
	got, err := scanAll(Rule{Marks: marks, Limit: record.MaxBytes}, &file{data: data, chunk: chunk}, len(data)+1, 0)
	if !slices.Equal(got, want) || (err == nil) != whole {
		t.Fatalf("got %v, %v; want %v, whole=%v", got, err, want, whole)
	}
}

func TestPatternMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := joined(t, 200, "<n1>", "<é2>", "</n>", "</n1>", "<![CDATA[", "]]>", "<", "日本", "\xff", "a filler of some length")
		checkPatterns(t, data+"]]></n>", rapid.IntRange(1, 90).Draw(t, "chunk"))
		checkPatterns(t, data, 1000)
	})
}

func FuzzPatternMarks(f *testing.F) {
	f.Add("<n1>a<![CDATA[</n1>]]>é</n1>", uint8(3))
	f.Fuzz(func(t *testing.T, data string, chunk uint8) { checkPatterns(t, data, int(chunk)+1) })
}
