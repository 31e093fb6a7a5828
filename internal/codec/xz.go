package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/mikelolasagasti/xz"
)

// An xzDecoder reads any number of xz streams, with their padding.
type xzDecoder struct {
	windowHolder
	in      *input
	streams *xzStreams
}

// An xzStreams is the library's reader, and the limit that it was made with.
type xzStreams struct {
	*xz.Reader
	limit int64
}

func newXZDecoder() decoder { return new(xzDecoder) }

func (d *xzDecoder) start(in *input) error {
	size, limit := firstXZWindow(in), windowLimit()
	if size > limit {
		return windowTooLarge(size)
	}
	w, err := d.get(in, XZ, size)
	if err != nil {
		return err
	}
	d.in = in
	if d.streams, _ = w.decoder.(*xzStreams); d.streams != nil && d.streams.limit == limit {
		return d.explain(d.streams.Reset(in))
	}
	reader, err := xz.NewReader(in, uint32(limit))
	d.streams = &xzStreams{reader, limit}
	w.decoder = d.streams
	return d.explain(err)
}

func (d *xzDecoder) Read(p []byte) (int, error) {
	n, err := d.streams.Read(p)
	return n, d.explain(err)
}

func (d *xzDecoder) stop() {
	d.streams = nil
	d.windowHolder.stop()
}

func (d *xzDecoder) explain(err error) error {
	switch {
	case errors.Is(err, xz.ErrBuf) && IsEOF(d.in.source.err):
		return io.ErrUnexpectedEOF
	case errors.Is(err, xz.ErrFormat):
		return errNoHeader
	case errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf("a later block needs a window above %s; raise -memory", humanize.IBytes(uint64(d.streams.limit)))
	case errors.Is(err, xz.ErrOptions):
		return errors.New("it uses a filter that gostream lacks, such as --arm64 or --riscv; unpack it first")
	}
	return err
}

// firstXZWindow returns the dictionary size in the first block's header, which
// the library does not tell. It is 0 if there is no block or a damaged one.
func firstXZWindow(in *input) int64 {
	const streamHeaderBytes, sumBytes, lzma2 = 12, 4, 0x21
	head, err := in.Peek(streamHeaderBytes + 1)
	if err != nil || head[streamHeaderBytes] == 0 {
		return 0
	}
	if head, err = in.Peek(streamHeaderBytes + 4*(int(head[streamHeaderBytes])+1)); err != nil {
		return 0
	}
	fields, sum := head[streamHeaderBytes:len(head)-sumBytes], head[len(head)-sumBytes:]
	if crc32.ChecksumIEEE(fields) != binary.LittleEndian.Uint32(sum) {
		return 0
	}
	// The last filter is LZMA2, with one byte of settings. Only zeros follow it.
	end := len(fields)
	for fields[end-1] == 0 {
		end--
	}
	if end < 3 || fields[end-3] != lzma2 || fields[end-2] != 1 || fields[end-1] > 40 {
		return 0
	}
	return int64(2+fields[end-1]&1) << (fields[end-1]/2 + 11)
}
