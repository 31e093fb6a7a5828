package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gostream/internal/codec"
	"gostream/internal/format/table"
)

const (
	syncBytes   = 16       // of the marker after each block, as the format fixes it
	bufferBytes = 64 << 10 // read at once, and searched at once for a marker

	errCutShort = damageError("the file is cut short")
)

// A container reads a file's header and its blocks as they are stored.
type container struct {
	file   table.File
	memory *table.Account
	stream io.Closer
	in     *bufio.Reader
	offset int64 // of in

	schema []byte
	codec  string
	sync   [syncBytes]byte

	marker  int64 // the offset of the sync marker before the current block
	records int64
	stored  []byte
	blockDecoder
}

func (c *container) close() {
	c.closeStream()
	c.memory.Release()
}

func (c *container) closeStream() {
	if c.stream != nil {
		_ = c.stream.Close() // it was only read
		c.stream = nil
	}
}

func (c *container) inBlock(err error) error {
	return fmt.Errorf("Avro block at offset %d: %w", c.marker+syncBytes, err)
}

func (c *container) seek(offset int64) error {
	if ahead := offset - c.offset; c.stream != nil && ahead >= 0 && ahead <= int64(c.in.Buffered()) {
		c.discard(int(ahead))
		return nil
	}
	c.closeStream()
	stream, err := c.file.Open(offset)
	if err != nil {
		return err
	}
	if c.in == nil {
		c.in = bufio.NewReaderSize(stream, bufferBytes)
	}
	c.in.Reset(stream)
	c.stream, c.offset = stream, offset
	return nil
}

// discard drops bytes that are in the buffer.
func (c *container) discard(n int) {
	_, _ = c.in.Discard(n)
	c.offset += int64(n)
}

func (c *container) readFull(p []byte) error {
	// A failure to read must not pass for damage, which firstBlock would skip as a false marker.
	n, err := io.ReadFull(c.in, p)
	if c.offset += int64(n); err == io.EOF || err == io.ErrUnexpectedEOF {
		return errCutShort
	}
	return err
}

func (c *container) readLong() (int64, error) {
	data, err := c.in.Peek(binary.MaxVarintLen64)
	if err != nil && !codec.IsEOF(err) {
		return 0, err
	}
	value, n := binary.Varint(data)
	switch {
	case n == 0 && err != nil:
		return 0, errCutShort
	case n <= 0:
		return 0, errNumber
	}
	c.discard(n)
	return value, nil
}

// readBytes reads a length and that many bytes into buffer.
func (c *container) readBytes(buffer []byte) ([]byte, error) {
	length, err := c.readLong()
	switch {
	case err != nil:
		return buffer, err
	case length < 0:
		return buffer, errLength
	case c.file.Size > 0 && length > c.file.Size-c.offset:
		return buffer, errCutShort
	}
	if buffer, err = table.Resize(c.memory, buffer, int(length)); err != nil {
		return buffer, err
	}
	return buffer, c.readFull(buffer)
}

func (c *container) readHeader() error {
	if err := c.seek(0); err != nil {
		return err
	}
	magic, err := c.in.Peek(len(Magic))
	if err != nil && !codec.IsEOF(err) {
		return err
	}
	if string(magic) != Magic {
		return errors.New("it is no Avro container file: it does not start with Obj")
	}
	c.discard(len(Magic))
	if err = c.readMetadata(); err == nil {
		err = c.readFull(c.sync[:])
	}
	if err != nil {
		return fmt.Errorf("Avro header: %w", err)
	}
	return nil
}

func (c *container) readMetadata() error {
	var key []byte
	for {
		entries, err := c.readLong()
		if err == nil && entries < 0 {
			entries = -entries
			_, err = c.readLong() // their size
		}
		if err != nil || entries == 0 {
			return err
		}
		for range entries {
			if key, err = c.readBytes(key); err != nil {
				return err
			}
			if c.stored, err = c.readBytes(c.stored); err != nil {
				return err
			}
			switch string(key) {
			case "avro.schema":
				// Parsing makes several trees of it.
				const parsedPerByte = 32
				c.schema, err = bytes.Clone(c.stored), c.memory.Take(parsedPerByte*int64(len(c.stored)))
			case "avro.codec":
				c.codec = string(c.stored)
			}
			if err != nil {
				return err
			}
		}
	}
}

// firstBlock follows readHeader, and reads the first block whose marker starts
// in [start, end). It returns io.EOF if there is none.
func (c *container) firstBlock(start, end int64) error {
	if start <= c.offset-syncBytes {
		return c.nextBlock()
	}
	for {
		if err := c.findMarker(start, end); err != nil {
			return err
		}
		// What only looks like a marker lies inside a block, and no valid block follows it.
		err := c.nextBlock()
		_, isDamage := errors.AsType[damageError](err)
		if _, isLarge := errors.AsType[*table.MemoryError](err); !isDamage && !isLarge {
			return err
		}
		start = c.marker + 1
	}
}

// findMarker moves past the first sync marker that starts in [start, end), or returns io.EOF.
func (c *container) findMarker(start, end int64) error {
	c.marker = start - syncBytes // so that an error names start
	if err := c.seek(start); err != nil {
		return err
	}
	for c.offset < end {
		data, err := c.in.Peek(bufferBytes)
		if i := bytes.Index(data, c.sync[:]); i >= 0 && c.offset+int64(i) < end {
			c.discard(i + syncBytes)
			return nil
		}
		if err != nil {
			return err
		}
		c.discard(len(data) - (syncBytes - 1))
	}
	return io.EOF
}

// nextBlock reads the block after the marker that was just read, and the marker after it, or returns io.EOF.
func (c *container) nextBlock() (err error) {
	c.marker = c.offset - syncBytes
	switch next, err := c.in.Peek(len(Magic)); {
	case len(next) == 0:
		return err
	case string(next) == Magic:
		return damageError("another Avro file is joined on here; give each as an input of its own")
	}
	if c.records, err = c.readLong(); err != nil {
		return err
	}
	if c.records < 0 {
		return errLength
	}
	if c.stored, err = c.readBytes(c.stored); err != nil {
		return err
	}
	var sync [syncBytes]byte
	if err = c.readFull(sync[:]); err == nil && sync != c.sync {
		err = damageError("it does not end in the file's sync marker")
	}
	return err
}
