package jsonvalue

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestValues(t *testing.T) {
	for want, got := range map[string][]byte{
		`"a\"\\\n\u0001é\u2028\udcff\udcc3"`: AppendString(nil, []byte("a\"\\\n\x01é\u2028\xff\xc3")),
		`"/wA="`:                             AppendBinary(nil, []byte{255, 0}),
		`3.0`:                                AppendFloat(nil, 3, 64),
		`-0.0`:                               AppendFloat(nil, math.Copysign(0, -1), 64),
		`0.1`:                                AppendFloat(nil, float64(float32(0.1)), 32),
		`1e+16`:                              AppendFloat(nil, 1e16, 64),
		`"NaN"`:                              AppendFloat(nil, math.NaN(), 64),
		`"-Infinity"`:                        AppendFloat(nil, math.Inf(-1), 64),
		`-0.050`:                             AppendDecimal(nil, -50, 3),
		`-92233720368547758.08`:              AppendDecimal(nil, math.MinInt64, 2),
		`"1969-12-31"`:                       AppendDate(nil, -1),
		`"-0001-12-31"`:                      AppendDate(nil, -719529),
		`"+10000-01-01"`:                     AppendDate(nil, 2932897),
		`"1969-12-31T23:59:59.999999Z"`:      AppendTimestamp(nil, Instant(-1, time.Microsecond), true),
		`"1970-01-01T00:00:01.500"`:          AppendTimestamp(nil, Instant(1500, time.Millisecond), false),
		`"24:00:00"`:                         AppendTime(nil, 86_400_000, time.Millisecond),
		`"-00:00:00.000000001"`:              AppendTime(nil, -1, time.Nanosecond),

		`"30313233-3435-3637-3839-616263646566"`:   AppendUUID(nil, []byte("0123456789abcdef")),
		`{"months":1,"days":2,"milliseconds":256}`: AppendInterval(nil, []byte{1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0}),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBigDecimalsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0x7f, 0x80, 0xff}), 1, 20).Draw(t, "data")
		scale := rapid.IntRange(0, 50).Draw(t, "scale")
		n := big.NewInt(int64(int8(data[0])))
		for _, b := range data[1:] {
			n.Add(n.Lsh(n, 8), big.NewInt(int64(b)))
		}
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		if got := string(AppendBigDecimal(nil, data, scale)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func FuzzString(f *testing.F) {
	for _, special := range []string{`"`, `\`, "\x1f", "\x80", "é", "\u0085"} {
		for at := range 9 {
			f.Add([]byte("abcdefgh"[:at] + special + "ijklmnop"))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := AppendString(nil, text)
		var back string
		if err := json.Unmarshal(got, &back); err != nil || !utf8.Valid(got) || back != string(bytes.Runes(text)) {
			t.Fatalf("%q became %s: %v", text, got, err)
		}
	})
}
