package writable

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dustin/go-humanize"

	"gostream/internal/record"
)

// A LengthError is a *record.TooLongError for binary data, where the likely
// cause is a wrong length field.
type LengthError struct{ Limit int }

func (e *LengthError) Error() string {
	return fmt.Sprintf("a record claims more than the limit of %s; either the data is damaged or in another format, or it needs more -memory",
		humanize.IBytes(uint64(e.Limit)))
}

func (e *LengthError) Unwrap() error { return &record.TooLongError{Limit: e.Limit} }

// ReadTypedBytes sends the pairs of items in r to sink, as TypedBytes.
func ReadTypedBytes(r io.Reader, limit int, sink record.Sink) error {
	end := func(data []byte, at int) (int, error) { return itemEnd(data, at, 0) }
	return framing{name: "typedbytes", end: end, limit: limit}.read(r, sink)
}

// ReadRawBytes sends the pairs of length-prefixed fields in r to sink, as Bytes.
func ReadRawBytes(r io.Reader, limit int, sink record.Sink) error {
	return framing{name: "rawbytes", end: fieldEnd, prefix: 4, limit: limit}.read(r, sink)
}

// A framing says how keys and values follow one another on a binary pipe.
type framing struct {
	name   string
	end    func(data []byte, at int) (int, error)
	prefix int // bytes before a field's content
	limit  int
}

type pairBuffer struct {
	data  [2 * record.BatchBytes]byte
	batch record.Batch
}

var pairBuffers = sync.Pool{New: func() any { return new(pairBuffer) }}

func (f framing) read(r io.Reader, sink record.Sink) error {
	pooled := pairBuffers.Get().(*pairBuffer)
	defer pairBuffers.Put(pooled)
	batch := &pooled.batch
	defer func() { batch.Data, batch.Spans = nil, batch.Spans[:0] }()

	buf, held, offset := pooled.data[:], 0, int64(0)
	for {
		// An unfinished record is parsed again only once it has doubled, which
		// keeps the work linear and the buffer in step with what really came.
		want := min(2*held, f.limit+2*f.prefix) + 1
		if len(buf) < want+record.Slack {
			buf = append(make([]byte, 0, want+record.Slack), buf[:held]...)[:want+record.Slack]
		}
		var readErr error
		for held < want && readErr == nil {
			var n int
			n, readErr = r.Read(buf[held : len(buf)-record.Slack])
			held += n
		}
		atEnd := errors.Is(readErr, io.EOF)
		if readErr != nil && !atEnd {
			return readErr
		}
		rest := buf[:held]
		for len(rest) > 0 {
			err := f.fill(batch, rest)
			rest, offset = rest[len(batch.Data):], offset+int64(len(batch.Data))
			if err := batch.Flush(sink); err != nil {
				return err
			}
			if errors.Is(err, errCut) && !atEnd {
				break
			}
			if err != nil {
				return fmt.Errorf("invalid %s at offset %d: %w", f.name, offset, err)
			}
		}
		if atEnd {
			return nil
		}
		held = copy(buf, rest)
	}
}

// fill points the empty batch at the pairs that start data, up to the first error.
func (f framing) fill(batch *record.Batch, data []byte) error {
	batch.Data = data[:0]
	for at := 0; at < len(data) && !batch.Full(); at = len(batch.Data) {
		keyEnd, err := f.end(data, at)
		end := keyEnd
		if err == nil {
			end, err = f.end(data, keyEnd)
		}
		if end-at-2*f.prefix > f.limit {
			return &LengthError{f.limit}
		}
		if err != nil {
			return err
		}
		batch.Data = data[:end]
		batch.Spans = append(batch.Spans, record.Span{
			Start: uint32(at + f.prefix), KeyEnd: uint32(keyEnd),
			ValueStart: uint32(keyEnd + f.prefix), End: uint32(end),
		})
	}
	return nil
}
