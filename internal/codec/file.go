package codec

import (
	"io"

	"github.com/pierrec/lz4/v4"
)

// NewFileWriter is NewWriter for a file that the codec's own tool must open. Only lz4's cannot read what Hadoop writes.
func (c Codec) NewFileWriter(w io.Writer) io.WriteCloser {
	if c != LZ4 {
		return c.NewWriter(w)
	}
	frames := lz4.NewWriter(w)
	_ = frames.Apply(lz4.BlockSizeOption(lz4.Block256Kb)) // fails only after the first write
	return frames
}
