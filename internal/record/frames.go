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

// A Frame is a few byte strings that wait in a temporary file, and are checked when they are read back.
type Frame [4][]byte

type frameHeader struct {
	Lengths   [len(Frame{})]uint32
	Sum       uint32 // of the strings
	HeaderSum uint32 // of the fields before it, so that a damaged length is never acted on
}

// ErrDamaged means that a frame is not what was written.
var ErrDamaged = errors.New("records that waited in a file are damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (f *Frame) header() (h frameHeader) {
	for i, part := range f {
		h.Lengths[i], h.Sum = uint32(len(part)), crc32.Update(h.Sum, castagnoli, part)
	}
	h.HeaderSum = h.sum()
	return h
}

func (h frameHeader) sum() uint32 { return crc32.Update(h.Sum, castagnoli, AsBytes(h.Lengths[:])) }

// Write writes the frame.
func (f *Frame) Write(w *bufio.Writer) error {
	err := binary.Write(w, binary.LittleEndian, f.header())
	for _, part := range f {
		if err == nil {
			_, err = w.Write(part)
		}
	}
	return err
}

// ReadFrames calls visit with each frame of r. Its strings have Slack behind them, and are valid only during the call.
func ReadFrames(r io.Reader, visit func(*Frame) error) error {
	in := bufio.NewReader(r)
	var f Frame
	for {
		var h frameHeader
		if err := binary.Read(in, binary.LittleEndian, &h); err == io.EOF { //nolint:errorlint // one that only wraps it is a broken connection
			return nil
		} else if err != nil {
			return err
		} else if h.HeaderSum != h.sum() || slices.Max(h.Lengths[:]) > 2*MaxBytes {
			return ErrDamaged
		}
		for i, length := range h.Lengths {
			f[i] = slices.Grow(f[i][:0], int(length)+Slack)[:length]
			if _, err := io.ReadFull(in, f[i]); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
		}
		if f.header() != h {
			return ErrDamaged
		}
		if err := visit(&f); err != nil {
			return err
		}
	}
}

// AsBytes returns the memory of values that hold no pointers. Only a machine of the same kind can read it back.
func AsBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// FromBytes is the inverse of AsBytes, for a string of a frame that ReadFrames gave. Those are aligned for any type.
func FromBytes[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}
