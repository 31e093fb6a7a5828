package partition

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"gostream/internal/hadoop/keyfield"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func partOf(spec Spec, reducers int, keyType writable.Type, key string) (int32, error) {
	var b record.Batch
	b.Append([]byte(key), []byte("value"))
	parts := []int32{-1}
	err := spec.Func(reducers, keyType)(&b, parts)
	return parts[0], err
}

func TestHadoopsPartitions(t *testing.T) {
	fields := func(options string) Spec {
		specs, err := keyfield.Parse(options, nil)
		if err != nil {
			t.Fatal(err)
		}
		return Spec{Kind: KeyField, Fields: specs}
	}
	const many, long42 = 1 << 30, "\x00\x00\x00\x00\x00\x00\x00\x2a"
	for _, c := range []struct {
		spec     Spec
		keyType  writable.Type
		key      string
		reducers int
		want     int32
	}{
		{Spec{}, writable.Text, "ant", many, 126534},
		{Spec{}, writable.Text, "é", 7, 0},
		{Spec{}, writable.Text, "", 3, 1},
		{Spec{}, writable.Long, long42, many, 42},
		{fields("-k1,1"), writable.Text, "ada\t3", many, 96414},
		{fields("-k2,2 -k9 -k2,1 -k1,1"), writable.Text, "da\ta\tz", many, 96414},
		{fields("-k1,1"), writable.Text, "é\t1", many, many - 1978},
		{fields("-k1,1"), writable.Text, "\xff\t1", 5, 4},
		{fields("-k1,1"), writable.Long, long42, many, 31*'4' + '2'},
		{fields(""), writable.Text, "é", many, 233},
		{Spec{Kind: Binary, Left: 1, Right: -3}, writable.Text, "xant00", many, 126534},
		{Spec{Kind: Binary, Left: 2, Right: 0}, writable.Text, "abc", many, 1},
		{Spec{Kind: Binary, Right: -1}, writable.Text, "", 1, 0},
	} {
		if got, err := partOf(c.spec, c.reducers, c.keyType, c.key); got != c.want || err != nil {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}

func TestBinaryRefusesShortKeys(t *testing.T) {
	for _, key := range []string{"", "ab"} {
		if _, err := partOf(Spec{Kind: Binary, Left: -5, Right: -1}, 2, writable.Text, key); err == nil || !strings.Contains(err.Error(), "too short") {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

func TestUnrolledHashesMatchPlainLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, want := rapid.SliceOfN(rapid.Byte(), 17, 40).Draw(t, "data"), int32(1)
		for _, b := range data {
			want = 31*want + int32(int8(b))
		}
		if got := int32(hashBytes(1, data)); got != want {
			t.Fatalf("bytes: got %d, want %d", got, want)
		}
		text, want := rapid.StringMatching(`[a-z]{0,20}[aé🦊�]{0,9}`).Draw(t, "text"), 0
		for _, unit := range utf16.Encode([]rune(text)) {
			want = 31*want + int32(unit)
		}
		if got := int32(hashUTF16([]byte(text))); got != want {
			t.Fatalf("text: got %d, want %d", got, want)
		}
	})
}

func TestParseNumbers(t *testing.T) {
	if got, err := ParseNumbers([]byte("0\n 2 \n01\n"), 3, []int32{1}); err != nil || !slices.Equal(got, []int32{1, 0, 2, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, line := range []string{"3", "-1", "", "1.0", "1 2"} {
		if _, err := ParseNumbers([]byte(line+"\n"), 3, nil); err == nil || !strings.Contains(err.Error(), `"`+line+`"`) {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func FuzzParseNumbers(f *testing.F) {
	f.Add([]byte("1\n4294967297\n"))
	f.Fuzz(func(t *testing.T, lines []byte) {
		parts, _ := ParseNumbers(lines, 5, nil)
		if slices.ContainsFunc(parts, func(part int32) bool { return part < 0 || part >= 5 }) {
			t.Errorf("got %v", parts)
		}
	})
}
