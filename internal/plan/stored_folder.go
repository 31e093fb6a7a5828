package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gostream/internal/scratch"
	"gostream/internal/store"
)

// A remote store has no locks. So each job's folder there holds a file that names
// its process, and that the job keeps rewriting. The next job on the same machine
// can tell at once that it was killed; one elsewhere must wait until that file is old.
const (
	storedPrefix = ".gostream-work-"
	ownerName    = "owner"
	// heartbeatInterval leaves many tries within heartbeatTimeout.
	heartbeatInterval = 5 * time.Minute
	// heartbeatTimeout outlasts a laptop's nap. A job that does lose its folder fails, since its tasks miss their files.
	heartbeatTimeout = time.Hour
)

// claimStoredFolder makes dir this job's until the plan is closed, and returns the store's own time.
func (p *Plan) claimStoredFolder(ctx context.Context, dir store.Path) (now time.Time, err error) {
	owner := dir.Join(ownerName)
	heartbeat := func(ctx context.Context) error {
		return p.Stores.Put(ctx, owner, store.CreateOptions{Replace: true}, strings.NewReader(fmt.Sprintln(processSpace(), os.Getpid())))
	}
	if err := heartbeat(ctx); err != nil {
		return now, err
	}
	beating, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(heartbeatInterval); beating.Err() == nil; {
			select {
			case <-ticks:
				_ = heartbeat(beating) // the next may get through
			case <-beating.Done():
			}
		}
	}()
	p.onClose(func() {
		stop()
		<-stopped
		// No deadline, since there may be many files. The store gives up on a server that is silent.
		if err := p.Stores.RemoveAll(context.Background(), dir); err != nil {
			p.Options.Observer.Warn(fmt.Sprintf("the next run will clear what is left in -workdir: %v", err))
		}
	})
	info, err := p.Stores.Stat(ctx, owner)
	return info.ModTime, err
}

// sweepStoredFolders removes what killed jobs left beside own. What it cannot is no reason to refuse this one.
func (p *Plan) sweepStoredFolders(ctx context.Context, own store.Path, now time.Time) {
	entries, _ := p.Stores.List(ctx, own.Dir())
	for _, entry := range entries {
		if entry.IsDir() && entry.Path != own && strings.HasPrefix(entry.Path.Base(), storedPrefix) && p.isAbandoned(ctx, entry, now) {
			_ = p.Stores.RemoveAll(ctx, entry.Path)
		}
	}
}

// isAbandoned reports whether a folder's job has ended, given the store's own time. In doubt it has not.
func (p *Plan) isAbandoned(ctx context.Context, dir store.Info, now time.Time) bool {
	owner, err := p.Stores.Stat(ctx, dir.Path.Join(ownerName))
	if errors.Is(err, fs.ErrNotExist) {
		// In a bucket the owner's file is the first, and a folder has no time. On HDFS the folder comes first.
		return now.Sub(dir.ModTime) > heartbeatTimeout
	} else if err != nil || now.Sub(owner.ModTime) > heartbeatTimeout {
		return err == nil
	}
	r, err := p.Stores.Open(ctx, owner, 0)
	if err != nil {
		return false
	}
	defer r.Close()
	var space string
	var pid int
	_, err = fmt.Fscanln(io.LimitReader(r, 200), &space, &pid)
	return err == nil && space == processSpace() && pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH)
}

// processSpace tells apart the places in which a process id means something: machines and, on Linux, containers of one name.
func processSpace() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return scratch.Host() + strings.TrimSpace(string(boot)) + namespace
}
