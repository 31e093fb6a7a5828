package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"gostream/internal/status"
)

// A running job is found through a shared lock on one byte of a directory, at
// an offset that spells its id. The kernel names a lock's holder and drops the
// lock when that process ends, so there is no pid file to go stale or be left
// behind. Every job locks the root directory, where -kill looks. One called as
// hadoop also locks a folder of its home, where -list looks.
const machineLocks = "/"

func (in *invocation) homeLocks() string { return filepath.Join(in.commandHome(), "bin") }

const (
	jobIDLayout = "job_%d_%04d"
	// stepsPerRun is the most that leaves room in an offset for the 17 digits of a run's number.
	stepsPerRun = 256
	// lockRenewal is how often a job takes its locks again. A process loses them whenever it
	// closes any descriptor of their directory, as after listing or syncing that.
	lockRenewal = 100 * time.Millisecond
)

// jobLock returns the lock on the byte that stands for a job id.
func jobLock(jobID string, kind int16) *syscall.Flock_t {
	var run, step int64
	if _, err := fmt.Sscanf(jobID, "job_%d_%d", &run, &step); err != nil {
		run, step = 0, 0 // no job has this lock
	}
	return &syscall.Flock_t{Type: kind, Start: run*stepsPerRun + step%stepsPerRun, Len: 1}
}

// killable lets `mapred job` find the steps that it hears of.
type killable struct {
	status.Observer
	locked   []*os.File
	closed   chan struct{}
	renewing sync.WaitGroup
}

// newKillable ignores errors: a job that cannot be found this way still runs, and a signal still stops it.
func (in *invocation) newKillable(next status.Observer) *killable {
	k, dirs := &killable{Observer: next, closed: make(chan struct{})}, []string{machineLocks}
	if in.site.AsHadoop {
		dirs = append(dirs, in.homeLocks())
	}
	for _, name := range dirs {
		if dir, err := os.Open(name); err == nil {
			k.locked = append(k.locked, dir)
		}
	}
	return k
}

func (k *killable) StepStarted(step int, jobID string) {
	k.lock(jobID)
	k.renewing.Go(func() {
		for renew := time.Tick(lockRenewal); ; k.lock(jobID) {
			select {
			case <-renew:
			case <-k.closed:
				return
			}
		}
	})
	k.Observer.StepStarted(step, jobID)
}

func (k *killable) lock(jobID string) {
	for _, dir := range k.locked {
		_ = syscall.FcntlFlock(dir.Fd(), syscall.F_SETLK, jobLock(jobID, syscall.F_RDLCK))
	}
}

func (k *killable) close() {
	close(k.closed)
	k.renewing.Wait()
	for _, dir := range k.locked {
		dir.Close()
	}
}

// runningJobs returns the ids of the jobs that lock dir between two offsets, in order.
func runningJobs(dir *os.File, start, end int64) []string {
	lock := &syscall.Flock_t{Type: syscall.F_WRLCK, Start: start, Len: end - start}
	if start >= end || syscall.FcntlFlock(dir.Fd(), syscall.F_GETLK, lock) != nil || lock.Type == syscall.F_UNLCK || lock.Len <= 0 {
		return nil
	}
	// The kernel joins the locks of a run's steps, of which the last is the one that runs.
	last := lock.Start + lock.Len - 1
	id := fmt.Sprintf(jobIDLayout, last/stepsPerRun, last%stepsPerRun)
	return slices.Concat(runningJobs(dir, start, lock.Start), []string{id}, runningJobs(dir, last+1, end))
}

// listJobs prints the first columns of Hadoop's table. Jobs that have ended leave no record.
func (in *invocation) listJobs(asApplications bool) int {
	dir, err := os.Open(in.homeLocks())
	if err != nil {
		return in.fail(exitUsage, "list jobs: %v", err)
	}
	defer dir.Close()
	ids := runningJobs(dir, 0, math.MaxInt64)
	text := fmt.Sprintf("Total jobs:%d\nJobId\tState\n", len(ids))
	if asApplications {
		text = fmt.Sprintf("Total number of applications:%d\nApplication-Id\tState\n", len(ids))
	}
	for _, id := range ids {
		if asApplications {
			id = strings.Replace(id, "job_", "application_", 1)
		}
		text += id + "\tRUNNING\n"
	}
	return in.print(text)
}

// processOf returns the process that runs a job, or 0. It allows time for a lost lock to be renewed.
func processOf(jobID string) int {
	file, err := os.Open(machineLocks)
	if err != nil {
		return 0
	}
	defer file.Close()
	for deadline := time.Now().Add(3 * lockRenewal); time.Now().Before(deadline); time.Sleep(lockRenewal / 10) {
		if lock := jobLock(jobID, syscall.F_WRLCK); syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, lock) == nil && lock.Type != syscall.F_UNLCK {
			return max(int(lock.Pid), 0)
		}
	}
	return 0
}

// jobCommand is `mapred job` and `yarn application`.
func (in *invocation) jobCommand(command string, args []string) int {
	switch {
	case len(args) > 0 && args[0] == "-list":
		return in.listJobs(strings.HasPrefix(command, "yarn"))
	case len(args) == 2 && args[0] == "-kill":
		return in.killJob(strings.Replace(args[1], "application_", "job_", 1))
	}
	return in.fail(exitUsage, "only `%s -list` and `-kill ID` are supported", command)
}

// killJob waits a while for the job to clean up.
func (in *invocation) killJob(jobID string) int {
	pid := processOf(jobID)
	if pid == 0 {
		return in.fail(exitUsage, "Could not find job %s: it has ended, or runs on another machine", jobID)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return in.fail(exitUsage, "kill %s: %v", jobID, err)
	}
	for deadline := time.Now().Add(cleanUpTime); processOf(jobID) == pid && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	return in.print("Killed job " + jobID + "\n")
}
