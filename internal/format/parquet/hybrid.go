package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"
)

// A hybrid reads Parquet's mix of repeated and bit-packed runs, in batches.
// The library would expand all runs at once, and five bytes can hold 2^31 values.
type hybrid struct {
	data  []byte
	width int // of a value in bits, at most 32

	left     int // values in the current run
	repeated int32
	isPacked bool
	packed   []byte
	bit      int  // of the next value in packed
	reversed bool // see highBitFirst
}

// highBitFirst reads the BIT_PACKED levels of early writers: one run, packed from the other end of each byte.
func highBitFirst(data []byte, width, count int) hybrid {
	return hybrid{width: width, left: count, isPacked: true, packed: data, reversed: true}
}

// read fills dst and returns how many values there were, which are fewer only at the end of the data.
func (h *hybrid) read(dst []int32) (total int) {
	for total < len(dst) && (h.left > 0 || h.nextRun()) {
		part := dst[total:min(len(dst), total+h.left)]
		if h.isPacked {
			h.unpack(part)
		} else {
			for i := range part {
				part[i] = h.repeated
			}
		}
		h.left -= len(part)
		total += len(part)
	}
	return total
}

func (h *hybrid) nextRun() bool {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header > math.MaxUint32 {
		return false
	}
	data, count := h.data[n:], int(header>>1)
	h.isPacked, h.repeated = header&1 == 1 && h.width > 0, 0
	switch length := (h.width + 7) / 8; {
	case h.isPacked:
		// Some writers leave out the padding of the last run.
		length = min(count*h.width, len(data))
		h.packed, h.bit, h.left, h.data = data[:length], 0, 8*length/h.width, data[length:]
	case header&1 == 1:
		h.left, h.data = 8*count, data
	case length > len(data):
		return false
	default:
		for i, b := range data[:length] {
			h.repeated |= int32(b) << (8 * i)
		}
		h.left, h.data = count, data[length:]
	}
	return true
}

func (h *hybrid) unpack(dst []int32) {
	for len(dst) > 0 {
		// The library starts at a whole byte, and loads words that reach past the values.
		rest := h.packed[h.bit/8:]
		if h.bit%8 == 0 && !h.reversed && cap(rest) >= (len(dst)*h.width+7)/8+bitpack.PaddingInt32 {
			bitpack.Unpack(dst, rest[:cap(rest)], uint(h.width))
			h.bit += len(dst) * h.width
			return
		}
		dst[0], dst = h.unpackOne(), dst[1:]
	}
}

func (h *hybrid) unpackOne() int32 {
	var word [8]byte
	copy(word[:], h.packed[h.bit/8:])
	skipped := h.bit % 8
	h.bit += h.width
	if h.reversed {
		return int32(binary.BigEndian.Uint64(word[:]) << skipped >> (64 - h.width))
	}
	return int32(binary.LittleEndian.Uint64(word[:]) >> skipped & (1<<h.width - 1))
}
