package pipes

import "time"

// watchFirstRead calls Started once the program has read something, or has ended.
func (r *run) watchFirstRead() {
	// The pause is this fraction of the time so far, which bounds both the error and the number of looks.
	const fraction, longest = 8, 100 * time.Millisecond
	var unreadAt time.Duration
	defer func() { r.Started(unreadAt, r.cpuSoFar) }()
	timer := time.NewTimer(2 * shortestPause)
	defer timer.Stop()
	for {
		select {
		case <-r.exited:
			return
		case <-timer.C:
		}
		now := time.Since(r.began)
		if r.stdin.consumed() > 0 {
			return
		} else if r.stdin.sent.Load() > 0 {
			unreadAt = now
		}
		timer.Reset(min(max(now/fraction, 2*shortestPause), longest))
	}
}

func (r *run) cpuSoFar() time.Duration {
	if closed(r.exited) {
		return 0
	}
	return descendantsCPU(r.groups(), r.began, r.stdout.fd)
}
