package sort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A frame describes one stored sort key. Buffers, runs in memory and runs on
// disk all hold the same bytes: a header word, the sort key and, if the frame
// is too large for the word, a trailer.
type frame struct {
	size             uint32 // of the sort key
	keyStart, keyEnd uint32 // where the escaped key lies in it
	column           uint32 // how many columns it shares with the one before it in a run
	count            uint64
	escaped          bool
}

const (
	headerBytes  = 8
	trailerBytes = 20
	// slack lets a word be loaded from the last byte of the last frame.
	slack = 8

	// A short header holds, from its low end: size, keyStart and keyEnd in 12 bits
	// each, column in 10 and count in 16. A long one holds only the size.
	longFlag      = 1 << 63
	escapedFlag   = 1 << 62
	maxShortSize  = 4000 // keeps its columns within 10 bits
	maxShortCount = 1<<16 - 1
	maxSortKey    = 1<<31 - 8 // so that offsets in a buffer fit 32 bits
)

var little = binary.LittleEndian

func (f *frame) isLong() bool { return f.size > maxShortSize || f.count > maxShortCount }

// length is the room that the frame takes.
func (f *frame) length() int {
	if f.isLong() {
		return headerBytes + int(f.size) + trailerBytes
	}
	return headerBytes + int(f.size)
}

// weight measures the work that a frame makes for its reader, who gets each of its repeats.
func (f *frame) weight() int64 { return (headerBytes + int64(f.size)) * int64(f.count) }

// frameLength reads the length of the frame that begins with this header.
func frameLength(header uint64) int {
	if header&longFlag != 0 {
		return headerBytes + int(uint32(header)) + trailerBytes
	}
	return headerBytes + int(header&0xfff)
}

// put writes header and trailer around the place of the sort key.
func (f *frame) put(b []byte) {
	header := uint64(f.size)
	if f.escaped {
		header |= escapedFlag
	}
	if !f.isLong() {
		little.PutUint64(b, header|uint64(f.keyStart)<<12|uint64(f.keyEnd)<<24|uint64(f.column)<<36|f.count<<46)
		return
	}
	little.PutUint64(b, header|longFlag)
	trailer := b[headerBytes+int(f.size):]
	little.PutUint32(trailer, f.keyStart)
	little.PutUint32(trailer[4:], f.keyEnd)
	little.PutUint32(trailer[8:], f.column)
	little.PutUint64(trailer[12:], f.count)
}

// get reads the frame at the start of b, which must hold all of it.
func (f *frame) get(b []byte) {
	header := little.Uint64(b)
	f.escaped = header&escapedFlag != 0
	if header&longFlag == 0 {
		f.size, f.keyStart, f.keyEnd = uint32(header)&0xfff, uint32(header>>12)&0xfff, uint32(header>>24)&0xfff
		f.column, f.count = uint32(header>>36)&0x3ff, header>>46&maxShortCount
		return
	}
	f.size = uint32(header)
	trailer := b[headerBytes+int(f.size):]
	f.keyStart, f.keyEnd = little.Uint32(trailer), little.Uint32(trailer[4:])
	f.column, f.count = little.Uint32(trailer[8:]), little.Uint64(trailer[12:])
}

// commonPrefix returns how many leading bytes a and b share.
func commonPrefix(a, b []byte) int {
	const longStep = 256
	n := min(len(a), len(b))
	i := 0
	for ; i+longStep <= n && bytes.Equal(a[i:i+longStep], b[i:i+longStep]); i += longStep {
	}
	for ; i+8 <= n; i += 8 {
		if diff := little.Uint64(a[i:]) ^ little.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
