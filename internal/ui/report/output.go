package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gostream/internal/ui/progress"
)

// How much of the output a page shows, as text and as a chart that can still be read.
const (
	maxShownLines  = 20
	maxRowBars     = 30
	maxColumnBars  = 500
	maxValueFields = 3
)

// outputView shows the first lines of the output, with a chart for each field of numbers.
type outputView struct {
	Text   string
	Charts []*chart
}

func newOutputView(head []byte) outputView {
	lines := strings.Split(string(head), "\n")
	var shown []string
	for _, line := range firstOf(lines, maxShownLines) {
		shown = append(shown, label(line))
	}
	// What follows the last line end is nothing, or a line cut short.
	rows, values := numericTable(firstOf(lines[:len(lines)-1], maxColumnBars))
	view := outputView{Text: strings.TrimRight(strings.Join(shown, "\n"), "\n")}
	for field := range values {
		if c := outputChart(rows, values, field); c != nil {
			view.Charts = append(view.Charts, c)
		}
	}
	return view
}

// numericTable cuts lines into fields, and counts how many at the end of every line are numbers. The first is always a key.
func numericTable(lines []string) (rows [][]string, values int) {
	separator := ""
	for _, line := range lines {
		// A record without a value still ends in a tab.
		line = strings.TrimRight(line, "\t\r ")
		if line == "" {
			continue
		}
		if separator == "" {
			separator, values = separatorOf(line), maxValueFields
		}
		fields := strings.Split(line, separator)
		numbers := 0
		for numbers < min(values, len(fields)-1) && isNumber(fields[len(fields)-1-numbers]) {
			numbers++
		}
		rows, values = append(rows, fields), numbers
	}
	return rows, values
}

func separatorOf(line string) string {
	for _, separator := range []string{"\t", ","} {
		if strings.Contains(line, separator) {
			return separator
		}
	}
	return " "
}

func number(text string) (float64, error) { return strconv.ParseFloat(strings.TrimSpace(text), 64) }

func isNumber(text string) bool {
	_, err := number(text)
	return err == nil
}

// outputChart draws one of the last values fields of rows, or nothing if none of its numbers is finite.
func outputChart(rows [][]string, values, field int) *chart {
	var bars []bar
	for _, fields := range rows {
		keys := len(fields) - values
		text := strings.TrimSpace(fields[keys+field])
		value, _ := number(text)
		bars = append(bars, bar{Label: label(strings.Join(fields[:keys], " ")), Text: progress.Clip(text, 24), value: value})
	}
	if !slices.ContainsFunc(bars, func(b bar) bool { return isFinite(b.value) }) {
		return nil
	}
	var c *chart
	if len(bars) > 2 && !slices.ContainsFunc(bars, func(b bar) bool { return !isNumber(b.Label) }) {
		c = columnChart("output", placeByKey(bars))
		c.Caption = "The first " + progress.Count(len(c.Bars), "line") + ", in numeric order of their keys"
	} else {
		c = rowChart("output", firstOf(bars, maxRowBars))
		c.Caption = "The first " + progress.Count(len(c.Bars), "line")
	}
	if values > 1 {
		c.Caption += fmt.Sprintf(": value %d of %d", field+1, values)
	}
	return c
}

// placeByKey orders bars by their numeric labels. Where those fit on one scale, empty bins become gaps.
func placeByKey(bars []bar) []bar {
	key := func(b bar) float64 {
		x, _ := number(b.Label)
		return x
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(key(a), key(b)) })
	binWidth := math.Inf(1)
	for i := 1; i < len(bars); i++ {
		binWidth = min(binWidth, key(bars[i])-key(bars[i-1]))
	}
	bin := func(b bar) float64 { return math.Round((key(b) - key(bars[0])) / binWidth) }
	// A repeated or non-finite key makes this NaN or infinite.
	toScale := bin(bars[len(bars)-1]) < maxColumnBars
	for i := range bars {
		bars[i].slot = i
		if toScale {
			bars[i].slot = int(bin(bars[i]))
		}
	}
	return bars
}
