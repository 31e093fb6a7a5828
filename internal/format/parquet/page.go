package parquet

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"gostream/internal/format/table"
)

var errPageSizes = damaged("the sizes in its header do not add up")

// A chunk is a column's place in its pages of one row group.
type chunk struct {
	codec       format.CompressionCodec
	entriesLeft int64 // in the pages not yet read
	readAhead   int64
	ahead       []byte // the part of the window that starts at offset
	offset, end int64
	pageOffset  int64
}

// fill makes the chunk's next n bytes available. They may reach past its end,
// since early writers left the dictionary's header out of its size.
func (c *column) fill(n int) error {
	k := &c.chunk
	if n <= len(k.ahead) {
		return nil
	}
	if int64(n) > c.r.input.dataEnd-k.offset {
		return damaged("it reaches past the end of the data")
	}
	window, err := table.Resize(c.r.memory, c.window, max(n, int(min(k.readAhead, k.end-k.offset))))
	if err != nil {
		return err
	}
	kept := copy(window, k.ahead)
	c.window, k.ahead = window, window
	return c.r.input.readAt(window[kept:], k.offset+int64(kept))
}

func (k *chunk) advance(n int) []byte {
	data := k.ahead[:n]
	k.ahead, k.offset = k.ahead[n:], k.offset+int64(n)
	return data
}

func (c *column) readHeader() (header pageHeader, err error) {
	k := &c.chunk
	for want := max(1, len(k.ahead)); ; {
		if err := c.fill(want); err != nil {
			return header, err
		}
		length, err := c.r.thrift.measure(k.ahead)
		left := c.r.input.dataEnd - k.offset
		if cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); cut && int64(len(k.ahead)) < left {
			want = int(min(int64(2*len(k.ahead)+64), left))
			continue
		}
		if err == nil {
			err = c.r.thrift.decode(k.advance(length), &header)
		}
		if err != nil {
			return header, damaged("its header: %w", err)
		}
		return header, nil
	}
}

// nextPage reads a page of any kind. A data page sets pageLeft.
func (c *column) nextPage() error {
	c.chunk.pageOffset = c.chunk.offset
	if c.chunk.offset >= c.chunk.end {
		return errFewValues
	}
	header, err := c.readHeader()
	if err != nil {
		return err
	}
	if header.StoredBytes < 0 || header.DecodedBytes < 0 {
		return errPageSizes
	}
	if err := c.fill(int(header.StoredBytes)); err != nil {
		return err
	}
	stored := c.chunk.advance(int(header.StoredBytes))
	if header.CRC.Valid && crc32.ChecksumIEEE(stored) != uint32(header.CRC.V) {
		return damaged("its checksum does not match")
	}
	switch size := int(header.DecodedBytes); {
	case header.Type == format.DataPage && header.V1.Valid:
		return c.startPageV1(header.V1.V, stored, size)
	case header.Type == format.DataPageV2 && header.V2.Valid:
		return c.startPageV2(header.V2.V, stored, size)
	case header.Type == format.DictionaryPage && header.Dictionary.Valid:
		data, err := c.decompress(stored, size)
		if err != nil {
			return err
		}
		return c.readDictionary(data, int(header.Dictionary.V.Values))
	}
	return nil // Readers are to skip other kinds. If that was damage, values will be missing.
}

func (c *column) startPageV1(header dataHeaderV1, stored []byte, size int) error {
	data, err := c.decompress(stored, size)
	if err == nil {
		err = c.countEntries(header.Values)
	}
	if err == nil {
		c.repetitions, data, err = c.cutLevels(data, header.RepetitionEncoding, c.highest.repetition)
	}
	if err == nil {
		c.definitions, data, err = c.cutLevels(data, header.DefinitionEncoding, c.highest.definition)
	}
	if err != nil {
		return err
	}
	return c.startValues(header.Encoding, data, c.pageLeft)
}

// cutLevels takes one kind of levels from the start of a page of version 1.
func (c *column) cutLevels(data []byte, encoding format.Encoding, highest int32) (_ hybrid, rest []byte, err error) {
	width := bits.Len32(uint32(highest))
	switch {
	case highest == 0:
		return hybrid{}, data, nil
	case encoding == format.RLE:
		runs, rest, ok := cutPrefixed(data)
		if ok {
			return hybrid{data: runs, width: width}, rest, nil
		}
	case encoding == format.BitPacked:
		if length := (c.pageLeft*width + 7) / 8; length <= len(data) {
			return highBitFirst(data[:length], width, c.pageLeft), data[length:], nil
		}
	}
	return hybrid{}, nil, damaged("its levels cannot be read")
}

// cutPrefixed takes the bytes whose length is in the first four.
func cutPrefixed(data []byte) (first, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil, false
	}
	return data[4:end], data[end:], true
}

func (c *column) startPageV2(header dataHeaderV2, stored []byte, size int) (err error) {
	middle := int(header.RepetitionBytes)
	end := middle + int(header.DefinitionBytes)
	if middle < 0 || end < middle || end > min(len(stored), size) {
		return errPageSizes
	}
	c.repetitions = hybrid{data: stored[:middle], width: bits.Len32(uint32(c.highest.repetition))}
	c.definitions = hybrid{data: stored[middle:end], width: bits.Len32(uint32(c.highest.definition))}
	data := stored[end:]
	if header.Compressed.V || !header.Compressed.Valid {
		data, err = c.decompress(data, size-end)
	}
	if err == nil {
		err = c.countEntries(header.Values)
	}
	if err != nil {
		return err
	}
	return c.startValues(header.Encoding, data, c.pageLeft)
}

func (c *column) countEntries(n int32) error {
	if n < 0 || int64(n) > c.chunk.entriesLeft {
		return damaged("it has more values than the footer says")
	}
	c.chunk.entriesLeft -= int64(n)
	c.pageLeft = int(n)
	return nil
}

func (c *column) decompress(stored []byte, size int) (_ []byte, err error) {
	switch {
	case size == 0:
		return nil, nil
	case c.chunk.codec == format.Uncompressed && len(stored) != size:
		return nil, errPageSizes
	case c.chunk.codec == format.Uncompressed:
		return stored, nil
	}
	if c.page, err = table.Resize(c.r.memory, c.page, size+decompressSlack); err != nil {
		return nil, err
	}
	return c.page[:size], c.r.codecs.decompress(c.chunk.codec, c.page[:size], stored)
}
