package progress

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/status"
)

var attempt = status.Attempt{JobID: "job_17_0001", Kind: status.Map, Task: 3, Number: 1, Node: "n2"}

func succeededJob() status.Summary {
	start := time.Unix(17, 0)
	return status.Summary{
		State: status.Succeeded, Started: start, Ended: start.Add(1234 * time.Millisecond), Output: "hdfs:///out",
		Notes: []string{"2 tasks were reused"},
		Steps: []status.Step{{JobID: "job_17_0001", Started: start, Maps: 3, Reduces: 1, Counters: status.Counters{
			status.MapInputRecords: 1500, status.ReduceOutputRecords: 1,
			{Group: "G", Name: "a"}: -4, {Group: "G", Name: "HTTP error: 404"}: 0, {Group: "G", Name: "b\x1b"}: 2,
		}}},
	}
}

func failedJob() status.Summary {
	s := succeededJob()
	s.State, s.Notes, s.Steps[0].Counters = status.Failed, nil, status.Counters{status.MapInputRecords: 0}
	s.Failure = &status.Failure{
		Attempt: attempt, Attempts: 2, Role: "mapper", Command: "python3 m.py", Input: "file:/a\nb:0+9",
		Message: "PipeMapRed.waitOutputThreads(): subprocess failed with code 137", Signal: "SIGKILL",
		StderrTail: []byte("+ python3 m.py\n12:00 ERROR root: no\r\n\x1b[31mKeyError\x1b[0m\x1b[2J\n"),
		Hints:      []string{"it may have run out of memory"}, Culprit: "a line 7", Reproduce: "gostream -feed mapper:3 | python3 m.py",
	}
	s.Error = "map task 3: " + s.Failure.Message
	return s
}

func show(style Style, s status.Summary) string {
	var out strings.Builder
	d := New(&out, style)
	d.StepStarted(1, "job_17_0001")
	d.Stderr(attempt, []byte("+ set -x\nsaid \xff\n"))
	d.Warn("odd\a")
	d.Finish(s)
	return regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} `).ReplaceAllString(out.String(), "T ")
}

const (
	rawStderr  = "+ set -x\nsaid \xff\n"
	plainStart = "Running job: job_17_0001\n" + rawStderr + "gostream: warning: odd\\a\n"
	plainEnd   = ` map 100% reduce 100%
Counters: 5
	Map-Reduce Framework
		Map input records=1500
		Reduce output records=1
	G
		HTTP error: 404=0
		a=-4
		b\x1b=2
Job job_17_0001 completed successfully
Output directory: hdfs:///out
gostream: 1,500 records in, 1 record out; 3 maps and 1 reduce in 1.2s
gostream: 2 tasks were reused
`
	briefEnd = `G: HTTP error: 404=0
