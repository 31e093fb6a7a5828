//go:build ignore

// Slurm measures what a cluster adds to a job, and exits with 1 if that misses a goal.
//
//	go run slurm.go -gostream PATH [-dir SHARED] [-tasks 2000]
//
// Inside an allocation it uses that. Otherwise it starts the tests' three-node
// cluster on this machine, which takes root and scripts/install-slurm.sh.
//
//	overhead  a job of one map and one reduce on Slurm, less the same job run locally
//	per task  a job of many one-line maps, less the one-map job, for each further map
//
// The best wall time of each job counts.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gostream/internal/testkit/testservers"
)

const (
	overheadGoal = time.Second
	perTaskGoal  = 5 * time.Millisecond
)

var (
	gostream = flag.String("gostream", "", "the program under test")
	parent   = flag.String("dir", ".", "a folder that all nodes share")
	tasks    = flag.Int("tasks", 2000, "maps in the larger job")
	rounds   = flag.Int("rounds", 3, "runs of each job")
)

func main() {
	flag.Parse()
	if *gostream == "" || *tasks < 2 || *rounds < 1 {
		log.Fatal("give -gostream, two -tasks or more, and at least one round")
	}
	r := &run{}
	met := r.measure()
	r.Close()
	if !met {
		os.Exit(1)
	}
}

type run struct {
	testservers.Program
	dir string
	env []string
}

func (r *run) measure() (met bool) {
	if os.Getenv("SLURM_JOB_ID") == "" {
		fmt.Println("no allocation: using three nodes that share this machine")
		r.env = testservers.StartSlurm(r).Allocate("--nodes=3", "--exclusive")
	}
	r.dir = r.FolderIn(*parent)
	local, tiny, many := r.best("local", 1), r.best("slurm", 1), r.best("slurm", *tasks)
	overhead, perTask := tiny-local, (many-tiny)/time.Duration(*tasks-1)
	fmt.Printf("1 map: %.3f s locally, %.3f s on Slurm; %d maps on Slurm: %.3f s\n", local.Seconds(), tiny.Seconds(), *tasks, many.Seconds())
	fmt.Printf("overhead  %8v  (goal: under %v)\n", overhead.Round(time.Millisecond), overheadGoal)
	fmt.Printf("per task  %8v  (goal: under %v)\n", perTask.Round(10*time.Microsecond), perTaskGoal)
	if met = overhead < overheadGoal && perTask < perTaskGoal; !met {
		fmt.Println("short of the goal")
	}
	return met
}

// best times a job with so many maps, and checks its output.
func (r *run) best(executor string, maps int) time.Duration {
	input, output := filepath.Join(r.dir, "in"), filepath.Join(r.dir, "out")
	r.Check(os.WriteFile(input, []byte(strings.Repeat("x\n", maps)), 0o644))
	program, err := filepath.Abs(*gostream)
	r.Check(err)
	var times []time.Duration
	for range *rounds {
		r.Check(os.RemoveAll(output))
		cmd := exec.Command(program, "-executor", executor, "-quiet", "-input", input, "-output", output,
			"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", "cat", "-reducer", "wc -l")
		cmd.Dir, cmd.Env, cmd.Stderr = r.dir, append(os.Environ(), r.env...), os.Stderr
		started := time.Now()
		r.Check(cmd.Run())
		times = append(times, time.Since(started))
		part, err := os.ReadFile(filepath.Join(output, "part-00000"))
		r.Check(err)
		if got := strings.TrimSpace(string(part)); got != fmt.Sprint(maps) {
			r.Fatalf("%d maps gave %s records", maps, got)
		}
	}
	return slices.Min(times)
}
