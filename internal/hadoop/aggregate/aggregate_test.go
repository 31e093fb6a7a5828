package aggregate

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/hadoop/java"
	"gostream/internal/record"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

type row struct {
	key, value string
	count      uint64
}

// sourceOf sends three rows to a batch, so that groups span batches.
func sourceOf(rows []row) record.Source {
	return func(sink record.Sink) error {
		var b record.Batch
		for chunk := range slices.Chunk(rows, 3) {
			for _, r := range chunk {
				b.Append([]byte(r.key), []byte(r.value))
				b.Repeat(r.count)
			}
			if err := b.Flush(sink); err != nil {
				return err
			}
		}
		return nil
	}
}

func through(step func(Options, record.Source, record.Sink) error, o Options, rows []row) (out []row, err error) {
	err = step(o, sourceOf(rows), func(b *record.Batch) error {
		for i := range b.Spans {
			out = append(out, row{string(b.Key(i)), string(b.Value(i)), b.Count(i)})
		}
		return nil
	})
	return out, err
}

func rowsOf(key string, count uint64, values ...string) (rows []row) {
	for _, value := range values {
		rows = append(rows, row{key, value, count})
	}
	return rows
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		rows []row
		want string
	}{
		{rowsOf("longvaluesum:k", 2, "3", "+4", "-002"), "10"},
		{rowsOf("LongValueSum:k", 4, "9223372036854775807"), "36893488147419103228"},
		{rowsOf("LongValueSum:k", 2, "-9223372036854775808"), "-18446744073709551616"},
		{rowsOf("LongValueMax:k", 1, "-40", "-7"), "-7"},
		{rowsOf("LongValueMin:k", 1, "0100", "9"), "9"},
		{rowsOf("DoubleValueSum:k", 1, "0.1", "0.2"), "0.30000000000000004"},
		{rowsOf("DoubleValueSum:k", 1, "-0.0"), "0.0"},
		{rowsOf("DoubleValueSum:k", 1, "1e308", "1e308"), "Infinity"},
		{rowsOf("DoubleValueSum:k", 1, "1e308", "1e308", "-1e308"), "1.0E308"},
		{rowsOf("DoubleValueSum:k", 1, "Infinity", "1", "-Infinity"), "NaN"},
		{rowsOf("DoubleValueSum:k", 1e18, "0.1"), "1.0E17"},
		{rowsOf("StringValueMax:k", 1, "ｗ", "🦊"), "ｗ"},
		{rowsOf("StringValueMin:k", 1, "a", "", "b"), ""},
		{rowsOf("UniqValueCount:k", 5, "b", "", "\xff", "b", "\x80"), "3"},
		{rowsOf("ValueHistogram:k", 1, "s\t1", "m\t4", "x\tl\t20", "m\t3", "s", "l\t11"), "4\t2\t11\t20\t10.0\t6.59545297913646"},
	} {
		if got, err := through(Reduce, Options{}, c.rows); err != nil || !slices.Equal(got, []row{{"k", c.want, 1}}) {
			t.Errorf("%v: got %v, %v; want %q", c.rows, got, err, c.want)
		}
	}
}

func TestKeysStartAfresh(t *testing.T) {
	var rows, want []row
	for name, result := range map[string]string{
		"LongValueSum": "#", "LongValueMax": "#", "StringValueMax": "#", "DoubleValueSum": "#.0",
		"UniqValueCount": "1", "ValueHistogram": "1\t1\t1\t1\t1.0\t0.0",
	} {
		for _, n := range []string{"9", "5"} {
			rows = append(rows, row{name + ":a:" + n, n, 1})
			want = append(want, row{"a:" + n, strings.ReplaceAll(result, "#", n), 1})
		}
	}
	if got, err := through(Reduce, Options{}, rows); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadRecords(t *testing.T) {
	for want, rows := range map[string][]row{
		`key "LongValueSum:a": For input string: "1.5"`: rowsOf("LongValueSum:a", 1, "1.5"),
		`For input string: "9223372036854775808"`:       rowsOf("LongValueMax:a", 1, "9223372036854775808"),
		`For input string: "nan"`:                       rowsOf("DoubleValueSum:a", 1, "nan"),
		`For input string: "x"`:                         rowsOf("ValueHistogram:a", 1, "a\tx"),
		`does not fit in 64 bits`:                       rowsOf("ValueHistogram:a", 2, "a\t9223372036854775807"),
		`key "Average:a": aggregate needs`:              rowsOf("Average:a", 1, "1"),
		`key "LongValueSum": aggregate needs`:           rowsOf("LongValueSum", 1, "1"),
		`not in sorted order`:                           rowsOf("UniqValueCount:a", 1, "b", "a"),
	} {
		if _, err := through(Reduce, Options{SortedValues: true}, rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSinkErrorIsReturned(t *testing.T) {
	var rows []row
	for i := range 10_000 {
		rows = append(rows, row{"LongValueSum:" + strconv.Itoa(i), "1", 1})
	}
	full, calls := errors.New("full"), 0
	if err := Combine(Options{}, sourceOf(rows), func(*record.Batch) error { calls++; return full }); !errors.Is(err, full) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

var (
	counts  = rapid.OneOf(rapid.Just(uint64(1)), rapid.Uint64Range(1, 1<<56))
	longs   = rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) })
	doubles = rapid.Map(
		rapid.OneOf(rapid.Float64(), rapid.Float64Range(-100, 100), rapid.SampledFrom([]float64{math.MaxFloat64, -math.MaxFloat64, 5e-324})),
		func(x float64) string { return string(java.AppendDouble(nil, x)) })
	words = rapid.SampledFrom([]string{"", "a", "b", "ｗ", "🦊", "\x80", "\xff", "�", "a\t3", "b\t-2"})
)

func drawRows(t *rapid.T, key string, values *rapid.Generator[string]) []row {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) row {
		return row{key, values.Draw(t, "value"), counts.Draw(t, "count")}
	}), 1, 12).Draw(t, "rows")
}

func TestSumsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for key, values := range map[string]*rapid.Generator[string]{"LongValueSum:": longs, "DoubleValueSum:": doubles} {
			rows, sum := drawRows(t, key, values), new(big.Rat)
			for _, r := range rows {
				term, _ := new(big.Rat).SetString(r.value)
				if values == doubles {
					x, _ := term.Float64()
					term.SetFloat64(x)
				}
				sum.Add(sum, term.Mul(term, new(big.Rat).SetUint64(r.count)))
			}
			want := sum.RatString()
			if x, _ := sum.Float64(); values == doubles {
				want = string(java.AppendDouble(nil, x))
			}
			if got, err := through(Reduce, Options{}, rows); err != nil || got[0].value != want {
				t.Fatalf("got %v, %v; want %s", got, err, want)
			}
		}
	})
}

func TestOrderAndCombinersChangeNothing(t *testing.T) {
	for name, values := range map[string]*rapid.Generator[string]{
		"LongValueSum": longs, "LongValueMax": longs, "LongValueMin": longs, "DoubleValueSum": doubles,
		"StringValueMax": words, "StringValueMin": words, "UniqValueCount": words, "ValueHistogram": words,
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			o := Options{MaxUniqueValues: rapid.Int64Range(0, 5).Draw(t, "cap"), SortedValues: rapid.Bool().Draw(t, "sorted")}
			rows := drawRows(t, name+":k", values)
			want, err := through(Reduce, Options{MaxUniqueValues: o.MaxUniqueValues}, rows)
			if err != nil {
				t.Fatal(err)
			}
			for range rapid.IntRange(0, 3).Draw(t, "passes") {
				rows = rapid.Permutation(rows).Draw(t, "order")
				cut := rapid.IntRange(0, len(rows)).Draw(t, "cut")
				combined, err := through(Combine, o, rows[:cut])
				if err != nil {
					t.Fatal(err)
				}
				rows = append(combined, rows[cut:]...)
			}
			if o.SortedValues {
				slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a.value, b.value) })
			}
			if got, err := through(Reduce, o, rows); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}))
	}
}

// Whatever a mapper prints, a combiner must not change the result, nor hide or cause a failure.
func FuzzAggregate(f *testing.F) {
	for _, name := range strings.Fields("LongValueSum LongValueMax DoubleValueSum StringValueMin UniqValueCount ValueHistogram Unknown") {
		f.Add(name+":k", "1\n-9223372036854775808\n7", uint8(2), uint8(1))
		f.Add(name+":", "a\t2\n1e308\nNaN\n\xff", uint8(0), uint8(2))
	}
	f.Fuzz(func(t *testing.T, key, lines string, count, cut uint8) {
		rows := rowsOf(key, uint64(count)+1, strings.Split(lines, "\n")...)
		want, wantErr := through(Reduce, Options{}, rows)
		n := int(cut) % (len(rows) + 1)
		got, err := through(Combine, Options{}, rows[:n])
		if err == nil {
			got, err = through(Reduce, Options{}, append(got, rows[n:]...))
		}
		if (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Errorf("with a combiner: %v, %v; without: %v, %v", got, err, want, wantErr)
		}
	})
}
