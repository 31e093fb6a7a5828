package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"gostream/internal/codec"
)

// decompressSlack is the spare capacity after a page, with which decoders copy in whole words.
const decompressSlack = 32

var errDecodedSize = errors.New("it does not have the size that its header gives")

// zstdPages decodes straight into a page, so it needs no window, whatever the frame asks for.
var zstdPages = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// A decompressor decodes the pages of one reader.
type decompressor struct{ brotli *brotli.Reader }

// decompress fills dst exactly.
func (d *decompressor) decompress(c format.CompressionCodec, dst, src []byte) (err error) {
	var n int
	switch c {
	case format.Snappy:
		if n, err = snappy.DecodedLen(src); err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Gzip:
		n, err = length(codec.Gzip.Decode(dst[:0], src, len(dst)))
	case format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdPages(); err == nil {
			n, err = length(decoder.DecodeAll(src, dst[:0]))
		}
	case format.Brotli:
		n, err = d.decodeBrotli(dst, src)
	case format.Lz4, format.Lz4Raw:
		// Under the older name, writers have stored both Hadoop's framing and bare blocks.
		if c == format.Lz4 && decodeHadoopLZ4(dst, src) {
			return nil
		}
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return fmt.Errorf("its compression, %v, is not supported; write the file with Snappy or Zstandard", c)
	}
	if err == nil && n != len(dst) {
		err = errDecodedSize
	}
	if err != nil {
		return damaged("%v: %w", c, err)
	}
	return nil
}

func length(decoded []byte, err error) (int, error) { return len(decoded), err }

func (d *decompressor) decodeBrotli(dst, src []byte) (int, error) {
	if d.brotli == nil {
		d.brotli = brotli.NewReader(nil)
	}
	if err := d.brotli.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	// Asking for a byte too many shows a page that is too long.
	n, err := io.ReadFull(d.brotli, dst[:len(dst)+1])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

// decodeHadoopLZ4 reports whether src is Hadoop's framing of exactly len(dst) bytes.
func decodeHadoopLZ4(dst, src []byte) bool {
	// A bare block's first bytes, taken as the framing's length, are too large.
	if len(src) < 4 || int64(binary.BigEndian.Uint32(src)) > int64(len(dst)) {
		return false
	}
	n, err := length(codec.LZ4.Decode(dst[:0], src, len(dst)))
	return err == nil && n == len(dst)
}
