package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
)

// stdout is a standard output on which a write that blocks cannot hold up a job that was cancelled or has failed.
type stdout struct {
	ctx     context.Context
	abandon context.CancelFunc      // ends all writes, and leaves the job's own error as it is
	cancel  context.CancelCauseFunc // ends the job
	out     io.Writer
	mu      sync.Mutex
	// block is a copy of what is being written, since that write may outlast the call that gave it.
	block []byte
}

func newStdout(job context.Context, cancel context.CancelCauseFunc, out io.Writer) *stdout {
	ctx, abandon := context.WithCancel(job)
	return &stdout{ctx: ctx, abandon: abandon, cancel: cancel, out: out}
}

func (s *stdout) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	s.block = append(s.block[:0], p...)
	written := make(chan error, 1)
	go func() {
		_, err := s.out.Write(s.block)
		written <- err
	}()
	select {
	case err := <-written:
		if err == nil {
			return len(p), nil
		} else if errors.Is(err, syscall.EPIPE) {
			s.cancel(ErrReaderGone)
		}
		s.cancel(fmt.Errorf("write standard output: %w", err))
	case <-s.ctx.Done():
	}
	return 0, context.Cause(s.ctx)
}

// interruptible reads what open returns, on which both opening and reading may block for ever.
func interruptible(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		source, err := open()
		if err == nil {
			defer source.Close()
			_, err = io.CopyBuffer(w, struct{ io.Reader }{source}, make([]byte, 256<<10))
		}
		w.CloseWithError(err)
	}()
	return r
}
