package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// runAsInit is for gostream as a container's first process, which inherits
// every orphan and must reap it. Waiting for any child would take exit statuses
// from the code that started them. So this process only reaps and passes
// signals on, and a second one does what argv asks. ok is false if that cannot start.
func runAsInit(argv []string) (code int, ok bool) {
	self, err := os.Executable()
	if err != nil {
		return 0, false
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	child, err := syscall.ForkExec(self, argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, false
	}
	go func() {
		for s := range signals {
			_ = syscall.Kill(child, s.(syscall.Signal)) // it may just have ended
		}
	}()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return exitFailure, true
		case pid != child:
		case status.Stopped():
			// After Ctrl-Z there is no shell here to continue it.
			_ = syscall.Kill(child, syscall.SIGCONT)
		case status.Signaled():
			return signalError(status.Signal()).exitCode(), true
		default:
			return status.ExitStatus(), true
		}
	}
}
