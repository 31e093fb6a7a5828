package codec

import (
	"cmp"
	"io"

	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// xzBlockBytes is also the dictionary's size. The encoder's tables for it stay within the memory that XZ is allowed.
const xzBlockBytes = 1 << 20

// NewFileWriter is NewWriter for a file that is meant for the codec's own tool, and not for Hadoop.
// So it also writes XZ, and under LZ4 the frames that lz4 reads.
func (c Codec) NewFileWriter(w io.Writer) io.WriteCloser {
	switch c {
	case LZ4:
		frames := lz4.NewWriter(w)
		_ = frames.Apply(lz4.BlockSizeOption(lz4.Block256Kb)) // fails only after the first write
		return frames
	case XZ:
		return newWriter(w, &spec{codec: XZ, encode: encodeXZ, blockBytes: xzBlockBytes})
	default:
		return c.NewWriter(w)
	}
}

func encodeXZ(dst, src []byte) ([]byte, error) {
	out := &appender{dst}
	w, err := xz.WriterConfig{DictCap: xzBlockBytes}.NewWriter(out)
	if err != nil {
		return dst, err
	}
	_, err = w.Write(src)
	err = cmp.Or(err, w.Close())
	return out.take(), err
}
