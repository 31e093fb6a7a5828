package archive

import (
	"bufio"
	"io"
)

// skipBytes is the longest gap that is read through, which costs less than opening the file again.
const skipBytes = 64 << 10

// A ReaderAt gives random access to a file that can only be opened at an
// offset. Reads that follow one another, as a zip's files do, share one stream.
// It is for one goroutine.
type ReaderAt struct {
	Open func(offset int64) (io.ReadCloser, error)

	stream   io.ReadCloser
	buffered *bufio.Reader
	offset   int64
}

// ReadAt implements io.ReaderAt.
func (r *ReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.stream == nil || offset < r.offset || offset > r.offset+skipBytes {
		r.Close()
		stream, err := r.Open(offset)
		if err != nil {
			return 0, err
		}
		r.stream, r.buffered, r.offset = stream, bufio.NewReaderSize(stream, skipBytes), offset
	}
	skipped, err := r.buffered.Discard(int(offset - r.offset))
	r.offset += int64(skipped)
	n := 0
	for n < len(p) && err == nil {
		var read int
		read, err = r.buffered.Read(p[n:])
		n += read
	}
	r.offset += int64(n)
	return n, err
}

// Close closes the stream that is open, if any.
func (r *ReaderAt) Close() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}
