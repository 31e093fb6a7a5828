package pipes

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// Each program leads a process group, which is never the terminal's foreground
// group. So the terminal's Ctrl-Z misses it, and reading the terminal stops it for good.

var (
	// starting is held for reading while a child starts, so that none starts during Suspend.
	starting sync.RWMutex
	// running has a key for each *child whose group may have members.
	running sync.Map
)

// Suspend stops every program that this process runs, with its descendants, until resume is called.
func Suspend() (resume func()) {
	starting.Lock()
	signalAll(syscall.SIGSTOP)
	return func() {
		signalAll(syscall.SIGCONT)
		starting.Unlock()
	}
}

func signalAll(signal syscall.Signal) {
	var groups []int
	for key := range running.Range {
		if c := key.(*child); c.signal(signal) {
			groups = append(groups, c.pid)
		}
	}
	if len(groups) > 0 {
		signalOtherGroups(groups, signal)
	}
}

// terminalCheckInterval is how often a running program is checked for having been stopped by the terminal.
const terminalCheckInterval = time.Second

var errTerminal = errors.New("it tried to use the terminal (/dev/tty), as a prompt for a password does, and a task has none; " +
	"give it the answer in a file, a variable or an option")

func isTerminalStop(signal syscall.Signal) bool {
	return signal == syscall.SIGTTIN || signal == syscall.SIGTTOU
}

var hasTerminal = sync.OnceValue(func() bool {
	tty, err := os.OpenFile("/dev/tty", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return err == nil && tty.Close() == nil
})
