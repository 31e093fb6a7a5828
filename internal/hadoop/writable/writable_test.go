package writable

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVLong(t *testing.T) {
	for value, want := range map[int64]string{
		127: "7f", -112: "90", 128: "8f80", -113: "8770", 70000: "8d011170", math.MinInt64: "807fffffffffffffff",
	} {
		if got := hex.EncodeToString(AppendVLong(nil, value)); got != want {
			t.Errorf("%d is %s, want %s", value, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Int64().Draw(t, "value")
		data := AppendVLong(nil, want)
		if got, size := ParseVLong(append(data, 1)); got != want || size != len(data) {
			t.Fatalf("%x is %d in %d bytes", data, got, size)
		}
		if _, size := ParseVLong(data[:len(data)-1]); size != 0 {
			t.Fatalf("%x parses without its last byte", data)
		}
	})
}

func TestForms(t *testing.T) {
	nullItem := "32 00000025 00000021" + hex.EncodeToString([]byte(Null))
	for _, test := range []struct {
		t                                 Type
		serialized, text, pipe, raw, item string
	}{
		{Text, "02 68ff", "h\xff", "h\xff", "00000003 0268ff", "07 00000002 68ff"},
		{Bytes, "00000003 4869fe", "48 69 fe", "Hi\xfe", "00000003 4869fe", "00 00000003 4869fe"},
		{Byte, "fe", "-2", "-2", "00000001 fe", "01 fe"},
		{Boolean, "01", "true", "true", "00000001 01", "02 01"},
		{Int, "ffffffd8", "-40", "-40", "00000004 ffffffd8", "03 ffffffd8"},
		{VInt, "8770", "-113", "-113", "00000002 8770", "03 ffffff8f"},
		{Long, "0000000100000000", "4294967296", "4294967296", "00000008 0000000100000000", "04 0000000100000000"},
		{VLong, "8f80", "128", "128", "00000002 8f80", "04 0000000000000080"},
		{Float, "3dcccccd", "0.1", "0.1", "00000004 3dcccccd", "05 3dcccccd"},
		{Double, "3fd0000000000000", "0.25", "0.25", "00000008 3fd0000000000000", "06 3fd0000000000000"},
		{Null, "", "(null)", "(null)", "00000000", nullItem},
		{TypedBytes, "00000002 0200", "false", "\x02\x00", "00000002 0200", "0200"},
	} {
		t.Run(test.t.shortName(), func(t *testing.T) {
			serialized := unhex(t, test.serialized)
			content, err := test.t.Content(serialized)
			if err != nil {
				t.Fatal(err)
			}
			check := func(want []byte) func([]byte, error) {
				return func(got []byte, err error) {
					t.Helper()
					if err != nil || string(got) != ">"+string(want) {
						t.Errorf("got %q, %v; want %q", got, err, want)
					}
				}
			}
			check(serialized)(test.t.AppendSerialized([]byte(">"), content), nil)
			check([]byte(test.text))(test.t.AppendText([]byte(">"), content))
			check([]byte(test.pipe))(test.t.AppendPipeText([]byte(">"), content))
			check(unhex(t, test.raw))(test.t.AppendRawBytes([]byte(">"), content), nil)
			check(unhex(t, test.item))(test.t.AppendTypedBytes([]byte(">"), content))
			if _, err := test.t.Content(append(serialized, 0)); err == nil {
				t.Error("an extra byte is accepted")
			}
			for n := range serialized {
				if _, err := test.t.Content(serialized[:n]); err == nil {
					t.Errorf("a cut at %d is accepted", n)
				}
			}
		})
	}
}

func TestOpaqueClass(t *testing.T) {
	content, err := Type("a.B").Content([]byte{1, 2})
	if item, _ := Type("a.B").AppendTypedBytes(nil, content); err != nil || !bytes.Equal(item, unhex(t, "32 00000009 00000003 612e42 0102")) {
		t.Errorf("got %x, %v", item, err)
	}
	if _, err := Type("a.B").AppendText(nil, content); err == nil || !strings.Contains(err.Error(), "a.B") {
		t.Errorf("got %v", err)
	}
}

func TestIntegerRanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
		for typ, encode := range map[Type]func(int64) []byte{
			VLong: func(n int64) []byte { return AppendVLong(nil, n) },
			Long:  func(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) },
		} {
			if bytes.Compare(typ.Rank()(nil, encode(a)), typ.Rank()(nil, encode(b))) != cmp.Compare(a, b) {
				t.Fatalf("%s orders them wrongly", typ)
			}
		}
	})
}

func TestFloatingRanks(t *testing.T) {
	var previous []byte
	for _, f := range []float64{math.Inf(-1), -2, -1, math.Copysign(0, -1), 0, 0.5, math.Inf(1), math.Copysign(math.NaN(), -1)} {
		rank := Double.Rank()(nil, binary.BigEndian.AppendUint64(nil, math.Float64bits(f)))
		short := Float.Rank()(nil, binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f))))
		if bytes.Compare(previous, rank) >= 0 || !bytes.Equal(rank, short) {
			t.Errorf("%v ranks as %x and %x, after %x", f, rank, short, previous)
		}
		previous = rank
	}
}

func TestHash(t *testing.T) {
	for _, test := range []struct {
		t       Type
		content string
		want    int32
	}{
		{Long, "0000000100000007", 7}, {VInt, "8770", -113}, {Byte, "fe", -2}, {Boolean, "01", 0}, {Boolean, "00", 1},
		{Float, "3f800000", 0x3f800000}, {Float, "ffc00001", floatNaN}, {Double, "3ff0000000000005", 5}, {Null, "", 0},
	} {
		if got := test.t.Hash()(unhex(t, test.content)); got != test.want {
			t.Errorf("%s %s hashes to %d, want %d", test.t, test.content, got, test.want)
		}
	}
}

func FuzzContent(f *testing.F) {
	f.Add([]byte{0x8f, 0x80})
	f.Add([]byte{0, 0, 0, 2, 9, 255})
	f.Fuzz(func(t *testing.T, serialized []byte) {
		for _, typ := range []Type{Text, Bytes, Byte, Boolean, Int, VInt, Long, VLong, Float, Double, Null, TypedBytes} {
			content, err := typ.Content(serialized)
			if err != nil {
				continue
			}
			_, textErr := typ.AppendText(nil, content)
			item, itemErr := typ.AppendTypedBytes(nil, content)
			if err := cmp.Or(textErr, itemErr, checkItem(item)); err != nil {
				t.Fatalf("%s: %v", typ, err)
			}
		}
	})
}
