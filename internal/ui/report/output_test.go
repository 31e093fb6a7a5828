package report

import (
	"fmt"
	"strings"
	"testing"
)

// sketch writes each bar as label[@slot] from+size.
func sketch(charts []*chart) string {
	var out []string
	for _, c := range charts {
		var bars []string
		for _, b := range c.Bars {
			if c.Upright {
				b.Label += fmt.Sprint("@", b.slot)
			}
			bars = append(bars, fmt.Sprintf("%s %.0f+%.0f", b.Label, b.From, b.Size))
		}
		out = append(out, strings.Join(bars, ", "))
	}
	return strings.Join(out, " | ")
}

var outputCases = []struct{ name, head, want string }{
	{"names keep their order", "b\t1\na\t4\n", "b 0+25, a 0+100"},
	{"negatives go left of zero", "a\t-1\nb\t3\n", "a 0+25, b 25+75"},
	{"no length if not finite", "a\tNaN\nb\t2\nc\t-inf\n", "a 0+0, b 0+100, c 0+0"},
	{"largest floats", "a\t-1.7e308\nb\t1.7e308\n", "a 0+50, b 50+50"},
	{"all zero", "a\t0\n", "a 0+0"},
	{"numeric keys, with gaps", "-0.1\t1\n-0.2\t2\n0.3\t4\n", "-0.2@0 0+50, -0.1@1 0+25, 0.3@5 0+100"},
	{"keys too far apart", "1\t1\n1000000\t1\n2\t1\n", "1@0 0+100, 2@1 0+100, 1000000@2 0+100"},
	{"repeated and NaN keys", "1\t1\nnan\t1\n1\t2\n", "nan@0 0+50, 1@1 0+50, 1@2 0+100"},
	{"two values", "a\t1\t2\nb\t2\t1\n", "a 0+50, b 0+100 | a 0+100, b 0+50"},
	{"key of two fields", "a\tx\t1\nb\t7\t2\n", "a x 0+50, b 7 0+100"},
	{"printed with a space", "a 1\t\r\nb 2\t\r\n", "a 0+50, b 0+100"},
	{"commas", "a, 1\t\nb, 2\t\n", "a 0+50, b 0+100"},
	{"last line cut short", "a\t10\nb\t2", "a 0+100"},
	{"a value is not a number", "a\t1\nb\tx\n", ""},
	{"only NaN", "a\tnan\n", ""},
	{"no values", "1\t\n2\t\n", ""},
	{"empty", "", ""},
}

func TestOutputCharts(t *testing.T) {
	for _, c := range outputCases {
		if got := sketch(newOutputView([]byte(c.head)).Charts); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzBarsStayInsideTheChart(f *testing.F) {
	for _, c := range outputCases {
		f.Add([]byte(c.head))
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		for _, c := range newOutputView(head).Charts {
			for _, b := range c.Bars {
				if inside := b.From >= 0 && b.Size >= 0 && b.From+b.Size < 100.01 && b.Left >= 0 && b.Left+c.Width < 100.01; !inside {
					t.Fatalf("%+v", b)
				}
			}
		}
	})
}
