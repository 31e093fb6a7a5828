package pipes

import (
	"fmt"
	"time"
)

// When a program has exited, a process that it left in the background may still
// be passing its output on, as in `exec > >(sort)`. That gets a grace.
const (
	lingerTick   = 50 * time.Millisecond
	silentGrace  = time.Second     // with no work done and nothing written to stdout
	writingGrace = 5 * time.Second // in all
	briefWait    = 200 * time.Millisecond
)

// awaitOutput returns once nothing more can be written to stdout or stderr, or the grace is over.
func (r *run) awaitOutput() {
	if closed(r.failed) || !r.outputsHeld() {
		return
	}
	ticker := time.NewTicker(lingerTick)
	defer ticker.Stop()
	last := r.children[len(r.children)-1]
	var silent, total, cpu time.Duration
	for written := r.stdout.written(); r.outputsHeld(); {
		select {
		case <-r.drained:
			return
		case <-r.failed:
			return
		case <-ticker.C:
		}
		if now := r.stdout.written(); now != written {
			written, silent = now, 0
		} else if pending(r.stdout.fd) > 0 && r.stdout.held() {
			continue // the writer may be waiting for Drain
		}
		silent, total = silent+lingerTick, total+lingerTick
		// Work counts like output: a sort is silent until its end.
		if silent%(silentGrace/2) == 0 && r.stdout.held() {
			before := cpu
			if cpu = groupCPU(last.pid); cpu-before >= lingerTick {
				silent = 0
			}
		}
		if silent > silentGrace {
			r.warn(r.Programs[len(r.children)-1].Name + " exited but left a process holding its output open, which was killed; " +
				"if that had more to write, make the program wait for it")
			return
		}
		if total > writingGrace {
			r.fail(fmt.Errorf("%v after the program exited, a process that it left behind was still at work on its output; make the program wait for it", writingGrace))
			return
		}
	}
}

// awaitLastWords lets a failed program's message through a background filter, as in `exec 2> >(tee log >&2)`.
func (r *run) awaitLastWords() {
	if len(r.children) == 1 && r.stderr.held() {
		r.awaitBriefly(r.drained)
	}
}

func (r *run) awaitBriefly(event <-chan struct{}) {
	select {
	case <-event:
	case <-r.failed:
	case <-time.After(briefWait):
	}
}

func (r *run) outputsHeld() bool { return r.stdout.held() || r.stderr.held() }

func (r *run) endDescendants() {
	for _, c := range r.children {
		c.end()
	}
	if r.Mark != "" {
		killMarked(r.children[0].pid, r.began, r.Mark, r.Dir)
	}
	if r.outputsHeld() {
		killWriters(r.began, r.stdout.fd, r.stderr.fd)
	}
}
