//go:build integration

package stores

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

// testServerDies kills the server under a job that reads from it and one that writes to it.
func testServerDies(t *testing.T, server *testservers.Server) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	dir := t.TempDir()
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	gostream := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, e2e.Binary(t), args...)
		cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), server.Env, []string{"TMPDIR=" + dir, "GOSTREAM_STORE_TIMEOUT=5s"})
		return cmd
	}

	// More than pipes and sockets hold, so that the read is under way when the server goes.
	write("slow", bytes.Repeat([]byte(strings.Repeat("x", 99)+"\n"), 300_000))
	remote := server.URL + "/death"
	if out, err := gostream("fs", "-put", "slow", remote+"/slow").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	jobs := map[string]*exec.Cmd{}
	for name, paths := range map[string][2]string{"reader": {remote + "/slow", "out"}, "writer": {"slow", remote + "/out"}} {
		job := gostream("-input", paths[0], "-output", paths[1], "-slots", "1", "-mapper", "gate "+filepath.Join(dir, name), "-reducer", "NONE")
		job.Stderr = new(strings.Builder)
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		if err := appears(filepath.Join(dir, name+".reached")); err != nil {
			t.Fatal(err)
		}
		jobs[name] = job
	}

	server.Kill()
	write("reader.open", nil)
	write("writer.open", nil)
	for name, job := range jobs {
		_ = job.Wait()
		stderr := job.Stderr.(*strings.Builder).String()
		t.Logf("%s:\n%s", name, stderr)
		if code := job.ProcessState.ExitCode(); code != 1 || !strings.Contains(stderr, remote) {
			t.Errorf("the %s exited with %d; want 1, and a message that names %s", name, code, remote)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
		t.Error("the reader left an output")
	}
}
