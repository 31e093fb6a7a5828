package slurm

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A process is an srun or salloc that lives until its stdin closes, as it does however gostream ends.
type process struct {
	stdin  io.WriteCloser
	stdout io.Reader
	stderr tail
	cmd    *exec.Cmd
	exited chan struct{}
}

// startProcess starts cmd, whose caller must in the end call reap. If lines is set, it gets each line of stderr.
func startProcess(cmd *exec.Cmd, lines func(string)) (*process, error) {
	p := &process{cmd: cmd, stderr: tail{lines: lines}, exited: make(chan struct{})}
	// A session of its own keeps Ctrl-C, Ctrl-Z and a kill of gostream's group away from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stderr, cmd.WaitDelay = &p.stderr, time.Second
	var inErr, outErr error
	p.stdin, inErr = cmd.StdinPipe()
	p.stdout, outErr = cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return p, cmd.Start()
}

// reap drops the rest of stdout and waits for the exit. In that order, a thousand processes hold no thread each.
func (p *process) reap() {
	_, _ = io.Copy(io.Discard, p.stdout)
	_ = p.cmd.Wait() // srun exits with 0 when its node dies, so the code says nothing
	close(p.exited)
}

// await reports whether the process exits within d.
func (p *process) await(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// kill spares the group, since srun keeps a child there that ends its step.
func (p *process) kill() { _ = p.cmd.Process.Kill() }

// A tail keeps what a process wrote to stderr, less the middle of a long text.
type tail struct {
	lines func(string)

	mu      sync.Mutex
	partial []byte
	kept    []string
}

const (
	tailLines   = 8
	longestLine = 1000
)

func (t *tail) Write(p []byte) (int, error) {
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
		if len(t.kept) == tailLines {
			t.kept = append(t.kept[:tailLines/2], t.kept[tailLines/2+1:]...)
		}
		t.kept = append(t.kept, line)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.kept, "; ")
}
