package testscripts

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gostream/internal/testkit/e2e"
)

// spilling reads in.txt, and holds too little memory for it.
const spilling = "gostream -input in.txt -output out -memory 64M -mapper cat -reducer cat -numReduceTasks 2 -D mapreduce.job.maps=3"

func spillingLab(t *testing.T) *e2e.Lab {
	lab := e2e.NewLab(t)
	var lines strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&lines, "%d\t%s\n", i*7919%40_000, strings.Repeat("v", 1000))
	}
	lab.Write("in.txt", lines.String())
	return lab
}

func TestSignalsAtRandomMoments(t *testing.T) {
	t.Parallel()
	lab := spillingLab(t)
	began := time.Now()
	out, err := lab.Shell(spilling).CombinedOutput()
	if err != nil || strings.Contains(string(out), "Spilled Records=0") {
		t.Fatalf("want a job that spills, got %v\n%s", err, out)
	}
	length, want := time.Since(began), lab.Parts("out")
	random, stopped := rand.New(rand.NewPCG(1, 2)), 0
	for _, signal := range slices.Repeat([]syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM}, 5) {
		lab.Expect(0, "rm -rf out")
		job := lab.Shell("exec " + spilling)
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Float64() * float64(length)))
		_ = job.Process.Signal(signal) // it may have ended
		_ = job.Wait()
		end := job.ProcessState.Sys().(syscall.WaitStatus)
		switch {
		case lab.Exists("out"):
			// The signal came after the commit.
			if lab.Parts("out") != want || end.Exited() && end.ExitStatus() != 0 {
				t.Fatalf("%v: a wrong output, or one from a job that failed: %v", signal, job.ProcessState)
			}
			length = length * 2 / 3
		case end.Signal() == signal || end.ExitStatus() == 128+int(signal):
			stopped++
		default:
			t.Fatalf("%v: no output, and %v", signal, job.ProcessState)
		}
		if signal == syscall.SIGKILL {
			if strays := e2e.Strays(lab.Tmp); strays != nil {
				t.Fatalf("still running: %q", strays)
			}
			lab.Expect(0, "echo x | gostream -input - -output -")
		}
		lab.CheckTidy()
	}
	if stopped == 0 {
		t.Error("no signal came in time")
	}
}

// A limit on file size stands in for a full disk, which integration/limits has.
func TestFileSizeLimit(t *testing.T) {
	t.Parallel()
	lab := spillingLab(t)
	const limit = "ulimit -f 1000; "
	lab.Fails(limit+spilling, "file too large", "-tmpdir")
	lab.Fails(limit+spilling+" -D mapreduce.map.maxattempts=2", "file too large")
	lab.Fails(limit+"gostream -input in.txt -output out -mapper cat", "file too large", "part-00000")
	lab.Fails(limit+"gostream -input in.txt -output out -mapper cat -reducer NONE", "file too large", "part-0000")
	lab.Fails(limit+"gostream -input in.txt -output out -mapper cat -partitioner 'sh -c \"sed s/.*/0/\"'", "file too large")
	lab.Fails(limit+"cat in.txt | gostream -input - -output out -mapper cat", "file too large")
	lab.Fails(limit+"gostream -input in.txt -output out -mapper cat -file in.txt", "file too large")
}

func TestInputChangesWhileItIsRead(t *testing.T) {
	t.Parallel()
	lab := e2e.NewLab(t)
	const job = "seq 2000000 > in.txt; gostream -input in.txt -output out -slots 1 "
	lab.Fails(job+`-mapper 'sh -c ": > in.txt; cat"'`, "in.txt", "changed while it was being read")
	lab.Fails(job+`-D mapreduce.job.maps=2 -mapper 'sh -c "cat; : > in.txt"'`, "in.txt", "changed while it was being read")
	lab.Fails(job+`-D mapreduce.job.maps=2 -mapper "sh -c 'cat; rm $PWD/in.txt'"`, "in.txt", "no such file")

	// What is appended belongs to the next job.
	lab.Expect(0, job+`-mapper 'sh -c "echo more >> in.txt; wc -l"'`)
	if got := strings.TrimSpace(lab.Parts("out")); got != "2000000" {
		t.Errorf("read %s lines", got)
	}
}

func TestJobsRaceForOneOutput(t *testing.T) {
	t.Parallel()
	lab := e2e.NewLab(t)
	lab.Write("in.txt", "x\n")
	for range 10 {
		var codes [4]int
		ended := make(chan bool)
		for i := range codes {
			job := lab.Shell(fmt.Sprintf("gostream -input in.txt -output new/out -mapper 'seq 4' -numReduceTasks 2 -reducer 'sed s/.*/%d/'", i))
			go func() {
				out, err := job.CombinedOutput()
				if codes[i] = job.ProcessState.ExitCode(); err != nil && !strings.Contains(string(out), "already exists") {
					t.Errorf("%v\n%s", err, out)
				}
				ended <- true
			}()
		}
		for range codes {
			<-ended
		}
		winner := slices.Index(codes[:], 0)
		if slices.Sort(codes[:]); codes != [4]int{0, 5, 5, 5} {
			t.Fatalf("exit codes %v", codes)
		}
		if got := lab.Parts("new/out"); got != strings.Repeat(fmt.Sprintf("%d\t\n", winner), 4) {
			t.Fatalf("job %d won, but the output is %q", winner, got)
		}
		lab.CheckTidy()
		lab.Expect(0, "rm -r new")
	}
}

func TestManyFilesAndReducersWithFewDescriptors(t *testing.T) {
	t.Parallel()
	lab := e2e.NewLab(t)
	var want []string
	for i := range 5000 {
		want = append(want, fmt.Sprintf("%d\tv\n", i))
		lab.Write(fmt.Sprint("in/", i), want[i])
	}
	slices.Sort(want)
	// integration/limits does the same with programs, and with retries.
	lab.Expect(0, "ulimit -n 256; gostream -input in -output out -slots 200 -numReduceTasks 1000 "+
		"-inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat", "5,000 maps and 1,000 reduces")
	if got := slices.Sorted(strings.Lines(lab.Parts("out"))); !slices.Equal(got, want) {
		t.Errorf("got %d lines, which are not the input's", len(got))
	}
	if entries, err := os.ReadDir(lab.Path("out")); len(entries) != 1001 {
		t.Errorf("%d files, %v", len(entries), err)
	}
}
