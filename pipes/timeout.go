package pipes

import "time"

// watchProgress fails the run once the program has been idle for Timeout. It
// counts ticks, so that time in which gostream was suspended does not count.
func (r *run) watchProgress() {
	tick := min(max(r.Timeout/10, time.Millisecond), time.Second)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var idle time.Duration
	var before [3]int64
	for idle < r.Timeout {
		select {
		case <-r.outputOver:
			return
		case <-ticker.C:
		}
		if now := [3]int64{r.stdin.consumed(), r.stdout.written(), r.reporter.reports.Load()}; now != before {
			before, idle = now, 0
		} else if !r.stdin.awaitsFeed() && !r.stdout.awaitsReader() && !r.stderr.awaitsReader() {
			idle += tick
		}
	}
	r.fail(&TimeoutError{r.Timeout})
}
