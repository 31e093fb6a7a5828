package command

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"gostream/internal/testkit/seeded"
	"gostream/pipes"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A trial runs a command and keeps its output.
type trial struct {
	pipes.Process
	stdout bytes.Buffer
}

func trialOf(c Command, dir, input string) *trial {
	tr := &trial{}
	tr.Process = pipes.Process{
		Programs: c.Programs(), Dir: dir,
		Feed:  func(w io.Writer) error { _, err := io.WriteString(w, input); return err },
		Drain: func(r io.Reader) error { _, err := tr.stdout.ReadFrom(r); return err },
	}
	return tr
}

func (tr *trial) succeed(t *testing.T, stdout string) {
	t.Helper()
	outcome, err := tr.Run(t.Context())
	if err != nil || tr.stdout.String() != stdout {
		t.Fatalf("got %.200q, %v; want %.200q\nstderr: %s", tr.stdout.String(), err, stdout, outcome.StderrTail)
	}
}

func (tr *trial) exitError(t *testing.T) (*pipes.ExitError, pipes.Outcome) {
	t.Helper()
	outcome, err := tr.Run(t.Context())
	exit, ok := errors.AsType[*pipes.ExitError](err)
	if !ok {
		t.Fatalf("got %v; want an ExitError", err)
	}
	return exit, outcome
}
