package slurm

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gostream/internal/store"
	"gostream/internal/task"
)

// signalDelay holds back the failure of a program that was killed. When Slurm
// ends a step it signals every process in turn, and the worker may be the last.
const signalDelay = 500 * time.Millisecond

var errOrphaned = errors.New("the worker heard nothing from the job")

// A worker is a task.Host that takes orders.
type worker struct {
	ctx  context.Context
	quit context.CancelCauseFunc
	out  *mailbox[event]
	room *semaphore.Weighted // in the stderr window

	own    []string // the variables that Slurm set on this node
	stores *store.Stores
	host   *task.Host
	steps  []*task.Step

	attempts sync.WaitGroup
	mu       sync.Mutex
	running  map[int]*running
}

type running struct {
	cancel context.CancelFunc
	live   *task.Live
	told   progress
}

// Work serves a job's driver on stdin and stdout until stdin ends, the driver
// falls silent or ctx is done. By then its programs and scratch files are gone.
func Work(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	if _, err := io.WriteString(stdout, greeting); err != nil {
		return err
	}
	w := &worker{out: newMailbox[event](), room: semaphore.NewWeighted(stderrWindow), own: os.Environ(), running: map[int]*running{}}
	w.ctx, w.quit = context.WithCancelCause(ctx)
	defer w.quit(nil)

	in, orders := &ear{Reader: stdin}, newMailbox[order]()
	go func() {
		w.quit(receive(bufio.NewReader(in), func() { w.out.send() }, func(o order) error {
			orders.send(o)
			return nil
		}))
	}()
	talking, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	silent := make(chan struct{})
	var beat time.Duration
	for w.ctx.Err() == nil {
		select {
		case <-w.ctx.Done():
		case <-orders.bell:
		}
		for _, o := range orders.take() {
			if o.Setup != nil {
				beat = o.Setup.Beat
				go func() {
					defer close(silent)
					w.quit(transmit(talking, stdout, w.out, o.Setup.Beat))
				}()
				go w.watch(in, o.Setup)
			}
			if err := w.obey(o); err != nil {
				w.quit(err)
			}
		}
	}

	err := context.Cause(w.ctx)
	w.cleanUp()
	if errors.Is(err, io.EOF) {
		return nil
	}
	w.out.put(event{Quit: err.Error(), Orphaned: errors.Is(err, errOrphaned)})
	hangUp()
	select {
	case <-silent:
	case <-time.After(2 * beat): // nobody reads
	}
	return err
}

func (w *worker) watch(in *ear, s *setup) {
	go func() {
		for sleep(w.ctx, s.Beat) {
			w.tellProgress()
		}
	}()
	if in.awaitSilence(w.ctx, s.Beat, s.Orphaned) {
		w.quit(fmt.Errorf("%w for %v", errOrphaned, s.Orphaned))
	}
}

func (w *worker) obey(o order) error {
	switch {
	case w.ctx.Err() != nil:
	case o.Setup != nil:
		return w.setUp(o.Setup)
	case o.Step != nil:
		o.Step.Environ = onNode(o.Step.Environ, w.own)
		w.steps = append(w.steps, o.Step)
	case o.Spec != nil:
		o.Spec.Step = w.steps[o.StepID]
		w.start(o.ID, *o.Spec)
	case o.Cancel:
		w.mu.Lock()
		defer w.mu.Unlock()
		if r := w.running[o.ID]; r != nil {
			r.cancel()
		}
	default:
		w.room.Release(int64(o.Shown))
	}
	return nil
}

func (w *worker) setUp(s *setup) (err error) {
	if err := os.WriteFile(s.Proof, nil, 0o600); err != nil {
		return fmt.Errorf("cannot write in the work folder: %w; %s", err, workDirAdvice)
	}
	if err := adopt(onNode(s.Environ, w.own)); err != nil {
		return err
	}
	cpus := grantedCPUs()
	runtime.GOMAXPROCS(cpus)
	w.stores = store.New(s.Site.Stores)
	if w.host, err = task.NewHost(within(s.Site.Resources, cpus, s.Memory.bytes(cpus)), w.stores); err != nil {
		return err
	}
	w.out.send(event{Slots: w.host.Slots()})
	return nil
}

func (w *worker) cleanUp() {
	w.attempts.Wait()
	if w.host != nil {
		w.host.Close()
		w.stores.Close()
	}
}

func (w *worker) start(id int, spec task.Spec) {
	ctx, cancel := context.WithCancel(w.ctx)
	r := &running{cancel: cancel, live: &task.Live{
		Stderr: func(lines []byte) { w.forward(ctx, id, lines) },
		Warn:   func(text string) { w.out.put(event{ID: id, Warning: text}) },
	}}
	w.mu.Lock()
	w.running[id] = r
	w.mu.Unlock()
	w.attempts.Go(func() {
		defer cancel()
		result, err := w.host.Run(ctx, spec, r.live)
		failure, failed := errors.AsType[*task.Failure](err)
		if failed && (failure.Signal == "SIGTERM" || failure.Signal == "SIGKILL") {
			sleep(ctx, signalDelay)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.running, id)
		if w.ctx.Err() == nil {
			w.out.send(event{ID: id, Progress: r.news(), Outcome: &outcome{Result: result, Failure: failure, Cancelled: err != nil && !failed}})
		}
	})
}

// forward lets lines wait for the next batch while the window is less than half full.
// TCP delays a small write that follows another, so a short task should send only one.
func (w *worker) forward(ctx context.Context, id int, lines []byte) {
	if w.room.TryAcquire(stderrWindow / 2) {
		w.room.Release(stderrWindow / 2)
	} else {
		w.out.send()
	}
	if w.room.Acquire(ctx, int64(weight(lines))) == nil {
		w.out.put(event{ID: id, Stderr: bytes.Clone(lines)})
	}
}

// weight is what lines take of the window. One piece always fits beside what the driver has yet to acknowledge.
func weight(lines []byte) int {
	const eventSize = 128
	return min(eventSize+len(lines), stderrWindow/2)
}

func (w *worker) tellProgress() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, r := range w.running {
		if news := r.news(); news != nil {
			w.out.put(event{ID: id, Progress: news})
		}
	}
}

// news returns the attempt's progress if the driver does not have it yet.
func (r *running) news() *progress {
	now := progress{Status: r.live.Status()}
	now.Done, now.Total = r.live.Progress()
	if now == r.told {
		return nil
	}
	r.told = now
	return &now
}
