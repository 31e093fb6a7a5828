package writable

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"gostream/internal/record"
)

var itemTexts = map[string]string{
	"3c 00000002 6869":                                            "6869",
	"08 00000002 0300000001 070000000374776f":                     "[1, two]",
	"09 0800000000 090201ff 01ff ff":                              "[[], [true], -1]",
	"0a 00000002 070000000261 61 0102 070000000162 0101":          "{aa=2, b=1}",
	"0a 00000003 0300000005 0101 03ffffffff 09ff 0300000005 0103": "{-1=[], 5=3}",
}

func TestItemText(t *testing.T) {
	for item, want := range itemTexts {
		if got, err := TypedBytes.AppendText(nil, unhex(t, item)); err != nil || string(got) != want {
			t.Errorf("%s is %q, %v; want %q", item, got, err, want)
		}
	}
}

type pairReader func(io.Reader, int, record.Sink) error

func (read pairReader) fields(r io.Reader, limit int) (fields []string, err error) {
	err = read(r, limit, func(b *record.Batch) error {
		for i := range b.Spans {
			fields = append(fields, string(b.Key(i)), string(b.Value(i)))
		}
		return nil
	})
	return fields, err
}

func TestReadPairs(t *testing.T) {
	want := slices.Repeat([]string{"key", "", "k", "value"}, 5000)
	want = append(want, "large", strings.Repeat("v", 5*record.BatchBytes), "", "")
	limit := len("large") + 5*record.BatchBytes
	var raw []byte
	for _, field := range want {
		raw = Bytes.AppendRawBytes(raw, []byte(field))
	}
	for _, r := range []io.Reader{bytes.NewReader(raw), iotest.OneByteReader(bytes.NewReader(raw)), iotest.DataErrReader(bytes.NewReader(raw))} {
		if got, err := pairReader(ReadRawBytes).fields(r, limit); err != nil || !slices.Equal(got, want) {
			t.Errorf("read %d of %d fields, %v", len(got), len(want), err)
		}
	}
	_, err := pairReader(ReadRawBytes).fields(bytes.NewReader(raw), limit-1)
	if _, ok := errors.AsType[*record.TooLongError](err); !ok {
		t.Errorf("one byte over the limit: %v", err)
	}
}

func TestCutPairs(t *testing.T) {
	for item := range itemTexts {
		pair := bytes.Repeat(unhex(t, item), 2)
		for at := range 2*len(pair) + 1 {
			got, err := pairReader(ReadTypedBytes).fields(bytes.NewReader(slices.Concat(pair, pair)[:at]), 100)
			if len(got) != at/len(pair)*2 || errors.Is(err, errCut) != (at%len(pair) != 0) {
				t.Fatalf("%s cut at %d: %q, %v", item, at, got, err)
			}
		}
	}
}

func TestBadPairs(t *testing.T) {
	for _, test := range []struct {
		read        pairReader
		input, want string
	}{
		{ReadTypedBytes, "\x01a\x01b\xff\x01c", "offset 4: 255 is not a type code"},
		{ReadTypedBytes, "\x0b", "11 is not a type code"},
		{ReadTypedBytes, "\x07\xff\xff\xff\xff", "negative"},
		{ReadTypedBytes, "\x0a\x7f\xff\xff\xff", "ends inside a record"},
		{ReadTypedBytes, strings.Repeat("\x09", 1<<20), "nested more than 1000 deep"},
		{ReadTypedBytes, "\x09" + strings.Repeat("\x01a", 1<<20), "limit of 1.0 MiB"},
		{ReadRawBytes, "plain text\n", "limit of 1.0 MiB"},
		{ReadRawBytes, "\x00\x00\x00\x01k", "offset 0: the data ends inside a record"},
	} {
		if _, err := test.read.fields(strings.NewReader(test.input), 1<<20); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.20q: got %v, want %q", test.input, err, test.want)
		}
	}
}

func FuzzReadPairs(f *testing.F) {
	for item := range itemTexts {
		f.Add(bytes.Repeat(unhex(f, item), 2))
	}
	f.Add(unhex(f, "00000001 6b 00000000"))
	f.Fuzz(func(t *testing.T, data []byte) {
		items, err := pairReader(ReadTypedBytes).fields(iotest.HalfReader(bytes.NewReader(data)), 64)
		if err == nil && strings.Join(items, "") != string(data) {
			t.Fatalf("the items are %q", items)
		}
		for _, item := range items {
			if _, err := TypedBytes.AppendText(nil, []byte(item)); err != nil {
				t.Fatal(err)
			}
		}
		fields, err := pairReader(ReadRawBytes).fields(iotest.OneByteReader(bytes.NewReader(data)), 64)
		if err == nil && len(strings.Join(fields, ""))+4*len(fields) != len(data) {
			t.Fatalf("the fields are %q", fields)
		}
	})
}
