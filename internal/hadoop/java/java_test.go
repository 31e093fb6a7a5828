package java

import (
	"math"
	"slices"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func TestAppendDouble(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "3.0": 3, "9999999.5": 9999999.5, "1.0E7": 1e7, "0.001": 0.001,
		"-2.5E-4": -0.00025, "1.0E100": 1e100, "1.0E-10": 1e-10, "4.9E-324": math.SmallestNonzeroFloat64,
		"1.7976931348623157E308": math.MaxFloat64, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		if got := string(AppendDouble([]byte("x"), f)); got != "x"+want {
			t.Errorf("got %s, want x%s", got, want)
		}
	}
	for want, f := range map[string]float32{"0.1": 0.1, "0.001": 0.001, "1.4E-45": math.SmallestNonzeroFloat32, "1.0E10": 1e10} {
		if got := string(AppendFloat(nil, f)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseDouble(t *testing.T) {
	for text, want := range map[string]float64{
		"1.": 1, ".5": .5, " \t+2.5\x00": 2.5, "1.5f": 1.5, "2D": 2, "1.d": 1, "0x1.8p1": 3, "0x1p1f": 2,
		"1e999": math.Inf(1), "1e-999": 0, "-Infinity": math.Inf(-1),
	} {
		if got, err := ParseDouble([]byte(text)); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "inf", "inff", "nan", "infinity", "1_0", "0x_1p1", "0x1f", "0x10", "1ff", "f", ".", "1e", "NaNd"} {
		if got, err := ParseDouble([]byte(text)); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzParseDouble(f *testing.F) {
	f.Add("1.5e-7f")
	f.Fuzz(func(t *testing.T, text string) {
		x, err := ParseDouble([]byte(text))
		if err != nil {
			return
		}
		if again, err := ParseDouble(AppendDouble(nil, x)); err != nil || math.Float64bits(again) != math.Float64bits(x) {
			t.Errorf("%v came back as %v, %v", x, again, err)
		}
	})
}

func TestAppendText(t *testing.T) {
	for raw, want := range map[string]string{
		"café": "café", "caf\xe9": "caf�", "\x80\x80": "��", "\xe2\x82a": "�a", "\xf0\x9f\xa6": "�",
		"\xed\xa0\x80\x80": "��", "\xed\xa0a": "�a", "\xc0\x80": "��", "\xe0\x80\x80": "���", "\xf4\x90\x80": "���", "�\xff": "��",
	} {
		if got := string(AppendText(nil, []byte(raw))); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func FuzzAppendText(f *testing.F) {
	f.Add([]byte("\xed\xa0\x80\xf0\x9f"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if got := AppendText(nil, raw); !utf8.Valid(got) {
			t.Errorf("got %q", got)
		}
	})
}

func TestCompareUTF16(t *testing.T) {
	text := rapid.SliceOfN(rapid.SampledFrom([]rune("aé\ud7ff\ue000ｗ\uffff🦊🦋\U0010ffff")), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		if got, want := CompareUTF16([]byte(string(a)), []byte(string(b))), slices.Compare(utf16.Encode(a), utf16.Encode(b)); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
