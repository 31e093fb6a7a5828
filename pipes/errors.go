package pipes

import (
	"fmt"
	"time"
)

// A StartError says why a program cannot be started.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string {
	return fmt.Sprintf("Cannot run program %q: %v", e.Program, e.Err)
}
func (e *StartError) Unwrap() error { return e.Err }

// An ExitError reports a program that failed.
type ExitError struct {
	Code   int    // 128 plus the number of a signal
	Signal string // such as SIGKILL, if one killed the program
	Stage  string // the Name of the program that failed
	Index  int    // its place in Process.Programs
}

// Error is Hadoop's line.
func (e *ExitError) Error() string {
	return fmt.Sprintf("PipeMapRed.waitOutputThreads(): subprocess failed with code %d", e.Code)
}

// A TimeoutError reports a program that was killed for making no progress.
type TimeoutError struct{ Timeout time.Duration }

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("Timed out after %g secs without reading input, writing output or reporting", e.Timeout.Seconds())
}
