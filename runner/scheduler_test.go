package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"gostream/internal/format"
	"gostream/internal/job"
	"gostream/internal/scratch"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
	"gostream/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// A simulation is both the executor and the client of a scheduler. It runs in a synctest bubble, on a fake clock.
type simulation struct {
	nodes   []task.Node
	attempt func(context.Context, status.Attempt) error

	mu            sync.Mutex
	busy          map[string]int
	mostBusy      int
	commits       map[int][]status.Attempt
	setbacks, ran int
}

func simulate(nodes, slots int, attempt func(context.Context, status.Attempt) error) *simulation {
	s := &simulation{attempt: attempt, busy: map[string]int{}, commits: map[int][]status.Attempt{}}
	for i := range nodes {
		s.nodes = append(s.nodes, task.Node{Name: fmt.Sprint("n", i), Slots: slots})
	}
	return s
}

func (s *simulation) Nodes() []task.Node { return s.nodes }

func (s *simulation) occupy(node string, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy[node] += n
	s.mostBusy, s.ran = max(s.mostBusy, s.busy[node]), s.ran+max(n, 0)
}

func (s *simulation) Run(ctx context.Context, spec task.Spec, _ *task.Live) (task.Result, error) {
	s.occupy(spec.Attempt.Node, 1)
	defer s.occupy(spec.Attempt.Node, -1)
	return task.Result{}, s.attempt(ctx, spec.Attempt)
}

func (s *simulation) spec(a status.Attempt, split format.Split) task.Spec {
	return task.Spec{Step: &task.Step{}, Attempt: a, Split: split}
}

func (s *simulation) live(status.Attempt) *task.Live { return &task.Live{} }
func (s *simulation) setback(*attemptError)          { s.setbacks++ }

func (s *simulation) commit(_ context.Context, spec task.Spec, _ *task.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commits[spec.Attempt.Task] = append(s.commits[spec.Attempt.Task], spec.Attempt)
	return nil
}

func (s *simulation) run(p policy, burst, maps int) error {
	ctx, stop := context.WithCancel(context.Background())
	sched := newScheduler(s, s, "job_1_0001", p, p)
	sched.burst = burst
	for number := range maps {
		sched.submit(status.Map, number, format.Split{})
	}
	defer sched.wait()
	defer stop()
	return sched.finish(ctx, sched.maps)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

var (
	onCluster = policy{attempts: 4, losable: true, speculate: true}
	errFailed = &task.Failure{Message: "code 1"}
)

func TestEachTaskCommitsOnceWhateverGoesWrong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, slots, maps := rapid.IntRange(2, 6).Draw(t, "nodes"), rapid.IntRange(1, 3).Draw(t, "slots"), rapid.IntRange(0, 60).Draw(t, "maps")
		seed := rapid.Int64().Draw(t, "seed")
		rapid.SyncTest(t, func(t *rapid.T) {
			s := simulate(nodes, slots, func(ctx context.Context, a status.Attempt) error {
				r := rand.New(rand.NewSource(seed + int64(a.Task*100+a.Number)))
				switch fate := r.Intn(10); {
				case fate == 0 && a.Number < 3:
					return errFailed
				case fate == 1:
					return task.ErrLost
				case fate == 2 && a.Node != "n0":
					return task.ErrNodeGone
				case fate == 3:
					time.Sleep(time.Minute) // a zombie, which succeeds though it was cancelled
					return nil
				}
				return sleep(ctx, time.Duration(r.Intn(1000))*time.Millisecond)
			})
			if err := s.run(onCluster, 0, maps); err != nil {
				t.Fatal(err)
			}
			for number := range maps {
				if len(s.commits[number]) != 1 {
					t.Fatalf("task %d was committed by %v", number, s.commits[number])
				}
			}
			if s.mostBusy > slots {
				t.Fatalf("a node ran %d attempts in %d slots", s.mostBusy, slots)
			}
		})
	})
}

