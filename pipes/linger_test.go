package pipes

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestDescendantsDieWithTheTask(t *testing.T) {
	for name, c := range map[string]struct {
		command  string
		warnings int
	}{
		"detached":         {"sh -c 'sleep 600 >/dev/null 2>&1 & echo $! >pid; echo done'", 0},
		"holding the pipe": {"sh -c 'sleep 600 & echo $! >pid; echo done'", 1},
		"chatting":         {"sh -c 'while sleep 0.1; do echo alive >&2; done & echo $! >pid; echo done'", 1},
		"in a new session": {`python3 -c 'import subprocess as s; print(s.Popen(["sleep", "600"], start_new_session=True).pid, file=open("pid", "w")); print("done")'`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "in a new session" && runtime.GOOS != "linux" {
				t.Skip("needs /proc")
			}
			tr := newTrial(t, c.command, manyLines)
			tr.succeed(t, "done\n")
			awaitDeath(t, pidIn(t, tr.Dir))
			if len(tr.warnings) != c.warnings {
				t.Errorf("warnings: %q", tr.warnings)
			}
		})
	}
}

func TestBackgroundOutputGetsAGrace(t *testing.T) {
	tr := newTrial(t, "sh -c 'exec 3<&0; (sleep 0.1; cat <&3; echo late >&2) &'", manyLines)
	outcome := tr.succeed(t, manyLines)
	if string(outcome.StderrTail) != "late\n" || outcome.UnreadBytes != 0 || tr.warnings != nil {
		t.Errorf("got %+v, warnings %q", outcome, tr.warnings)
	}
}

func TestBusyBackgroundProcessIsNotCutOff(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	newTrial(t, `python3 -c '
import os, time
end = time.time() + 1.5
if os.fork() == 0:
    while time.time() < end: pass
    print("sorted")'`, "").succeed(t, "sorted\n")
}

func TestGraceWaitsForASlowDrain(t *testing.T) {
	tr := newTrial(t, "sh -c 'exec 3<&0; cat <&3 &'", manyLines)
	drain := tr.Drain
	tr.Drain = func(r io.Reader) error { time.Sleep(silentGrace + 300*time.Millisecond); return drain(r) }
	tr.succeed(t, manyLines)
}

func TestEndlessBackgroundOutputFails(t *testing.T) {
	_, err := newTrial(t, "sh -c 'while sleep 0.02; do echo more; done &'", "").run(t)
	if err == nil || !strings.Contains(err.Error(), "still at work") {
		t.Errorf("got %v", err)
	}
}

func TestWatchdogActsAfterSIGKILL(t *testing.T) {
	const dirVariable = "PIPES_TEST_VICTIM"
	if dir := os.Getenv(dirVariable); dir != "" {
		watchdog, err := StartWatchdog("")
		check(t, err)
		tr := trialOf(programs(t, "sh -c 'read line; sleep 600 & echo $! >pid; wait'"), dir, "go\n")
		tr.Watchdog = watchdog
		_, err = tr.Run(t.Context())
		t.Fatal("outlived the program: ", err)
	}
	dir := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), dirVariable+"="+dir)
	check(t, victim.Start())
	grandchild := pidIn(t, dir)
	check(t, victim.Process.Kill())
	if victim.Wait() == nil {
		t.Error("the victim was not killed")
	}
	awaitDeath(t, grandchild)
}
