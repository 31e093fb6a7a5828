package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Process is a command, such as srun, that lives until its stdin closes, as it does however gostream ends.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	Stderr Tail
	cmd    *exec.Cmd
	exited chan struct{}
}

// StartProcess starts cmd, whose caller must in the end call Reap. If lines is set, it gets each line of stderr.
func StartProcess(cmd *exec.Cmd, lines func(string)) (*Process, error) {
	p := &Process{cmd: cmd, Stderr: Tail{lines: lines}, exited: make(chan struct{})}
	// A session of its own keeps Ctrl-C, Ctrl-Z and a kill of gostream's group away from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stderr, cmd.WaitDelay = &p.Stderr, time.Second
	var inErr, outErr error
	p.Stdin, inErr = cmd.StdinPipe()
	p.Stdout, outErr = cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return p, cmd.Start()
}

// Reap drops the rest of stdout and waits for the exit. In that order, a thousand processes hold no thread each.
func (p *Process) Reap() {
	_, _ = io.Copy(io.Discard, p.Stdout)
	_ = p.cmd.Wait() // srun exits with 0 when its node dies, so the code says nothing
	close(p.exited)
}

// Exited is closed once Reap has seen the exit.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Await reports whether the process exits within d.
func (p *Process) Await(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// Kill spares the group, since srun keeps a child there that ends its step.
func (p *Process) Kill() { _ = p.cmd.Process.Kill() }

// A Tail keeps what a process wrote to stderr, less the middle of a long text.
type Tail struct {
	lines func(string)

	mu      sync.Mutex
	partial []byte
	kept    []string
}

// A Tail must fit in one error message.
const (
	tailLines   = 8
	longestLine = 1000
)

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(p) {
		t.partial = append(t.partial, piece[:min(len(piece), longestLine-len(t.partial))]...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		line := strings.TrimSpace(string(t.partial))
		t.partial = t.partial[:0]
		// srun says this of --cpu-bind=none.
		if line == "" || strings.HasSuffix(line, "lacks support for cpu binding") {
			continue
		}
		if t.lines != nil {
			t.lines(line)
		}
		t.kept = withLine(t.kept, line)
	}
	return len(p), nil
}

// withLine returns a copy of lines with one more at the end. If they are too many, one in the middle goes.
func withLine(lines []string, line string) []string {
	if len(lines) == tailLines {
		return slices.Concat(lines[:tailLines/2], lines[tailLines/2+1:], []string{line})
	}
	return slices.Concat(lines, []string{line})
}

// String joins the kept lines, and a last one that has no newline, into one.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := t.kept
	if last := strings.TrimSpace(string(t.partial)); last != "" {
		lines = withLine(lines, last)
	}
	return strings.Join(lines, "; ")
}

// Output runs a command to its end, and returns its standard output. The error holds what it wrote to stderr.
func Output(ctx context.Context, cmd *exec.Cmd, limit time.Duration) ([]byte, error) {
	var stdout bytes.Buffer
	var stderr Tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	err := cmd.Start()
	if err == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
		defer cancel()
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
		if err = cmd.Wait(); err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	if text := stderr.String(); err != nil && text != "" {
		return stdout.Bytes(), fmt.Errorf("%s: %s", cmd.Args[0], text)
	} else if err != nil {
		return stdout.Bytes(), fmt.Errorf("%s: %w", cmd.Args[0], err)
	}
	return stdout.Bytes(), nil
}
