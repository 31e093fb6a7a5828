package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ErrInUse means that a living process holds the folder or the lock.
var ErrInUse = errors.New("in use by another job")

const (
	// heartbeatInterval is how often a holder rewrites its lock's file, and so about how long a second job takes to be refused.
	heartbeatInterval = 500 * time.Millisecond
	// heartbeatTimeout is what a job loses that follows one that was killed on another machine.
	heartbeatTimeout = 6 * heartbeatInterval
)

// A Lock turns a second job away while the first lives, and ends with its process.
//
// It rests on flock, which on some shared file systems does not reach other
// machines. So the holder also keeps rewriting the file, as a heartbeat. A holder that is
// suspended there still loses the lock: no result may depend on it being exclusive.
type Lock struct {
	file *os.File

	mu        sync.Mutex
	beats     int
	heartbeat *time.Timer // nil unless it is beating
}

// Acquire takes the lock that is the file of this name, which it makes if need be. It fails with ErrInUse.
func Acquire(name string) (*Lock, error) {
	l, _, err := flock(name)
	if err != nil {
		return nil, err
	}
	if l.heartbeatSeen() {
		l.Release()
		return nil, ErrInUse
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.beat()
	return l, nil
}

// flock is Acquire without the heartbeat. locked is false where the file system has no flock.
func flock(name string) (l *Lock, locked bool, err error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, ErrInUse
	} else if err != nil {
		return nil, false, err
	}
	l, err = &Lock{file: f}, unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	// The holder before may have removed the file between the open and the lock.
	if errors.Is(err, unix.EWOULDBLOCK) || !l.inPlace() {
		f.Close()
		return nil, false, ErrInUse
	}
	return l, err == nil, nil
}

// inPlace reports whether the lock's name still leads to its file.
func (l *Lock) inPlace() bool {
	held, _ := l.file.Stat()
	named, _ := os.Lstat(l.file.Name())
	return os.SameFile(held, named)
}

// A holder is what a lock's file says. It is zero if there is none.
type holder struct {
	host       string
	pid, beats int
}

func (l *Lock) holder() (h holder) {
	var text [64]byte
	n, _ := l.file.ReadAt(text[:], 0)
	if _, err := fmt.Sscan(string(text[:n]), &h.host, &h.pid, &h.beats); err != nil {
		return holder{}
	}
	return h
}

func (h holder) elsewhere() bool { return h.host != "" && h.host != Host() }

// heartbeatSeen watches the file, unless its last holder is known to be gone.
func (l *Lock) heartbeatSeen() bool {
	first := l.holder()
	if !first.elsewhere() && (first.pid <= 0 || first.pid == os.Getpid() || errors.Is(unix.Kill(first.pid, 0), unix.ESRCH)) {
		return false
	}
	for deadline := time.Now().Add(heartbeatTimeout); time.Now().Before(deadline); {
		time.Sleep(heartbeatInterval / 5)
		if now := l.holder(); now != first {
			return now != holder{}
		}
	}
	return false
}

// beat needs l.mu. On a full disk it writes nothing, which leaves only flock.
func (l *Lock) beat() {
	l.beats++
	_, _ = l.file.WriteAt(fmt.Appendf(nil, "%s %d %d\n", Host(), os.Getpid(), l.beats), 0)
	l.heartbeat = time.AfterFunc(heartbeatInterval, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.heartbeat != nil {
			l.beat()
		}
	})
}

// Release lets the next job in at once.
func (l *Lock) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.heartbeat != nil {
		l.heartbeat.Stop()
		l.heartbeat = nil
		_ = l.file.Truncate(0) // else the next job waits for a heartbeat
	}
	l.file.Close()
}

// Host names this machine in a file name.
func Host() string {
	name, _ := os.Hostname() // without one, all nameless machines count as the same
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
}
