package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// A Cutter cuts a line into key and value at the Fields-th Separator. A line
// with fewer is all key, as is every line when Separator is empty.
type Cutter struct {
	Separator []byte
	Fields    int // below 1 acts as 1
	// KeepSeparator starts the value with the separator, so that key and value together are the line.
	KeepSeparator bool
}

// CutLast cuts the one line, without an LF, that data holds from start on.
func (c Cutter) CutLast(data []byte, start int) Span {
	keyEnd := c.find(data, start)
	for fields := c.Fields; fields > 1 && keyEnd < len(data); fields-- {
		keyEnd = c.find(data, keyEnd+len(c.Separator))
	}
	return Span{uint32(start), uint32(keyEnd), uint32(min(keyEnd+c.gap(), len(data))), uint32(len(data))}
}

// gap is the number of bytes between a key and its value.
func (c Cutter) gap() int {
	if c.KeepSeparator {
		return 0
	}
	return len(c.Separator)
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// CutLines sends a block of LF-ended lines to sink as batches, without copying it.
func (c Cutter) CutLines(lines []byte, sink Sink) error {
	b := batches.Get().(*Batch)
	defer batches.Put(b)
	for len(lines) > 0 {
		c.fill(b, lines)
		lines = lines[len(b.Data):]
		err := sink(b)
		b.Data = nil
		if err != nil {
			return err
		}
	}
	return nil
}

// fill points b at as many of the lines as a batch holds. A search for the
// separator runs on past the line, and serves all lines up to
// the one in which it ends.
func (c Cutter) fill(b *Batch, lines []byte) {
	spans := slices.Grow(b.Spans[:0], batchSpans)[:batchSpans]
	width, gap := len(c.Separator), c.gap()
	start, n, found, allCut := 0, 0, -1, true
	for short := width == 1 && c.Fields <= 1; start < len(lines) && n < len(spans); n++ {
		if short {
			taken, next, cut := cutShort(lines, start, c.Separator[0], uint32(gap), spans[n:len(spans)-1])
			// Where lines are mostly long, looking for short ones only costs time.
			short = taken > 0 || n == 0 || start/n < 2*shortLine
			if n, start, allCut = n+taken, next, allCut && cut; start == len(lines) {
				break
			}
		}
		end := start + bytes.IndexByte(lines[start:], '\n')
		if found < start {
			found = c.find(lines, start)
		}
		for fields := c.Fields; fields > 1 && found+width <= end; fields-- {
			found = c.find(lines, found+width)
		}
		keyEnd, valueStart := found, found+gap
		if found+width > end {
			keyEnd, valueStart, allCut = end, end, false
		}
		spans[n] = Span{uint32(start), uint32(keyEnd), uint32(valueStart), uint32(end)}
		start = end + 1
	}
	b.Data, b.Spans, b.Separator = lines[:start], spans[:n], nil
	if allCut && !c.KeepSeparator {
		b.Separator = c.Separator
	}
}

// shortLine is two words. Up to this length, calling a search twice costs more than the search.
const shortLine = 16

// cutShort cuts lines from start on for as long as they are short and spans has room.
// It returns how many it cut, where the next starts, and whether all had the separator.
func cutShort(lines []byte, start int, separator byte, gap uint32, spans []Span) (n, next int, allCut bool) {
	const ones = 0x0101010101010101
	separators, uncut := ones*uint64(separator), uint32(0)
	for ; n < len(spans) && start+shortLine <= len(lines); n++ {
		line := lines[start : start+shortLine]
		low, high := binary.LittleEndian.Uint64(line), binary.LittleEndian.Uint64(line[8:])
		length := firstZero(low^ones*'\n', high^ones*'\n')
		if length == shortLine {
			break
		}
		at, key := uint32(start), min(firstZero(low^separators, high^separators), length)
		uncut |= (key ^ length) - 1
		spans[n] = Span{at, at + key, at + min(key+gap, length), at + length}
		start += int(length) + 1
	}
	return n, start, uncut>>31 == 0
}

// firstZero returns the index of the first zero among the bytes of two words, or 16. It has no branch, since lines vary.
func firstZero(low, high uint64) uint32 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	inLow, inHigh := uint32(bits.TrailingZeros64((low-ones)&^low&tops))/8, uint32(bits.TrailingZeros64((high-ones)&^high&tops))/8
	return inLow + inHigh&-(inLow/8)
}

// find returns the offset of the next separator, or the end of lines.
func (c Cutter) find(lines []byte, from int) int {
	n := -1
	if len(c.Separator) == 1 {
		n = bytes.IndexByte(lines[from:], c.Separator[0])
	} else if len(c.Separator) > 1 {
		n = bytes.Index(lines[from:], c.Separator)
	}
	if n < 0 {
		return len(lines)
	}
	return from + n
}
