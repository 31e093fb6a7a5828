package store

import (
	"io"
	"sync"
)

// copyBlockBytes is large enough for system calls not to count, and small enough to stay in a core's cache.
const copyBlockBytes = 256 << 10

var copyBlocks = sync.Pool{New: func() any { return new([copyBlockBytes]byte) }}

// CopyBlocks copies all of r to w in large blocks, whose memory is reused.
func CopyBlocks(w io.Writer, r io.Reader) error {
	block := copyBlocks.Get().(*[copyBlockBytes]byte)
	defer copyBlocks.Put(block)
	// The wrappers hide ReadFrom and WriteTo, which would bring smaller buffers of their own.
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, block[:])
	return err
}
