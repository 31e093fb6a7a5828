package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"gostream/internal/codec"
	"gostream/internal/format/table"
)

// A blockDecoder is what decompressing keeps from one block to the next.
type blockDecoder struct {
	decoded  []byte
	inflater io.ReadCloser
}

// decompress returns the records of the current block.
func (c *container) decompress() ([]byte, error) {
	switch c.codec {
	case "", "null":
		return c.stored, nil
	case "snappy":
		return c.decodeSnappy()
	case "lz4":
		return c.decodeLZ4()
	case "deflate":
		return c.decodeStream(c.inflate)
	case "zstandard":
		return c.decodeStream(decodeWith(codec.Zstd))
	case "xz":
		return c.decodeStream(decodeWith(codec.XZ))
	case "bzip2":
		return c.decodeStream(decodeWith(codec.BZip2))
	}
	return nil, fmt.Errorf("its compression, %q, is not supported; write the file with deflate, snappy or zstandard", c.codec)
}

func (c *container) decodeSnappy() (_ []byte, err error) {
	end := len(c.stored) - crc32.Size
	size, err := snappy.DecodedLen(c.stored[:max(0, end)])
	if err != nil {
		return nil, damageError(err.Error())
	}
	if c.decoded, err = table.Resize(c.memory, c.decoded, size); err != nil {
		return nil, err
	}
	if _, err := snappy.Decode(c.decoded, c.stored[:end]); err != nil {
		return nil, damageError(err.Error())
	}
	if crc32.ChecksumIEEE(c.decoded) != binary.BigEndian.Uint32(c.stored[end:]) {
		return nil, damageError("its checksum does not match")
	}
	return c.decoded, nil
}

// decodeLZ4 reads what fastavro writes, outside the specification: a little-endian size and a bare block.
func (c *container) decodeLZ4() (_ []byte, err error) {
	if len(c.stored) < 4 {
		return nil, errLength
	}
	if c.decoded, err = table.Resize(c.memory, c.decoded, int(binary.LittleEndian.Uint32(c.stored))); err != nil {
		return nil, err
	}
	if n, err := lz4.UncompressBlock(c.stored[4:], c.decoded); err != nil || n != len(c.decoded) {
		return nil, damageError("it is no LZ4 block of the size that it gives")
	}
	return c.decoded, nil
}

// A streamDecoder decodes src into the array of dst, or returns codec.ErrTooLarge if it would fill that.
type streamDecoder func(dst, src []byte) ([]byte, error)

// decodeStream decodes a block whose size is not stored. One that is too large
// for the buffer is begun again, so that memory is taken before it is used.
func (c *container) decodeStream(decode streamDecoder) (_ []byte, err error) {
	for size := max(cap(c.decoded), bufferBytes, len(c.stored)); ; {
		if c.decoded, err = table.Resize(c.memory, c.decoded, size); err != nil {
			return nil, err
		}
		data, err := decode(c.decoded[:cap(c.decoded)], c.stored)
		if err == nil {
			return data, nil
		} else if !errors.Is(err, codec.ErrTooLarge) {
			return nil, err
		}
		size = cap(c.decoded) + int(max(1, min(int64(cap(c.decoded)), c.memory.Left())))
	}
}

func decodeWith(c codec.Codec) streamDecoder {
	return func(dst, src []byte) ([]byte, error) { return c.Decode(dst[:0], src, len(dst)-1) }
}

// inflate ignores what follows the stream, since Python's writers leave part of a zlib trailer there.
func (c *container) inflate(dst, src []byte) ([]byte, error) {
	if c.inflater == nil {
		c.inflater = flate.NewReader(nil)
	}
	err := c.inflater.(flate.Resetter).Reset(bytes.NewReader(src), nil)
	size := 0
	for err == nil && size < len(dst) {
		var n int
		n, err = c.inflater.Read(dst[size:])
		size += n
	}
	switch {
	case err == nil:
		return nil, codec.ErrTooLarge
	case errors.Is(err, io.EOF):
		return dst[:size], nil
	}
	return nil, damageError("deflate: " + err.Error())
}
