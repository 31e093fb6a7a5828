package aggregate

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gostream/internal/hadoop/java"
)

// A histogram adds up a count for each item, and reports on those totals.
type histogram struct {
	index    map[string]int // into totals
	totals   []int128
	sorted   []int64
	repaired []byte
}

func (h *histogram) reset() { h.index, h.totals = emptied(h.index), h.totals[:0] }

func (h *histogram) add(value []byte, count uint64) (err error) {
	item, weight := java.Text(value, &h.repaired), int64(1)
	if tab := bytes.LastIndexByte(item, '\t'); tab >= 0 {
		if weight, err = parseLong(item[tab+1:]); err != nil {
			return err
		}
		item = item[:tab]
	}
	i, known := h.index[string(item)]
	if !known {
		i, h.totals = len(h.totals), append(h.totals, int128{})
		h.index[string(item)] = i
	}
	h.totals[i].add(weight, count)
	return nil
}

// appendResult appends the number of items, and then the least, median and
// greatest total with their mean and standard deviation.
func (h *histogram) appendResult(dst []byte) ([]byte, error) {
	var sum int128
	h.sorted = h.sorted[:0]
	for _, total := range h.totals {
		n, fits := total.int64()
		if !fits {
			return nil, fmt.Errorf("an item's count of %v does not fit in 64 bits", total.big())
		}
		h.sorted = append(h.sorted, n)
		sum.add(n, 1)
	}
	totals, n := h.sorted, len(h.sorted)
	slices.Sort(totals)

	small, fits := sum.int64()
	mean := float64(small)
	if !fits {
		mean, _ = sum.big().Float64()
	}
	mean /= float64(n)
	var squares float64
	for _, total := range totals {
		gap := float64(total) - mean
		squares += float64(gap * gap) // the conversion forbids a fused multiply-add
	}
	for _, figure := range []int64{int64(n), totals[0], totals[n/2], totals[n-1]} {
		dst = append(strconv.AppendInt(dst, figure, 10), '\t')
	}
	dst = append(java.AppendDouble(dst, mean), '\t')
	return java.AppendDouble(dst, math.Sqrt(squares/float64(n))), nil
}

func (h *histogram) summarize(out *output) {
	for _, item := range slices.Sorted(maps.Keys(h.index)) {
		h.totals[h.index[item]].split(func(total int64, count uint64) {
			out.emit(strconv.AppendInt(append(append(out.value, item...), '\t'), total, 10), count)
		})
	}
}
