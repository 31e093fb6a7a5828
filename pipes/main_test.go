package pipes

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/shlex"
	"go.uber.org/goleak"

	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A trial is a Process that keeps all that it is told.
type trial struct {
	Process
	stdout, stderr     bytes.Buffer
	statuses, warnings []string
	mu                 sync.Mutex
}

// programs splits a command at its standalone pipes, and finds each program on PATH.
func programs(t testing.TB, command string) (all []Program) {
	t.Helper()
	words, err := shlex.Split(command)
	check(t, err)
	for words = append(words, "|"); len(words) > 0; {
		end := slices.Index(words, "|")
		path, err := exec.LookPath(words[0])
		check(t, err)
		all, words = append(all, Program{Name: words[0], Path: path, Args: words[:end]}), words[end+1:]
	}
	return all
}

func newTrial(t testing.TB, command, input string) *trial {
	t.Helper()
	return trialOf(programs(t, command), t.TempDir(), input)
}

func trialOf(programs []Program, dir, input string) *trial {
	tr := &trial{}
	tr.Process = Process{
		Programs: programs, Dir: dir, Env: os.Environ(),
		Feed:   func(w io.Writer) error { _, err := io.WriteString(w, input); return err },
		Drain:  func(r io.Reader) error { _, err := tr.stdout.ReadFrom(r); return err },
		Stderr: func(lines []byte) { tr.stderr.Write(lines) },
		Status: func(text string) { tr.statuses = append(tr.statuses, text) },
		Warn: func(text string) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.warnings = append(tr.warnings, text)
		},
	}
	return tr
}

var errHung = errors.New("the test hung")

// run also checks that no goroutine outlives Run.
func (tr *trial) run(t *testing.T) (Outcome, error) {
	t.Helper()
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errHung)
	defer cancel()
	return tr.Run(ctx)
}

func (tr *trial) succeed(t *testing.T, stdout string) Outcome {
	t.Helper()
	outcome, err := tr.run(t)
	if err != nil || tr.stdout.String() != stdout {
		t.Fatalf("got %.200q, %v; want %.200q\nstderr: %s", tr.stdout.String(), err, stdout, outcome.StderrTail)
	}
	return outcome
}

func (tr *trial) exitError(t *testing.T) (*ExitError, Outcome) {
	t.Helper()
	outcome, err := tr.run(t)
	exit, ok := errors.AsType[*ExitError](err)
	if !ok {
		t.Fatalf("got %v; want an ExitError", err)
	}
	return exit, outcome
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// pidIn waits for a program to write a process id to dir/pid.
func pidIn(t *testing.T, dir string) (pid int) {
	t.Helper()
	eventually(t, "the pid is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

// awaitDeath takes a zombie for dead.
func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the process is gone", func() bool {
		if runtime.GOOS == "linux" {
			stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
			return err != nil || bytes.Contains(stat, []byte(") Z "))
		}
		return exec.Command("kill", "-0", strconv.Itoa(pid)).Run() != nil
	})
}
