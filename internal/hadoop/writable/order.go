package writable

import (
	"encoding/binary"
	"math"
)

// Java gives every NaN these bits before it compares or hashes one.
const (
	floatNaN  = 0x7fc00000
	doubleNaN = 0x7ff8000000000000
)

// Rank returns a function that appends 8 bytes which sort as Hadoop sorts the
// type, or nil if the content already does.
func (t Type) Rank() func(dst, content []byte) []byte {
	switch t {
	case Byte, Int, Long, VInt, VLong:
		return func(dst, content []byte) []byte { return appendRank(dst, t.integer(content)) }
	case Float, Double:
		return func(dst, content []byte) []byte { return appendRank(dst, floatingOrder(content)) }
	}
	return nil
}

func appendRank(dst []byte, order int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(order)^1<<63)
}

// floatingOrder orders as Double.compare does: -0.0 before 0.0, and NaN last.
func floatingOrder(content []byte) int64 {
	bits := doubleBits(floating(content))
	if bits < 0 {
		return bits ^ math.MaxInt64
	}
	return bits
}

func doubleBits(f float64) int64 {
	if math.IsNaN(f) {
		return doubleNaN
	}
	return int64(math.Float64bits(f))
}

// Hash returns the type's hashCode, or nil if that is the hash of its content
// bytes or is unknown.
func (t Type) Hash() func(content []byte) int32 {
	switch t {
	case Byte, Int, Long, VInt, VLong:
		// Unlike Java's Long and Double, the Writables drop the upper half.
		return func(content []byte) int32 { return int32(t.integer(content)) }
	case Double:
		return func(content []byte) int32 { return int32(doubleBits(floating(content))) }
	case Float:
		return func(content []byte) int32 {
			if math.IsNaN(floating(content)) {
				return floatNaN
			}
			return int32(signed(content))
		}
	case Boolean:
		return func(content []byte) int32 {
			if content[0] != 0 {
				return 0
			}
			return 1
		}
	case Null:
		return func([]byte) int32 { return 0 }
	}
	return nil
}
