package writable

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// MaxVLongBytes is the size of the longest vint.
const MaxVLongBytes = 9

// AppendVLong appends value as a vint, Hadoop's integer of variable length.
func AppendVLong(dst []byte, value int64) []byte {
	if value >= -112 && value <= 127 {
		return append(dst, byte(value))
	}
	first := -112
	if value < 0 {
		value, first = ^value, -120
	}
	size := (bits.Len64(uint64(value)) + 7) / 8
	dst = append(dst, byte(first-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(value>>(8*size)))
	}
	return dst
}

// ParseVLong returns the vint that starts data and its size, which is 0 if
// data ends first.
func ParseVLong(data []byte) (value int64, size int) {
	if len(data) == 0 {
		return 0, 0
	}
	first := int(int8(data[0]))
	if first >= -112 {
		return int64(first), 1
	}
	size, complement := -111-first, int64(0)
	if first < -120 {
		size, complement = -119-first, -1
	}
	if len(data) < size {
		return 0, 0
	}
	for _, b := range data[1:size] {
		value = value<<8 | int64(b)
	}
	return value ^ complement, size
}

func appendLength(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

// signed reads an integer of 1, 4 or 8 bytes.
func signed(data []byte) int64 {
	switch len(data) {
	case 1:
		return int64(int8(data[0]))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(data)))
	}
	return int64(binary.BigEndian.Uint64(data))
}

// floating reads a float or a double.
func floating(data []byte) float64 {
	if len(data) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(data)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(data))
}

// integer reads the content of one of the integer types.
func (t Type) integer(content []byte) int64 {
	if t == VInt || t == VLong {
		value, _ := ParseVLong(content)
		return value
	}
	return signed(content)
}
