//go:build ignore

// Kubernetes measures what pods and a bucket add to a job, and exits with 1 if that misses a goal.
//
//	go run kubernetes.go -gostream PATH [-tasks 1000] [-megabytes 500]
//
// It starts the tests' one-node cluster and SeaweedFS on this machine, which
// takes root, scripts/install-kubernetes.sh and scripts/install-servers.sh.
//
//	tiny job  one map and one reduce, from the command to its exit
//	per task  a job of many one-line maps, less the tiny one, for each further map: time, and requests to the store
//	sort      100-byte lines from the bucket to the bucket, in one pod and on the local executor, by turns
//
// The best wall time of each job counts.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gostream/internal/testkit/testservers"
)

const (
	tinyGoal     = 10 * time.Second
	perTaskGoal  = 10 * time.Millisecond
	requestsGoal = 5
	sortGoal     = 2
)

var (
	gostream  = flag.String("gostream", "", "the program under test")
	tasks     = flag.Int("tasks", 1000, "maps in the larger job")
	megabytes = flag.Int("megabytes", 500, "to sort")
	rounds    = flag.Int("rounds", 3, "runs of each job")
)

func main() {
	flag.Parse()
	if *gostream == "" || *tasks < 2 || *rounds < 1 || *megabytes < 1 {
		log.Fatal("give -gostream, two -tasks or more, and at least one megabyte and one round")
	}
	if !testservers.InKubernetes() {
		os.Exit(testservers.RunInKubernetes("../scripts/kubernetes.sh"))
	}
	r := &run{}
	r.s3 = testservers.S3OnNode(r)
	perTask, sorting := r.measureTasks(), r.measureSort()
	r.Close()
	if !perTask || !sorting {
		log.Fatal("short of the goal")
	}
}

type run struct {
	testservers.Program
	s3 *testservers.Server
}

func (r *run) measureTasks() (met bool) {
	var requests atomic.Int64
	counted := r.s3.InterceptOnNode(r, func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		requests.Add(1)
		server.ServeHTTP(w, request)
	})
	measure := func(maps int) (best time.Duration, calls int64) {
		input := fmt.Sprint(r.s3.URL, "/lines", maps)
		r.call(r.s3, strings.NewReader(strings.Repeat("x\n", maps)), nil, "fs", "-put", "-", input)
		job := func(store *testservers.Server) time.Duration {
			var got bytes.Buffer
			took := r.job(store, "kubernetes", &got, "-input", input, "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", "cat", "-reducer", "wc -l")
			if strings.TrimSpace(got.String()) != fmt.Sprint(maps) {
				r.Fatalf("%d maps gave %s records", maps, &got)
			}
			return took
		}
		// Counting takes time, so it has a run of its own.
		requests.Store(0)
		job(counted)
		var times []time.Duration
		for range *rounds {
			times = append(times, job(r.s3))
		}
		return slices.Min(times), requests.Load()
	}
	tiny, few := measure(1)
	many, more := measure(*tasks)
	perTask, perTaskRequests := (many-tiny)/time.Duration(*tasks-1), float64(more-few)/float64(*tasks-1)
	fmt.Printf("tiny job  %8v  (goal: under %v), %d requests\n", tiny.Round(time.Millisecond), tinyGoal, few)
	fmt.Printf("per task  %8v  (goal: under %v), %.1f requests (goal: at most %d)\n", perTask.Round(10*time.Microsecond), perTaskGoal, perTaskRequests, requestsGoal)
	return tiny < tinyGoal && perTask < perTaskGoal && perTaskRequests <= requestsGoal
}

func (r *run) measureSort() (met bool) {
	lines, w := io.Pipe()
	go func() {
		out, random := bufio.NewWriter(w), rand.New(rand.NewPCG(1, 2))
		for i := range *megabytes * 10_000 {
			fmt.Fprintf(out, "%016x\t%082d\n", random.Uint64(), i)
		}
		w.CloseWithError(out.Flush())
	}()
	r.call(r.s3, lines, nil, "fs", "-put", "-", r.s3.URL+"/unsorted")
	times, sums := map[string][]time.Duration{}, map[string]bool{}
	for range *rounds {
		for _, executor := range []string{"local", "kubernetes"} {
			sum := sha256.New()
			took := r.job(r.s3, executor, sum, "-input", r.s3.URL+"/unsorted", "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "4")
			times[executor], sums[string(sum.Sum(nil))] = append(times[executor], took), true
		}
	}
	if len(sums) > 1 {
		r.Fatalf("the sorts gave %d different outputs", len(sums))
	}
	local, pod := slices.Min(times["local"]).Seconds(), slices.Min(times["kubernetes"]).Seconds()
	fmt.Printf("sort      %7.2fx  (goal: at most %dx): %d MB in %.1f s, and locally in %.1f s\n", pod/local, sortGoal, *megabytes, pod, local)
	return pod <= sortGoal*local
}

// job times a job, and then copies its output to parts and removes it.
func (r *run) job(store *testservers.Server, executor string, parts io.Writer, args ...string) time.Duration {
	output := r.s3.URL + "/out"
	started := time.Now()
	r.call(store, nil, nil, append(args, "-executor", executor, "-output", output, "-quiet")...)
	took := time.Since(started)
	r.call(r.s3, nil, parts, "fs", "-cat", output+"/part-*")
	r.call(r.s3, nil, nil, "fs", "-rm", "-r", output)
	return took
}

func (r *run) call(store *testservers.Server, stdin io.Reader, stdout io.Writer, args ...string) {
	program, err := filepath.Abs(*gostream)
	r.Check(err)
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.TempDir(), stdin, stdout, &stderr
	cmd.Env = slices.Concat(os.Environ(), store.Env, []string{"GOSTREAM_IMAGE=" + testservers.Image, "GOSTREAM_WORKDIR=" + store.URL + "/tmp"})
	if err := cmd.Run(); err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
}
