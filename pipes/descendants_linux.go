package pipes

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// pidsAfter lists at least the processes that are younger than first, which started at began.
// A short task is spared the whole of /proc, as the kernel hands out numbers in order.
func pidsAfter(first int, began time.Time) (pids []int) {
	const fewPIDs = 2000
	load, _ := os.ReadFile("/proc/loadavg") // ends in the latest number
	last, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	if last < first || last > first+fewPIDs || time.Since(began) > time.Second {
		return allPIDs() // the numbers may have started again
	}
	for pid := first + 1; pid <= last; pid++ {
		pids = append(pids, pid)
	}
	return pids
}

// killMarked kills the descendants of first that have left their group, as by setsid.
// It looks again after each find, since that may have forked meanwhile.
func killMarked(first int, began time.Time, mark, dir string) {
	own, killed := unix.Getpgrp(), map[int]bool{}
	for before := -1; len(killed) > before; {
		before = len(killed)
		for _, pid := range pidsAfter(first, began) {
			if group, err := unix.Getpgid(pid); err == nil && group != own && !killed[pid] && isMarked(pid, mark, dir) {
				killed[pid] = true
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

func isMarked(pid int, mark, dir string) bool {
	environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if err != nil || len(environ) > 0 {
		return slices.Contains(strings.Split(string(environ), "\x00"), mark)
	}
	// A process has no environment for a moment during exec.
	its, _ := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
	ours, _ := os.Stat(dir)
	return os.SameFile(its, ours)
}

// descendants picks the members of groups, and all that they have started.
func descendants(all []procEntry, groups ...int) (found []procEntry) {
	children := map[int][]procEntry{}
	for _, p := range all {
		if slices.Contains(groups, p.group) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

// signalOtherGroups signals the descendants of groups that are in groups of their own, as under timeout(1).
func signalOtherGroups(groups []int, signal unix.Signal) {
	for _, p := range descendants(processes(), groups...) {
		if !slices.Contains(groups, p.group) {
			_ = unix.Kill(p.pid, signal) // it may just have ended
		}
	}
}

// stoppedByTerminal reports whether a descendant of the group waits for the terminal.
func stoppedByTerminal(group int) bool {
	return slices.ContainsFunc(descendants(recentProcesses(), group), func(p procEntry) bool { return isTerminalStop(p.stopSignal) })
}

// descendantsCPU is the processor time of the groups' living descendants, and of other holders of the pipe behind fd.
func descendantsCPU(groups []int, began time.Time, fd int) (sum time.Duration) {
	all := processes()
	for _, p := range holders(all, began, fd) {
		if p.group != unix.Getpgrp() {
			groups = append(groups, p.group)
		}
	}
	for _, p := range descendants(all, groups...) {
		sum += p.cpu
	}
	return sum
}

// bytesRead is how much a group's living members have read, from any file.
func bytesRead(group int) (sum int64) {
	for _, p := range descendants(recentProcesses(), group) {
		var n int64
		counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", p.pid))
		if _, err := fmt.Sscanf(string(counts), "rchar: %d", &n); err == nil {
			sum += n
		}
	}
	return sum
}

// killWriters kills the holders of the pipes behind fds: descendants that have left their group, as by setsid.
func killWriters(began time.Time, fds ...int) {
	for _, p := range holders(processes(), began, fds...) {
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
}

// holders picks the processes that started after began and have the pipes behind fds open, other than gostream's own children.
func holders(all []procEntry, began time.Time, fds ...int) (found []procEntry) {
	var pipes []string
	for _, fd := range fds {
		if name, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd)); err == nil {
			pipes = append(pipes, name)
		}
	}
	var uptime unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return nil
	}
	earliest, self := time.Duration(uptime.Nano())-time.Since(began)-clockTick, os.Getpid()
	for _, p := range all {
		// Another task's child holds the pipes between its fork and its exec.
		if p.pid != self && p.parent != self && p.started >= earliest && p.holds(pipes) {
			found = append(found, p)
		}
	}
	return found
}