func TestFailurePolicies(t *testing.T) {
	for name, c := range map[string]struct {
		policy   policy
		fail     func(status.Attempt) error
		ran      int
		failures int // of the task that ends the job
	}{
		"one attempt":  {policy{attempts: 1}, failing(1, 1), 1, 1},
		"retry helps":  {policy{attempts: 3}, failing(1, 2), 12, 0},
		"retries end":  {policy{attempts: 3}, failing(1, 3), 3, 3},
		"tolerated":    {policy{attempts: 1, failedPercent: 20}, failing(2, 1), 10, 0},
		"one too many": {policy{attempts: 1, failedPercent: 20}, failing(3, 1), 3, 1},
		"losses are no failures": {policy{attempts: 1}, func(a status.Attempt) error {
			if a.Task == 0 && a.Number < 9 {
				return task.ErrLost
			}
			return nil
		}, 19, 0},
	} {
		s := simulate(1, 1, func(_ context.Context, a status.Attempt) error { return c.fail(a) })
		failures := 0
		err := s.run(c.policy, 0, 10)
		if e, ok := errors.AsType[*attemptError](err); ok {
			failures = e.failures
		}
		if s.ran != c.ran || failures != c.failures || (err == nil) != (failures == 0) {
			t.Errorf("%s: %d attempts ran, and the job ended with %v after %d failures", name, s.ran, err, failures)
		}
	}
}

// failing fails the first attempts of the first tasks.
func failing(tasks, attempts int) func(status.Attempt) error {
	return func(a status.Attempt) error {
		if a.Task < tasks && a.Number < attempts {
			return errFailed
		}
		return nil
	}
}

func TestLosingEveryNodeEndsTheJob(t *testing.T) {
	s := simulate(3, 2, func(context.Context, status.Attempt) error { return task.ErrNodeGone })
	if err := s.run(onCluster, 0, 10); !errors.Is(err, task.ErrNodeGone) {
		t.Errorf("got %v", err)
	}
}

func TestStragglerRunsAgainElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slow atomic.Value
		s := simulate(2, 2, func(ctx context.Context, a status.Attempt) error {
			if a.Task == 5 && a.Number == 0 {
				slow.Store(a.Node)
				return sleep(ctx, time.Hour)
			}
			return sleep(ctx, time.Second)
		})
		start := time.Now()
		if err := s.run(onCluster, 0, 8); err != nil {
			t.Fatal(err)
		}
		if winner := s.commits[5][0]; winner.Number != 1 || winner.Node == slow.Load() || s.ran != 9 || s.setbacks != 0 || time.Since(start) > time.Minute {
			t.Errorf("%+v won, of %d attempts, after %v of simulated time", winner, s.ran, time.Since(start))
		}
	})
}

func TestLastTasksStartTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for burst, want := range map[int]int{2: 2, 3: 3} {
			s := simulate(1, 2, func(ctx context.Context, _ status.Attempt) error { return sleep(ctx, time.Second) })
			if err := s.run(policy{attempts: 1}, burst, 3); err != nil || s.mostBusy != want {
				t.Errorf("with a burst of %d, %d ran at once: %v", burst, s.mostBusy, err)
			}
		}
	})
}

// BenchmarkScale drives a whole step, with its specs, counters and manifest,
// through an executor that does nothing. Its goal is under 1 GB.
func BenchmarkScale(b *testing.B) {
	const maps, reducers, nodes, goal = 100_000, 1000, 1000, 1 << 30
	splits := make([]format.Split, maps)
	for i := range splits {
		file := store.Info{Path: store.Local(fmt.Sprintf("/data/logs/2031/part-%06d.gz", i)), Version: "1798885562.123456789-12345678"}
		splits[i].Pieces = []format.Piece{{File: file, Length: 32 << 20}}
	}
	for b.Loop() {
		executor := simulate(nodes, 16, func(ctx context.Context, _ status.Attempt) error { return sleep(ctx, 100*time.Millisecond) })
		step := &task.Step{Job: &job.Job{Reducers: reducers}, Details: true}
		w := &workflow{
			Runner: New(Config{Cluster: struct{ Cluster }{}}),
			work:   &scratch.Dir{Path: b.TempDir()}, executor: executor, steps: []*task.Step{step},
		}
		s := newStepRun(w, 1, nil, nil)
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			b.Fatal(err)
		}
		if err := s.runTasks(b.Context(), splits); err != nil || len(s.saved) != maps || s.scheduler.reduces.done != reducers {
			b.Fatalf("%d maps and %d reduces ended: %v", len(s.saved), s.scheduler.reduces.done, err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if b.ReportMetric(float64(memory.Sys>>20), "peak-MB"); memory.Sys > goal {
		b.Errorf("used %d MB", memory.Sys>>20)
	}
}

func FuzzParseFeed(f *testing.F) {
	f.Add("2/reducer:0", 2)
	f.Add("mapper:3", 1)
	f.Fuzz(func(t *testing.T, text string, steps int) {
		parsed, err := parseFeed(text, steps)
		if err != nil {
			return
		}
		if again, err := parseFeed(parsed.format(steps), steps); err != nil || *again != *parsed {
			t.Errorf("%q reads as %+v, which reads back as %+v, %v", text, parsed, again, err)
		}
	})
}
