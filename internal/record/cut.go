package record

import (
	"bytes"
	"encoding/binary"
	"math"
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
	if width == 1 && c.Fields <= 1 {
		n, start, allCut = cutShort(lines, c.Separator[0], uint32(gap), spans)
	}
	for ; start < len(lines) && n < len(spans); n++ {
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

// shortLine is the usual length up to which calling a search twice for each line costs more than marking all bytes.
const shortLine = 40

// cutShort cuts the first lines, 64 bytes at a time, for as long as they are short and spans has room.
// It returns how many it cut, where the next starts, and whether all had the separator.
func cutShort(lines []byte, separator byte, gap uint32, spans []Span) (n, next int, allCut bool) {
	line, key, uncut := uint32(0), uint32(math.MaxUint32), uint32(0)
	keysOnly := bytes.IndexByte(lines, separator) < 0
	for at := 0; at+64 <= len(lines) && n+64 <= len(spans) && at < shortLine*(n+8); at += 64 {
		block := (*[64]byte)(lines[at:])
		var separators uint64
		if !keysOnly {
			separators = matches(block, separator)
		}
		for ends := matches(block, '\n'); ends != 0; ends &= ends - 1 {
			end := uint32(at + bits.TrailingZeros64(ends))
			key = min(key, uint32(at+bits.TrailingZeros64(separators)), end)
			spans[n] = Span{line, key, min(key+gap, end), end}
			uncut |= (key ^ end) - 1
			n, line, key, separators = n+1, end+1, math.MaxUint32, separators&^(ends^(ends-1))
		}
		if separators != 0 {
			key = min(key, uint32(at+bits.TrailingZeros64(separators)))
		}
	}
	return n, int(line), uncut>>31 == 0
}

// matches returns a bit for each of 64 bytes, which is set where the byte is c.
func matches(block *[64]byte, c byte) (mask uint64) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	pattern := ones * uint64(c)
	for i := 0; i < len(block); i += 8 {
		word := binary.LittleEndian.Uint64(block[i:]) ^ pattern
		zeros := ^(word&lows + lows | word | lows)           // the top bit of each byte that is zero
		mask = mask>>8 | zeros*0x0002040810204081&(0xff<<56) // gathers those eight bits in the top byte
	}
	return mask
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
