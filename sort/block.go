package sort

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
)

// A saved run is a sequence of blocks, each of whole frames. A block's header
// has three little-endian 32-bit words: the length of its frames, their
// checksum, and a checksum of those two words and the block's offset. So a
// damaged length is never acted on, and neither is a block in the wrong place.
const blockHeaderBytes = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func headerSum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset)^uint32(offset>>32), castagnoli, header[:8])
}

// A blockWriter makes a block of each Write.
type blockWriter struct {
	out    *bufio.Writer
	size   int64
	header [blockHeaderBytes]byte
}

func (w *blockWriter) Write(frames []byte) (int, error) {
	if len(frames) == 0 {
		return 0, nil
	}
	header := w.header[:]
	little.PutUint32(header, uint32(len(frames)))
	little.PutUint32(header[4:], crc32.Checksum(frames, castagnoli))
	little.PutUint32(header[8:], headerSum(header, w.size))
	w.size += int64(len(header) + len(frames))
	if _, err := w.out.Write(header); err != nil {
		return 0, err
	}
	return w.out.Write(frames)
}

// A blockReader reads the blocks that lie between offset and end.
type blockReader struct {
	in          io.Reader
	offset, end int64
	header      [blockHeaderBytes]byte
}

// next checks the next block, and returns its frames in the memory that place gives for their length.
func (r *blockReader) next(place func(length int) []byte) ([]byte, error) {
	header := r.header[:]
	if _, err := io.ReadFull(r.in, header); err != nil {
		return nil, noEOF(err)
	}
	length := int64(little.Uint32(header))
	if little.Uint32(header[8:]) != headerSum(header, r.offset) || r.offset+blockHeaderBytes+length > r.end {
		return nil, r.damaged()
	}
	frames := place(int(length))
	if _, err := io.ReadFull(r.in, frames); err != nil {
		return nil, noEOF(err)
	}
	if little.Uint32(header[4:]) != crc32.Checksum(frames, castagnoli) {
		return nil, r.damaged()
	}
	r.offset += blockHeaderBytes + length
	return frames, nil
}

func (r *blockReader) damaged() error {
	return fmt.Errorf("%w: the block at byte %d fails its checksum", ErrDamaged, r.offset)
}