G: a=-4
G: b\x1b=2
gostream: 1,500 records in, 1 record out; 3 maps and 1 reduce in 1.2s
gostream: 2 tasks were reused
`
	plainFailure = `gostream: map task 3 on n2 failed 2 times
  mapper: python3 m.py
  input: file:/a\nb:0+9
  PipeMapRed.waitOutputThreads(): subprocess failed with code 137 (killed by SIGKILL)
  stderr ends:
    + python3 m.py
    12:00 ERROR root: no
    KeyError\x1b[2J
  -bisect: a line 7
  hint: it may have run out of memory
  to run this task alone:
gostream -feed mapper:3 | python3 m.py
Job not successful!
Streaming Command Failed!
`
	hadoopStart = `T INFO mapreduce.Job: Running job: job_17_0001
T INFO streaming.PipeMapRed: map task 3 on n2: said \xff
T WARN streaming.StreamJob: odd\a
`
	hadoopEnd = `T INFO mapreduce.Job:  map 100% reduce 100%
T INFO mapreduce.Job: Counters: 5
	Map-Reduce Framework
		Map input records=1500
		Reduce output records=1
	G
		HTTP error:	404=0
		a=-4
	G
		b\x1b=2
T INFO mapreduce.Job: Job job_17_0001 completed successfully
T INFO streaming.StreamJob: Output directory: hdfs:///out
T INFO streaming.StreamJob: 1,500 records in, 1 record out; 3 maps and 1 reduce in 1.2s
T INFO streaming.StreamJob: 2 tasks were reused
`
	hadoopFailure = `T INFO mapreduce.Job: Counters: 1
	Map-Reduce Framework
		Map input records=0
T INFO mapreduce.Job: Task Id : attempt_17_0001_m_000003_1, Status : FAILED
Error: map task 3 on n2 failed 2 times
  mapper: python3 m.py
  input: file:/a\nb:0+9
  PipeMapRed.waitOutputThreads(): subprocess failed with code 137 (killed by SIGKILL)
  stderr ends:
    12:00 ERROR root:	no
    KeyError\x1b[2J
  -bisect: a line 7
  hint: it may have run out of memory
  to run this task alone:
gostream -feed mapper:3 | python3 m.py
T ERROR streaming.StreamJob: Job not successful!
Streaming Command Failed!
`
)

func TestStyles(t *testing.T) {
	refused := status.Summary{State: status.Failed, Error: "Not a file: x"}
	const quietStart = rawStderr + "gostream: warning: odd\\a\n"
	for name, c := range map[string]struct{ got, want string }{
		"plain":          {show(Plain, succeededJob()), plainStart + plainEnd},
		"no terminal":    {show(Terminal, succeededJob()), plainStart + plainEnd},
		"quiet":          {show(Quiet, succeededJob()), quietStart + "gostream: 2 tasks were reused\n"},
		"hadoop":         {show(Hadoop, succeededJob()), hadoopStart + hadoopEnd},
		"plain failure":  {show(Plain, failedJob()), plainStart + plainFailure},
		"quiet failure":  {show(Quiet, failedJob()), quietStart + plainFailure},
		"hadoop failure": {show(Hadoop, failedJob()), hadoopStart + hadoopFailure},
		"refused":        {show(Quiet, refused), quietStart + "gostream: Not a file: x\nJob not successful!\nStreaming Command Failed!\n"},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEachStepHasItsCounters(t *testing.T) {
	s := succeededJob()
	s.Steps = append(s.Steps, status.Step{JobID: "job_17_0002", Started: s.Started, Maps: 1, Counters: status.Counters{status.MapOutputRecords: 9}})
	want := `(?s) map 100% reduce 0%\nStep 1 of 2: job_17_0001\nCounters: 5\n.*Step 2 of 2: job_17_0002\nCounters: 1\n.*1,500 records in, 9 records out; 4 maps`
	if got := show(Plain, s); !regexp.MustCompile(want).MatchString(got) {
		t.Error(got)
	}
}

func TestPlainProgressOnlyOnChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		d, polls := New(&out, Plain), 0
		d.Watch(func() status.Progress {
			polls++
			return status.Progress{Step: 1, Map: status.Phase{Fraction: min(0.5*float64(polls), 0.999)}}
		})
		time.Sleep(time.Minute)
		d.Stop()
		if want := " map 50% reduce 0%\n map 99% reduce 0%\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func fakeTerminal(out *strings.Builder) *screen {
	return &screen{
		out: out, isTerminal: true, canRedraw: true,
		size: func() (int, int) { return 80, 24 }, inBackground: func() bool { return false },
	}
}

func running() status.Progress {
	return status.Progress{Step: 1, Started: time.Now(), Map: status.Phase{Tasks: 2, Fraction: 0.5}}
}

func TestShortJobDrawsNothingAndNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		d, start := &Display{style: Terminal, screen: fakeTerminal(&out)}, time.Now()
		d.Watch(running)
		d.Finish(succeededJob())
		if waited := time.Since(start); waited != 0 || out.String() != briefEnd {
			t.Errorf("waited %v and wrote %q", waited, out.String())
		}
	})
}

func TestLinesOfNoTaskNameNone(t *testing.T) {
	for style, want := range map[Style]string{Terminal: `^{}\n$`, Hadoop: `PipeMapRed: {}\n$`} {
		var out strings.Builder
		d := &Display{style: style, screen: fakeTerminal(&out)}
		d.Stderr(status.Attempt{}, []byte("{}\n"))
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("got %q", out.String())
		}
	}
}

func TestLinesPassAboveTheBars(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out, want strings.Builder
		d := &Display{style: Terminal, screen: fakeTerminal(&out)}
		d.Watch(running)
		for i := range 100 {
			d.Stderr(attempt, fmt.Appendf(nil, "line %d\x1b[A\n", i))
			fmt.Fprintf(&want, "map task 3 on n2: line %d\\x1b[A\n", i)
			time.Sleep(30 * time.Millisecond)
		}
		fmt.Fprint(d.Stdout(&out), "record\n")
		time.Sleep(time.Second)
		d.Stop()
		erasedFrame := regexp.MustCompile(`running for 0s\nmap .* 50%.*\x1b\[1A\r` + regexp.QuoteMeta(eraseBelow))
		if !erasedFrame.MatchString(out.String()) {
			t.Fatalf("no bars in %q", out.String())
		}
		if diff := cmp.Diff(want.String()+"record\n", erasedFrame.ReplaceAllString(out.String(), "")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestNotebookGetsOneRowAndNoCursorMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		d := &Display{style: Terminal, screen: fakeTerminal(&out)}
		d.screen.oneRow = true
		d.Watch(running)
		time.Sleep(time.Second)
		d.Stderr(attempt, []byte("a\nb\n"))
		d.Finish(succeededJob())
		var shown strings.Builder
		for line := range strings.Lines(out.String()) {
			var row string
			for text := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\r") {
				row = text + row[min(len(text), len(row)):]
			}
			shown.WriteString(strings.TrimRight(row, " ") + "\n")
		}
		if want := "map task 3 on n2: a\nmap task 3 on n2: b\n" + briefEnd; shown.String() != want || !strings.Contains(out.String(), " 50%") {
			t.Errorf("a notebook shows %q of %q", shown.String(), out.String())
		}
	})
}
