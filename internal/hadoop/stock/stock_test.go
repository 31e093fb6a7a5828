package stock

import (
	"fmt"
	"strings"
	"testing"

	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
)

var lines = writable.Schema{Key: writable.Long, Value: writable.Text}

func long(n byte) string { return string([]byte{7: n}) }

// run gives the class each pair count times, and shows its records as "key=value*count;".
func run(c Class, role Role, s Settings, in writable.Schema, count uint64, pairs ...string) (string, error) {
	out, err := c.Schema(role, s, in)
	if err != nil {
		return "", err
	}
	var input record.Batch
	for i := 0; i < len(pairs); i += 2 {
		input.Append([]byte(pairs[i]), []byte(pairs[i+1]))
		input.Repeat(count)
	}
	var shown []byte
	err = c.Run(role, s, in, input.Flush, func(b *record.Batch) error {
		for i := range b.Spans {
			shown, _ = out.Key.AppendText(shown, b.Key(i))
			shown, _ = out.Value.AppendText(append(shown, '='), b.Value(i))
			if b.Count(i) > 1 {
				shown = fmt.Appendf(shown, "*%d", b.Count(i))
			}
			shown = append(shown, ';')
		}
		return nil
	})
	return string(shown), err
}

func TestClasses(t *testing.T) {
	const maxLong = "\x7f\xff\xff\xff\xff\xff\xff\xff"
	ints := writable.Schema{Key: writable.Text, Value: writable.Int}
	for _, c := range []struct {
		class    Class
		role     Role
		settings Settings
		in       writable.Schema
		count    uint64
		pairs    []string
		want     string
	}{
		{IdentityMapper, AsMapper, Settings{}, lines, 1, []string{long(3), "a"}, "3=a;"},
		{InverseMapper, AsMapper, Settings{}, lines, 2, []string{long(3), "a"}, "a=3*2;"},
		{TokenCountMapper, AsMapper, Settings{}, lines, 1, []string{long(0), " a,\tb\fc\vd \xff"}, "a,=1;b=1;c\vd=1;�=1;"},
		{LongSumReducer, AsReducer, Settings{}, wordCounts, 3, []string{"a", long(1), "a", long(2), "b", long(1)}, "a=9;b=3;"},
		{LongSumReducer, AsReducer, Settings{}, textPairs, 3, []string{"a", "-2"}, "a=-6;"},
		{LongSumReducer, AsReducer, Settings{}, ints, 3, []string{"a", "\x00\x00\x00\x02"}, "a=6;"},
		{LongSumReducer, AsCombiner, Settings{}, ints, 3, []string{"a", "\x00\x00\x00\x02"}, "a=2*3;"},
		{LongSumReducer, AsCombiner, Settings{}, wordCounts, 2, []string{"a", maxLong}, "a=9223372036854775807*2;a=0;"},
		{LongSumReducer, AsReducer, Settings{}, wordCounts, 2, []string{"a", maxLong}, `key "a": the sum 18446744073709551614 does not fit in a LongWritable`},
		{AggregateReducer, AsReducer, Settings{}, wordCounts, 2, []string{"LongValueSum:a", long(4)}, "a=8;"},
		{AggregateReducer, AsCombiner, Settings{}, textPairs, 2, []string{"LongValueSum:a", "4"}, "LongValueSum:a=8;"},
		{AggregateReducer, AsReducer, Settings{MaxUniqueValues: 1}, textPairs, 1, []string{"UniqValueCount:", "a", "UniqValueCount:", "b", "UniqValueCount:", "c"}, "=2;"},
		{FieldSelection, AsMapper, Settings{FieldSeparator: ",", MapFields: "3,0:4-,-1,2-"}, lines, 1, []string{long(0), "a,b,c,d,e", long(0), "h,,j,,"}, "d,a=a,b,c,d,e;,h=h,,j;"},
		{FieldSelection, AsMapper, Settings{FieldSeparator: "|", MapFields: ":1-"}, lines, 1, []string{long(0), "a|b|c"}, "b|c=;"},
		{FieldSelection, AsMapper, Settings{FieldSeparator: "::", MapFields: "1:0,2"}, textPairs, 1, []string{"k", "a::b"}, "a=k::b;"},
		{FieldSelection, AsMapper, Settings{}, lines, 1, []string{long(0), "a\tb"}, "a\tb=;"},
		{FieldSelection, AsReducer, Settings{ReduceFields: "2,0:"}, textPairs, 2, []string{"k", "a\tb"}, "b\tk=(null)*2;"},
		{FieldSelection, AsReducer, Settings{ReduceFields: ":0"}, lines, 1, []string{long(7), "a"}, "(null)=7;"},
	} {
		got, err := run(c.class, c.role, c.settings, c.in, c.count, c.pairs...)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s %+v %q: got %q, want %q", c.class, c.settings, c.pairs, got, c.want)
		}
	}
}

func TestJavaPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern    string
		group      int
		line, want string
	}{
		{`code=(\d+)`, 1, "code=200 code=٣ code=503", "200 503"},
		{`\w+`, 0, "naïve", "na ve"},
		{`a*`, 0, "baa", " aa "},
		{`(?<=\$)\d+(?!%)`, 0, "$12 7 $3%", "12"},
		{`(?<c>\w)(\w)\k<c>1`, 2, "aba1 abc1", "b"},
		{`(a)|b`, 1, "ab", "a"},
		{`\Q1+(é]\E+`, 0, "1+(é]] 11", "1+(é]]"},
		{`a*+a|(?:bc)++d|[x+]{1,2}+x`, 0, "aaa bcbcd xx x+x", "bcbcd x+x"},
		{`\p{Alpha}+[\p{Digit}\p{Punct}]\P{Lower}`, 0, "éab!C", "ab!C"},
		{`\p{IsGreek}\p{Lu}\pL\h`, 0, "αÉe\t", "αÉe\t"},
		{`\S+`, 0, "a\vb", "a b"},
		{`[^\s]+|x[\S]`, 0, "a\vb", "a b"},
		{`a[^\S\t]b|c[\s-]d|e[\s-_]f`, 0, "a\tb a\vb c-d e-f e_f eAf", "a\vb c-d e-f e_f"},
		{`(?i)\S\s?`, 0, "Ké\v", "K é\v"},
		{`.+`, 0, "a\u2028b\u0085c\rd", "a b c d"},
		{`[.]|\.|\Q.\E`, 0, "a.", "."},
		{`(?s).+`, 0, "a\u2028b", "a\u2028b"},
		{`(?s:a.)b.?`, 0, "a\rb\r", "a\rb"},
		{`(a(?is).)b.?`, 0, "a\rb\r", "a\rb"},
		{`(?s)a.(?-s:b.?).`, 0, "a\rb\rc", "a\rb\r"},
		{`(?i:ab)++c`, 0, "aBAbc", "aBAbc"},
		{`(?i)[]a]+?`, 0, "A]", "A ]"},
	} {
		got, err := run(RegexMapper, AsMapper, Settings{Regex: c.pattern, RegexGroup: c.group}, lines, 1, long(0), c.line)
		if want := strings.ReplaceAll(c.want+" ", " ", "=1;"); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.pattern, got, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct {
		class    Class
		settings Settings
		want     string
	}{
		{RegexMapper, Settings{}, "needs a pattern"},
		{RegexMapper, Settings{Regex: "(a"}, "mapreduce.mapper.regex: "},
		{RegexMapper, Settings{Regex: "[a-z&&[^b]]"}, "does not support &&"},
		{RegexMapper, Settings{Regex: "(a)", RegexGroup: 2}, "no group 2"},
		{FieldSelection, Settings{MapFields: "a:1"}, `cannot read "a:1"`},
		{FieldSelection, Settings{MapFields: "0:0-2000000000"}, "from 0 to 1000000"},
	} {
		if _, err := c.class.Schema(AsMapper, c.settings, lines); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %s", c.settings, err, c.want)
		}
	}
}

func TestEveryNameIsFound(t *testing.T) {
	for _, name := range append(Names(), "AGGREGATE") {
		class, found := Mapper(name)
		if !found {
			class, _ = Reducer(name)
		}
		if _, err := class.Schema(AsReducer, Settings{Regex: "a"}, textPairs); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, found := Mapper(string(LongSumReducer)); found {
		t.Error("a reducer was taken for a mapper")
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`(?<a>[\p{Alpha}\Q]\E])*+\k<a>\`, "1-,-2:3", "a,b")
	f.Fuzz(func(t *testing.T, pattern, fields, line string) {
		s := Settings{Regex: pattern, MapFields: fields}
		if _, err := RegexMapper.Schema(AsMapper, s, lines); err != nil && !strings.Contains(err.Error(), "mapreduce.mapper.regex") {
			t.Errorf("the error does not name the property: %v", err)
		}
		if got, err := run(FieldSelection, AsMapper, s, lines, 1, long(0), line); err == nil && got == "" {
			t.Error("a line was lost")
		}
	})
}
