// Package cluster runs task attempts on other machines.
//
// The job's own process, the driver, keeps one long-lived worker on each node,
// and talks to it over the standard input and output of a command such as srun.
// Tasks therefore cost the cluster's controller nothing. Controllers notice a
// dead node late or never, so each side sends heartbeats and acts on the
// other's silence.
//
// An Engine knows how one kind of cluster starts and watches workers; a Pool
// does the rest. It only reports what was lost. The scheduler decides what runs again.
package cluster

import (
	"context"
	"os/exec"
)

// An Engine starts and watches the workers of a Pool. Its methods are called
// concurrently for different nodes, and must return once ctx is done.
type Engine interface {
	// Launch prepares a worker for the node. It is called for the node's first
	// worker and for each later one. After an error the node gets no more.
	Launch(ctx context.Context, node string) (Launch, error)
	// Inspect is called when the node's worker has ended or fallen silent. An
	// error that wraps task.ErrNodeGone gives up that node, and any other ends the
	// job. An engine that cannot find out returns no error. Suspended means
	// that the cluster has paused the worker, whose silence is then no fault.
	Inspect(ctx context.Context, node string) (suspended bool, err error)
	// Release is called once for a node that had joined and gets no more workers,
	// unless the whole pool is stopping.
	Release(ctx context.Context, node string)
}

// A Launch describes one worker.
type Launch struct {
	// Command, not yet started, connects its standard input and output to
	// those of Work on the node. Its exit code is ignored.
	Command *exec.Cmd
	// Withheld names variables of the driver that would be wrong on the node.
	// The worker and its tasks inherit all others that the node does not set itself.
	Withheld []string
	Grant    Grant
	// Temporary names files and then their folders on the node, which the worker removes
	// as soon as it runs, so that no end of it leaves them behind.
	Temporary []string
}

// A SetupError is a worker's failure to start that the user must mend, and that other nodes would repeat.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }
func (e *SetupError) Unwrap() error { return e.Err }
