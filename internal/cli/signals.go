package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gostream/pipes"
)

// cleanUpTime is how long further signals are held off after the first. One
// Ctrl-C often arrives twice, from the terminal and from a wrapper.
const cleanUpTime = 3 * time.Second

// A signalError is the cause of a context that a signal has cancelled.
type signalError syscall.Signal

func (s signalError) Error() string { return "stopped by " + unix.SignalName(syscall.Signal(s)) }

func (s signalError) exitCode() int { return 128 + int(s) }

// watchSignals returns a context that SIGINT, SIGTERM and SIGHUP cancel. It also
// makes a write to a closed standard output fail with EPIPE, so that clean-up runs.
// The handlers stay after release, since the process is about to exit with a code of its own.
func watchSignals() (ctx context.Context, release func()) {
	// Caught and dropped, not ignored: children would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go watchSuspend(ctx)
	go func() {
		select {
		case s := <-stops:
			cancel(signalError(s.(syscall.Signal)))
			time.AfterFunc(cleanUpTime, func() { signal.Stop(stops) })
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// watchSuspend makes Ctrl-Z stop the programs along with gostream, until ctx ends.
func watchSuspend(ctx context.Context) {
	suspends := make(chan os.Signal, 1)
	signal.Notify(suspends, syscall.SIGTSTP)
	defer signal.Stop(suspends)
	for {
		select {
		case <-ctx.Done():
			return
		case <-suspends:
		}
		resume := pipes.Suspend()
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		// Go cannot give SIGTSTP its default action back. A first process cannot be stopped at all.
		if pid := os.Getpid(); pid != 1 && syscall.Kill(pid, syscall.SIGSTOP) == nil {
			<-continued
		}
		signal.Stop(continued)
		if len(suspends) > 0 { // the same Ctrl-Z, passed on by a wrapper
			<-suspends
		}
		resume()
	}
}
