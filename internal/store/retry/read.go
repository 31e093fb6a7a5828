package retry

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gostream/internal/store"
)

// An Opener makes one attempt to read a file from offset. It fails with
// store.ErrChanged unless the file is still the same one.
type Opener func(offset int64) (io.ReadCloser, error)

// Read returns the bytes from offset up to file.Size. Where the stream breaks, it opens another.
func (c *Caller) Read(ctx context.Context, file store.Info, offset int64, open Opener) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, caller: c, open: open, file: file, offset: offset}
	if offset < file.Size {
		if err := c.Do(ctx, r.connect); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// A reader opens its file again where a stream broke, so that its caller sees every byte once.
type reader struct {
	ctx    context.Context
	caller *Caller
	open   Opener
	file   store.Info
	offset int64
	stream io.ReadCloser // nil after a break
}

func (r *reader) connect() error {
	if r.stream != nil {
		return nil
	}
	stream, err := r.open(r.offset)
	if err == nil {
		r.stream = stream
	}
	return err
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.offset >= r.file.Size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.file.Size-r.offset)]
	err = r.caller.Do(r.ctx, func() (err error) {
		if err = r.connect(); err != nil {
			return err
		}
		if n, err = r.stream.Read(p); err == nil {
			return nil
		}
		_ = r.Close()
		if n > 0 {
			return nil
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return Transient(fmt.Errorf("broken off at byte %d of %d: %w", r.offset, r.file.Size, err))
	})
	r.offset += int64(n)
	return n, store.Fail("read", r.file.Path, err)
}

func (r *reader) Close() error {
	if r.stream != nil {
		_ = r.stream.Close()
		r.stream = nil
	}
	return nil
}
