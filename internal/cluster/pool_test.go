package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gostream/internal/store"
	"gostream/internal/task"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"worker": func() {
		if err := Work(context.Background(), os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
	}})
}

// A localEngine starts real workers as children of the test. Their tasks find the process id in $WORKER.
type localEngine struct {
	launches atomic.Int32
	broken   atomic.Bool           // workers no longer start
	verdict  atomic.Pointer[error] // what Inspect says
	released chan string
}

func (e *localEngine) Launch(context.Context, string) (Launch, error) {
	e.launches.Add(1)
	if e.broken.Load() {
		return Launch{Command: exec.Command("sh", "-c", "echo no route to the node >&2")}, nil
	}
	return Launch{Command: exec.Command("sh", "-c", "WORKER=$$ exec worker")}, nil
}

func (e *localEngine) Inspect(context.Context, string) (bool, error) {
	if err := e.verdict.Load(); err != nil {
		return false, *err
	}
	return false, nil
}

func (e *localEngine) Release(_ context.Context, node string) { e.released <- node }

const killWorker = "kill -9 $WORKER; exec sleep 600"

// newLocalPool returns a pool with the one node "a", and a function that runs a script there.
func newLocalPool(t *testing.T, prepare ...func(*Pool)) (*Pool, *localEngine, func(script string) error) {
	e := &localEngine{released: make(chan string, 1)}
	p := NewPool(e, testSite(t, t.TempDir()), store.New(store.Config{}))
	t.Cleanup(p.Close)
	for _, f := range prepare {
		f(p)
	}
	check(t, p.Join("a"))
	return p, e, func(script string) error {
		spec := scriptSpec(t, script)
		spec.Attempt.Node = "a"
		_, err := p.Run(t.Context(), spec, &task.Live{})
		return err
	}
}

func wantLost(t *testing.T, err error, forGood bool) {
	t.Helper()
	if !errors.Is(err, task.ErrLost) || errors.Is(err, task.ErrNodeGone) != forGood {
		t.Fatalf("got %v; want a loss, for good: %v", err, forGood)
	}
}

func TestLostWorkerIsReplacedWhileTasksSucceed(t *testing.T) {
	_, e, run := newLocalPool(t)
	const losses = maxRestarts + 2
	for range losses {
		wantLost(t, run(killWorker), false)
		check(t, run("cat"))
	}
	if got := e.launches.Load(); got != losses+1 {
		t.Errorf("%d workers were launched for %d losses", got, losses)
	}
}

func TestNodeThatKeepsLosingWorkersIsGivenUp(t *testing.T) {
	_, e, run := newLocalPool(t)
	for range maxRestarts {
		wantLost(t, run(killWorker), false)
	}
	wantLost(t, run(killWorker), true)
	wantLost(t, run("cat"), true)
	if node := <-e.released; node != "a" || e.launches.Load() != maxRestarts+1 {
		t.Errorf("released %q after %d launches", node, e.launches.Load())
	}
}

func TestFailedRestartGivesUpNodeAndSaysWhy(t *testing.T) {
	_, e, run := newLocalPool(t)
	e.broken.Store(true)
	wantLost(t, run(killWorker), false)
	err := run("cat")
	if wantLost(t, err, true); !strings.Contains(err.Error(), "no route to the node") {
		t.Errorf("the error hides the cause: %v", err)
	}
}

func TestEngineDecidesWhatWasLost(t *testing.T) {
	for _, want := range []error{fmt.Errorf("%w: taken away", task.ErrNodeGone), errors.New("the cluster has ended")} {
		_, e, run := newLocalPool(t)
		e.verdict.Store(&want)
		if err := run(killWorker); !errors.Is(err, want) || e.launches.Load() != 1 {
			t.Errorf("got %v after %d launches, want %v", err, e.launches.Load(), want)
		}
	}
}

func TestNodesGrowUntilSealed(t *testing.T) {
	p, _, _ := newLocalPool(t)
	_, grown := p.Nodes()
	check(t, p.Join("b"))
	<-grown
	nodes, grown := p.Nodes()
	p.Seal()
	<-grown
	if _, grown = p.Nodes(); len(nodes) != 2 || nodes[1].Name != "b" || grown != nil {
		t.Errorf("nodes %v, channel %v", nodes, grown)
	}
}

func TestCloseEndsAsSoonAsTheWorkersHave(t *testing.T) {
	p, _, _ := newLocalPool(t, func(p *Pool) { p.timing.cleanUp = time.Minute })
	began := time.Now()
	if p.Close(); time.Since(began) >= p.timing.cleanUp {
		t.Error("Close waited out its limit for a worker that had exited")
	}
}

// A signedInDisk is a local disk with a key that changes. An empty one stands for a failure to get it.
type signedInDisk struct {
	store.Store
	key *atomic.Value
}

func (d signedInDisk) Export(_ context.Context, to store.Credentials) {
	if key := d.key.Load().(string); key != "" {
		to.Files["KEY_FILE"] = []byte(key)
	}
}

func TestWorkersHaveTheLastGoodCredentials(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only workers on Linux get credentials")
	}
	var key atomic.Value
	key.Store("old")
	p, _, run := newLocalPool(t, func(p *Pool) {
		p.stores.Intercept(func(s store.Store) store.Store { return signedInDisk{s, &key} })
		_, err := p.stores.Stat(t.Context(), p.site.WorkDir)
		check(t, err)
		p.ShareCredentials()
		key.Store("")
		p.refreshCredentials()
	})
	check(t, run(`grep old "$KEY_FILE"`))
	key.Store("new")
	p.refreshCredentials()
	check(t, run(`grep new "$KEY_FILE"`))
}
