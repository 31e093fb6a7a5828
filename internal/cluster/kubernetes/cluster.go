// Package kubernetes starts and watches workers in the pods of one Job, through kubectl.
//
// A pod only waits. Its worker is started with kubectl exec, which carries the
// protocol's stream, so the pod opens no port and its description holds no
// secret. Each pod is a node of its own: one that ends is gone for good, and
// the pod with which the Job replaces it joins under its own name.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"gostream/internal/cluster"
	"gostream/internal/store"
	"gostream/internal/task"
)

const (
	// defaultPodTimeout gives an autoscaler time to add a machine, and that machine time to pull the image.
	defaultPodTimeout = 5 * time.Minute
	// uploadsAtOnce is low so that on a slow line the first pods have gostream, and start work, early.
	uploadsAtOnce = 4
)

// Options describe the pods to ask for.
type Options struct {
	Pods     int    // 0 is one
	Image    string // may be empty if the template names one
	Template string // the name of a file, or empty
	Binary   string // gostream for the pods, or empty for this very program
	Version  string // of this program, which Binary must share
}

// A Cluster is the workers in a Job. Nodes and Run may be called between Start and Close.
type Cluster struct {
	options    Options
	podTimeout time.Duration // how long the job may be without any worker
	binary     *binary
	job        *job
	pool       *cluster.Pool
	note       func(string)
	uploads    chan struct{} // a semaphore
	background sync.WaitGroup

	mu            sync.Mutex
	pods          map[string]*podState
	reported      map[string]bool // the problems of which the user has been told
	software      string          // see Software
	latestProblem string
}

// New does nothing yet.
func New(o Options) *Cluster {
	o.Pods = cmp.Or(o.Pods, 1)
	return &Cluster{options: o, uploads: make(chan struct{}, uploadsAtOnce), pods: map[string]*podState{}, reported: map[string]bool{}}
}

// Name is the executor's.
func (c *Cluster) Name() string { return "kubernetes" }

// Nodes lists the pods in which a worker has ever started.
func (c *Cluster) Nodes() ([]task.Node, <-chan struct{}) { return c.pool.Nodes() }

// Run is the pool's.
func (c *Cluster) Run(ctx context.Context, spec task.Spec, live *task.Live) (task.Result, error) {
	return c.pool.Run(ctx, spec, live)
}

// Software is the digest of the first running pod's image, with the template's variables.
func (c *Cluster) Software() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.software
}

// Err is the pool's.
func (c *Cluster) Err() error { return c.pool.Err() }

// Start makes the Job, and returns once its first pod has a worker. The others join as they come.
func (c *Cluster) Start(ctx context.Context, site task.Site, stores *store.Stores, note func(string)) (err error) {
	c.pool, c.note = cluster.NewPool(c, site, stores), note
	if c.podTimeout, err = podTimeout(); err != nil {
		return err
	}
	if err := cluster.CheckFileLimit(c.options.Pods); err != nil {
		return err
	}
	manifest, err := newManifest(c.options)
	if err != nil {
		return err
	}
	if c.binary, err = openBinary(c.options); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.pool.Stop(context.Cause(ctx)) })()
	ctx = c.pool.Context()
	c.pool.ShareCredentials()
	if c.job, err = createJob(ctx, manifest); err != nil {
		return err
	}
	note(fmt.Sprintf("running in Kubernetes Job %s/%s: pods=%d", c.job.namespace, c.job.name, c.options.Pods))

	_, joined := c.pool.Nodes()
	c.background.Go(func() { c.watchPods(ctx) })
	c.background.Go(func() { c.watchEvents(ctx) })
	c.background.Go(func() { c.pool.Stop(c.awaitStandstill(ctx)) })
	c.background.Go(func() { c.pool.Stop(c.job.renewLease(ctx, c.report)) })
	select {
	case <-joined:
	case <-ctx.Done():
	}
	return c.pool.Err()
}

func podTimeout() (time.Duration, error) {
	text := os.Getenv("GOSTREAM_POD_TIMEOUT")
	if text == "" {
		return defaultPodTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("GOSTREAM_POD_TIMEOUT: %q is not a time such as 90s or 1h", text)
	}
	return timeout, nil
}

// Close dismisses the workers and deletes the Job with its pods.
func (c *Cluster) Close() (err error) {
	if c.pool == nil {
		return nil
	}
	c.pool.Close()
	c.background.Wait()
	if c.job != nil {
		err = c.job.delete()
	}
	if c.binary != nil {
		err = errors.Join(err, c.binary.file.Close())
	}
	return err
}

// report tells the user of a problem, once however many pods have it.
func (c *Cluster) report(subject, problem string) {
	c.mu.Lock()
	repeated := c.reported[problem]
	c.reported[problem], c.latestProblem = true, subject+": "+problem
	c.mu.Unlock()
	if !repeated && c.pool.Err() == nil {
		c.note(subject + ": " + problem)
	}
}
