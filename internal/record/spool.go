package record

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"unsafe"
)

// A spool holds batches as they lie in memory, so that records can wait in a file at no cost for each.
// Only the build that wrote it reads it. A batch is a header, and then its data, spans, counts and separator.
type spoolHeader struct {
	Lengths   [4]uint32 // in bytes
	Sum       uint32    // of those parts
	HeaderSum uint32    // of the fields before it, so that a damaged length is never acted on
}

// ErrDamagedSpool means that a spool is not what was written.
var ErrDamagedSpool = errors.New("records that waited in a file are damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func asBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func (b *Batch) parts() [4][]byte {
	return [4][]byte{b.Data, asBytes(b.Spans), asBytes(b.Counts), b.Separator}
}

func (b *Batch) spoolHeader() (h spoolHeader) {
	for i, part := range b.parts() {
		h.Lengths[i], h.Sum = uint32(len(part)), crc32.Update(h.Sum, castagnoli, part)
	}
	h.HeaderSum = h.sum()
	return h
}

func (h spoolHeader) sum() uint32 { return crc32.Update(h.Sum, castagnoli, asBytes(h.Lengths[:])) }

// Spool writes all of a source's records to w.
func Spool(w io.Writer, records Source) error {
	out := bufio.NewWriter(w)
	err := records(func(b *Batch) error {
		err := binary.Write(out, binary.LittleEndian, b.spoolHeader())
		for _, part := range b.parts() {
			if err == nil {
				_, err = out.Write(part)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// Unspool sends the batches that Spool wrote to sink.
func Unspool(r io.Reader, sink Sink) error {
	in := bufio.NewReader(r)
	var b Batch
	for {
		var h spoolHeader
		if err := binary.Read(in, binary.LittleEndian, &h); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if h.HeaderSum != h.sum() || slices.Max(h.Lengths[:]) > 2*MaxBytes {
			return ErrDamagedSpool
		}
		b.Data = slices.Grow(b.Data[:0], int(h.Lengths[0])+Slack)[:h.Lengths[0]]
		b.Spans, b.Counts, b.Separator = resize(b.Spans, h.Lengths[1]), resize(b.Counts, h.Lengths[2]), resize(b.Separator, h.Lengths[3])
		for _, part := range b.parts() {
			if _, err := io.ReadFull(in, part); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
		}
		if b.spoolHeader() != h {
			return ErrDamagedSpool
		}
		if err := sink(&b); err != nil {
			return err
		}
	}
}

func resize[T any](values []T, bytes uint32) []T {
	n := int(bytes) / int(unsafe.Sizeof(*new(T)))
	return slices.Grow(values[:0], n)[:n]
}
