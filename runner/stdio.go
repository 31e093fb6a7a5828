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
