package e2e

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Waiter fails its test when what it waits for takes longer than Timeout.
type Waiter struct {
	T             *testing.T
	Timeout, Poll time.Duration
}

// Eventually returns once holds does.
func (w Waiter) Eventually(what string, holds func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(w.Timeout); !holds(); time.Sleep(w.Poll) {
		if time.Now().After(deadline) {
			w.T.Fatalf("waited in vain until %s", what)
		}
	}
}

// A Launch is a running command, which leads a process group as it would in a shell.
type Launch struct {
	Cmd    *exec.Cmd
	Exited chan struct{}
	w      Waiter
	log    string
}

// Start runs cmd with its output in a new file in dir. The caller sees to it that cmd ends with the test.
func (w Waiter) Start(cmd *exec.Cmd, dir string) *Launch {
	w.T.Helper()
	log, err := os.CreateTemp(dir, "log")
	if err != nil {
		w.T.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	r := &Launch{cmd, make(chan struct{}), w, log.Name()}
	go func() {
		_ = cmd.Wait()
		close(r.Exited)
	}()
	return r
}

// Text is what the command has said so far.
func (r *Launch) Text() string {
	text, _ := os.ReadFile(r.log)
	return string(text)
}

// Signal sends s to the whole process group.
func (r *Launch) Signal(s syscall.Signal) error { return syscall.Kill(-r.Cmd.Process.Pid, s) }

// AwaitText returns once the command has said text.
func (r *Launch) AwaitText(text string) {
	r.w.T.Helper()
	r.w.Eventually("it says "+text, func() bool { return strings.Contains(r.Text(), text) })
}

// Want waits for the exit, and checks its code and what was said.
func (r *Launch) Want(code int, texts ...string) {
	t := r.w.T
	t.Helper()
	select {
	case <-r.Exited:
	case <-time.After(r.w.Timeout):
		t.Fatal("the command does not end")
	}
	if got := r.Cmd.ProcessState.ExitCode(); got != code {
		t.Fatalf("exit code %d, want %d", got, code)
	}
	for _, text := range texts {
		if !strings.Contains(r.Text(), text) {
			t.Errorf("it does not say %q", text)
		}
	}
}
