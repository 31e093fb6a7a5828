package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"gostream/internal/format/table"
)

// The library decodes these encodings a page at a time. It allocates what the
// page asks for, so the count in the page is checked and paid for first.

var errEncoding = damaged("its values cannot be decoded")

// decodeFixed returns at most count values of a fixed width, end to end.
func (c *column) decodeFixed(encoding format.Encoding, data []byte, count int) ([]byte, error) {
	var stored int
	var decode func(dst, src []byte) ([]byte, error)
	switch {
	case encoding == format.ByteStreamSplit:
		stored = len(data) / c.width
		decode = func(dst, src []byte) ([]byte, error) {
			return new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(dst, src, c.width)
		}
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int32:
		stored, _ = measureDeltas(data)
		decode = asBytes(new(delta.BinaryPackedEncoding).DecodeInt32)
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int64:
		stored, _ = measureDeltas(data)
		decode = asBytes(new(delta.BinaryPackedEncoding).DecodeInt64)
	case encoding == format.ALP && c.physical == format.Float:
		stored, decode = countALP(data), asBytes(new(alp.Encoding).DecodeFloat)
	case encoding == format.ALP && c.physical == format.Double:
		stored, decode = countALP(data), asBytes(new(alp.Encoding).DecodeDouble)
	default:
		return nil, c.unsupported(encoding)
	}
	if stored < 0 || stored > count {
		return nil, errEncoding
	}
	var err error
	if c.decoded, err = table.Resize(c.r.memory, c.decoded, stored*c.width); err != nil {
		return nil, err
	}
	values, err := decode(c.decoded[:0], data)
	if err != nil {
		return nil, damaged("%w", err)
	}
	return values, nil
}

// asBytes makes a decoder of numbers yield their bytes, which are little-endian wherever gostream runs.
func asBytes[T any](decode func([]T, []byte) ([]T, error)) func(dst, src []byte) ([]byte, error) {
	return func(dst, src []byte) ([]byte, error) {
		values, err := decode(unsafecast.Slice[T](dst), src)
		return unsafecast.Slice[byte](values), err
	}
}

func countALP(data []byte) int {
	const countOffset = 3
	if len(data) < countOffset+4 {
		return -1
	}
	return int(binary.LittleEndian.Uint32(data[countOffset:]))
}

// decodeLengths takes at most count delta-encoded lengths from the start of data.
func (c *column) decodeLengths(dst []int32, data []byte, count int) (lengths []int32, rest []byte, err error) {
	stored, size := measureDeltas(data)
	if stored < 0 || stored > count {
		return dst, nil, errEncoding
	}
	if dst, err = table.Resize(c.r.memory, dst, stored); err != nil {
		return dst, nil, err
	}
	if lengths, err = new(delta.BinaryPackedEncoding).DecodeInt32(dst, data[:size]); err != nil {
		return dst, nil, damaged("%w", err)
	}
	return lengths, data[size:], nil
}

// measureDeltas returns the number of DELTA_BINARY_PACKED values at the start of data, or -1, and their size.
func measureDeltas(data []byte) (count, size int) {
	var header [4]uint64
	for i := range header {
		var n int
		if header[i], n = binary.Uvarint(data[size:]); n <= 0 {
			return -1, 0
		}
		size += n
	}
	perBlock, miniblocks, total := header[0], header[1], header[2]
	if miniblocks == 0 || miniblocks > perBlock || max(perBlock, total) >= 1<<31 {
		return -1, 0
	}
	perMiniblock := int(perBlock / miniblocks)
	for left := int(total) - 1; left > 0; { // The first value is in the header.
		_, n := binary.Uvarint(data[size:])
		if size += n + int(miniblocks); n <= 0 || size > len(data) {
			return -1, 0
		}
		for _, width := range data[size-int(miniblocks) : size] {
			if left > 0 {
				left, size = left-perMiniblock, min(size+perMiniblock*int(width)/8, len(data))
			}
		}
	}
	return int(total), size
}
