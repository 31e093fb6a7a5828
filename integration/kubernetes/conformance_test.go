//go:build integration

package kubernetes

import (
	"crypto/rand"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

// Each job of a case starts a pod, so all cases take more than five minutes. Without the flag, one in caseStride runs.
var allCases = flag.Bool("all-cases", false, "run every conformance case")

const caseStride = 8

// localOnly are the cases that expect a file: URL, which a pod cannot read.
var localOnly = []string{"file-uris", "env-map-task"}

// testConformance runs the cases as they are, with via-bucket in the place of gostream.
func testConformance(t *testing.T, s3 *testservers.Server) {
	l := newLab(t, s3)
	wrapper, err := exec.LookPath("via-bucket")
	l.check(err)
	bin, cases := t.TempDir(), t.TempDir()
	l.check(os.WriteFile(filepath.Join(bin, "gostream"), []byte("#!/bin/sh\nexec "+wrapper+` "$@"`), 0o755))
	for _, suite := range []string{"core", "keys"} {
		names, err := filepath.Glob("../../testscripts/conformance/" + suite + "/*.txtar")
		l.check(err)
		for i, name := range names {
			if (*allCases || i%caseStride == 0) && !slices.Contains(localOnly, strings.TrimSuffix(filepath.Base(name), ".txtar")) {
				text, err := os.ReadFile(name)
				l.check(err)
				l.check(os.WriteFile(filepath.Join(cases, filepath.Base(name)), text, 0o644))
			}
		}
	}
	t.Run("cases", func(t *testing.T) {
		e2e.Scripts(t, cases, append(l.env, "PATH="+bin+":"+os.Getenv("PATH"), "REAL_GOSTREAM="+e2e.Binary(t))...)
	})
	if l.admin("", "get", "events", "-o", "name") == "" {
		t.Error("no case ran on the cluster")
	}
	l.wantNothingLeft()
}

// viaBucket runs a job whose paths are relative. It copies the launch directory to
// the job's home in the bucket, and afterwards copies back the output if the job made it.
func viaBucket() {
	gostream := func(args ...string) *exec.Cmd { return exec.Command(os.Getenv("REAL_GOSTREAM"), args...) }
	must := func(args ...string) {
		if out, err := gostream(args...).CombinedOutput(); err != nil {
			log.Fatalf("%q: %v\n%s", args, err, out)
		}
	}
	user := strings.ToLower(rand.Text())
	bucket, _, _ := strings.Cut(os.Getenv("B"), "/lab-")
	home := bucket + "/user/" + user
	dir, _ := os.Getwd()
	must("fs", "-mkdir", "-p", bucket+"/user")
	must("fs", "-put", dir, home)

	args := os.Args[1:]
	job := gostream(append([]string{"-fs", bucket}, args...)...)
	job.Env, job.Stdin, job.Stdout, job.Stderr = append(os.Environ(), "HADOOP_USER_NAME="+user), os.Stdin, os.Stdout, os.Stderr
	if exit, failed := errors.AsType[*exec.ExitError](job.Run()); failed {
		os.Exit(exit.ExitCode())
	}
	for i, arg := range args {
		if strings.TrimLeft(arg, "-") == "output" {
			must("fs", "-get", home+"/"+args[i+1], args[i+1])
		}
	}
}
