package aggregate

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/record"
)

func (f Function) of(rows []row) (string, error) {
	out, err := through(func(_ Options, source record.Source, sink record.Sink) error { return f.Run(source, sink) }, Options{}, rows)
	var results []string
	for _, r := range out {
		results = append(results, r.value)
	}
	return strings.Join(results, "|"), err
}

func TestFunctions(t *testing.T) {
	for _, c := range []struct {
		f            Function
		values, want string
	}{
		{Sum, "0.1|0.2", "0.3"},
		{Sum, "1.50|1.5|-3", "0.00"},
		{Sum, " 7|+1\t|-.5|2.", "9.5"},
		{Sum, "1e3|-1E-05", "999.99999"},
		{Sum, "-0.001|-0", "-0.001"},
		{Sum, "9223372036854775807|1", "9223372036854775808"},
		{Sum, "-99999999999999999999999999999999999999999|-1", "-100000000000000000000000000000000000000000"},
		{Count, "x||x", "3"},
		{Max, "9|100|-200", "100"},
		{Max, "9007199254740992|9007199254740993", "9007199254740993"},
		{Min, "1e2| 7.50|8", "7.50"},
		{Min, "1.0|1|01.00", "01.00"},
		{First, "|b", ""},
	} {
		values := strings.Split(c.values, "|")
		// The second key shows what the first has left behind.
		got, err := c.f.of(append(rowsOf("a", 1, values...), rowsOf("b", 1, values...)...))
		if want := c.want + "|" + c.want; got != want || err != nil {
			t.Errorf("%s of %q = %q, %v; want %q", c.f, c.values, got, err, want)
		}
	}
}

func TestWhatIsNoNumberIsQuoted(t *testing.T) {
	for _, value := range []string{"", "nine", ".", "-", "1,5", "1.2.3", "1 2", "--1", "1e", "e5", "0x10", "1_0", "nan", "inf", "1e10000"} {
		for _, f := range []Function{Sum, Min, Max} {
			if _, err := f.of(rowsOf("k", 1, "1", value)); err == nil || !strings.Contains(err.Error(), `key "k": the value "`+value+`"`) {
				t.Errorf("%s of %q: %v", f, value, err)
			}
		}
	}
}

func exact(t interface{ Fatalf(string, ...any) }, text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is no number", text)
	}
	return r
}

func TestFunctionsAgreeWithFractions(t *testing.T) {
	number := rapid.StringMatching(`-?[0-9]{1,22}(\.[0-9]{0,22})?(e-?[0-5]?[0-9])?`)
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		want := map[Function]*big.Rat{Sum: new(big.Rat), Count: new(big.Rat)}
		for _, text := range rapid.SliceOfN(number, 1, 8).Draw(t, "values") {
			count := rapid.Uint64Range(1, 1<<60).Draw(t, "count")
			value, times := exact(t, text), new(big.Rat).SetUint64(count)
			rows = append(rows, row{"k", text, count})
			want[Count].Add(want[Count], times)
			want[Sum].Add(want[Sum], times.Mul(times, value))
			for f, sign := range map[Function]int{Min: -1, Max: 1} {
				if want[f] == nil || value.Cmp(want[f]) == sign {
					want[f] = value
				}
			}
		}
		for f, result := range want {
			if got, err := f.of(rows); err != nil || exact(t, got).Cmp(result) != 0 {
				t.Fatalf("%s = %s, %v; want %v", f, got, err, result)
			}
		}
	})
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"7", " -.5", "1e-05", "999999999999999999.9", "1e9999", "1e+"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseDecimal([]byte(text))
		if err != nil {
			return
		}
		if written := string(d.append(nil)); exact(t, written).Cmp(exact(t, strings.TrimSpace(text))) != 0 {
			t.Errorf("%q was read as %s", text, written)
		}
	})
}

func TestShrinkChangesNoResultAndNoCount(t *testing.T) {
	value := rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{0,3})?|1|1\.0`)
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom([]Function{Sum, Count, Min, Max}).Draw(t, "function")
		rows := rapid.SliceOf(rapid.Custom(func(t *rapid.T) row {
			return row{rapid.StringMatching(`[ab]`).Draw(t, "key"), value.Draw(t, "value"), 1}
		})).Draw(t, "rows")
		shrunk, err := through(func(_ Options, source record.Source, sink record.Sink) error { return f.Shrink(nil, source, sink) }, Options{}, rows)
		if err != nil {
			t.Fatal(err)
		}
		for _, list := range [][]row{rows, shrunk} {
			slices.SortFunc(list, func(a, b row) int { return strings.Compare(a.key, b.key) })
		}
		for _, g := range []Function{f, Count} {
			want, _ := g.of(rows)
			if got, err := g.of(shrunk); got != want || err != nil {
				t.Fatalf("%s = %s, %v; want %s", g, got, err, want)
			}
		}
	})
}
