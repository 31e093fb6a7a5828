package parquet

import (
	"errors"
	"fmt"
	"io"

	"gostream/internal/format/table"
)

// An input reads ranges of a file in few requests: it keeps its stream open for
// a range that follows, and never asks again for the tail that held the footer.
type input struct {
	table.File
	tail    []byte
	dataEnd int64 // where the footer starts
	stream  io.ReadCloser
	offset  int64 // of stream
}

// maxGap is how much is cheaper to read and drop than to skip with a new request.
const maxGap = 256 << 10

// readTail makes tail hold at least the last length bytes.
func (in *input) readTail(memory *table.Account, length int64) error {
	if length <= int64(len(in.tail)) {
		return nil
	}
	if err := memory.Take(length - int64(len(in.tail))); err != nil {
		return err
	}
	tail := make([]byte, length)
	err := in.readAt(tail, in.Size-length)
	in.tail = tail
	return err
}

// readAt fills p from a range that lies inside the file.
func (in *input) readAt(p []byte, offset int64) error {
	if tailStart := in.Size - int64(len(in.tail)); offset+int64(len(p)) > tailStart {
		before := max(0, tailStart-offset)
		copy(p[before:], in.tail[offset+before-tailStart:])
		p = p[:before]
	}
	if len(p) == 0 {
		return nil
	}
	if in.stream == nil || offset < in.offset || offset-in.offset > maxGap {
		in.closeStream()
		stream, err := in.Open(offset)
		if err != nil {
			return err
		}
		in.stream, in.offset = stream, offset
	}
	_, err := io.CopyN(io.Discard, in.stream, offset-in.offset)
	if err == nil {
		_, err = io.ReadFull(in.stream, p)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("it ends before offset %d: %w", offset+int64(len(p)), io.ErrUnexpectedEOF)
	}
	in.offset = offset + int64(len(p))
	return err
}

func (in *input) closeStream() {
	if in.stream != nil {
		_ = in.stream.Close() // it was only read
		in.stream = nil
	}
}
