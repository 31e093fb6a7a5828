package pipes

import (
	"fmt"
	"time"
)

// A program that has exited may have left a process in the background that
// still writes its output, as in `exec > >(sort)`. A shell pipeline waits for
// that, and so does a run, for as long as the process writes or works.
const (
	backgroundTick = 50 * time.Millisecond
	// defaultIdleLimit is how long such a process may do neither before the run fails.
	defaultIdleLimit = 10 * time.Second
	// workShare is the inverse of the share of a processor that counts as work. A loop around sleep takes less.
	workShare = 20
	// noticeDelay is how long a run waits before it says why, and for an idle process that holds only stderr.
	noticeDelay = time.Second
	// briefWait is how long a failing run waits for a better account of its failure.
	briefWait = 200 * time.Millisecond
)

var idleLimit = defaultIdleLimit // tests shorten it

// awaitWriters returns once no process can write to the output of stage i, which
// has exited, or nothing reads that any more. If the writers stay idle, it fails the run.
func (r *run) awaitWriters(i int) {
	pipe, done := r.stdout, r.drained
	if link := r.children[i].link; link != nil {
		pipe, done = link, r.children[i+1].exited
	}
	name := r.Programs[i].Name
	var moved, passedOn int64
	idle := r.awaitIdle(pipe, done, idleLimit, func(waited time.Duration) bool {
		if waited == noticeDelay {
			r.warn(name + " has exited, but left a process in the background that holds its output open; waiting for that")
		}
		// What passes between two stages shows only as what the second has read.
		if pipe != r.stdout && waited%(idleLimit/10) == 0 {
			passedOn = bytesRead(r.children[i+1].pid)
		}
		before := moved
		moved = r.stdin.consumed() + passedOn + r.stdout.written()
		// A writer may also be waiting for its reader, or for input.
		return moved != before || pending(pipe.fd) > 0 || r.stdin.awaitsFeed()
	})
	if idle {
		r.fail(fmt.Errorf("%s has exited, but left a process in the background that holds its output open and has neither written nor worked for %v; "+
			"end the script with wait, or start that process with >/dev/null", name, idleLimit))
	}
}

// awaitStderr gives a process that holds only stderr the time to finish, as one that
// compresses a side file needs. A pipeline would not wait for it, so it fails no run.
func (r *run) awaitStderr() {
	cutShort := make(chan struct{})
	if !closed(r.failed) && r.stderr.held() {
		defer time.AfterFunc(idleLimit, func() { close(cutShort) }).Stop()
		r.awaitIdle(r.stderr, cutShort, noticeDelay, func(time.Duration) bool { return false })
	}
	if !closed(r.failed) && r.stderr.held() {
		r.warn(r.Programs[len(r.Programs)-1].Name + " left a process in the background, which was killed; if that had more to do, end the script with wait")
	}
}

// awaitIdle waits while a process holds pipe open, until done is closed or the run has failed. It gives up, and
// reports true, once limit has passed in which active was never true and the program's descendants did no work.
// It counts ticks, so that time in which gostream was suspended does not count.
func (r *run) awaitIdle(pipe *output, done <-chan struct{}, limit time.Duration, active func(waited time.Duration) bool) bool {
	var idle, cpuBefore time.Duration
	for waited := backgroundTick; pipe.held(); waited += backgroundTick {
		select {
		case <-done:
			return false
		case <-r.drained:
			return false
		case <-r.failed:
			return false
		case <-time.After(backgroundTick):
		}
		if idle += backgroundTick; active(waited) {
			idle = 0
		}
		// Work counts like output: a sort is silent until its end.
		if waited == backgroundTick {
			cpuBefore = descendantsCPU(r.groups(), r.began, pipe.fd)
		} else if idle > 0 && idle%(limit/2) == 0 {
			cpu := descendantsCPU(r.groups(), r.began, pipe.fd)
			if cpu < cpuBefore || cpu-cpuBefore >= limit/2/workShare {
				idle = 0
			}
			cpuBefore = cpu
		}
		if idle >= limit {
			return pipe.held()
		}
	}
	return false
}

func (r *run) groups() []int {
	groups := make([]int, len(r.children))
	for i, c := range r.children {
		groups[i] = c.pid
	}
	return groups
}

// awaitErrorMessage lets a failed program's message through a background filter, as in `exec 2> >(tee log >&2)`.
func (r *run) awaitErrorMessage() {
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

// killDescendants ends the programs' groups, and the processes that have left them.
func (r *run) killDescendants() {
	for _, c := range r.children {
		c.end()
	}
	if r.Mark != "" {
		killMarked(r.children[0].pid, r.began, r.Mark, r.Dir)
	}
	if r.stdout.held() || r.stderr.held() {
		killWriters(r.began, r.stdout.fd, r.stderr.fd)
	}
}
