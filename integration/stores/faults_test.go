//go:build integration

package stores

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gostream/internal/store"
	"gostream/internal/store/remote"
	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/storetest"
	"gostream/internal/testkit/testservers"
)

// files maps the names below a folder to their content.
type files = map[string]string

var (
	oldOutput = files{"_SUCCESS": "", "part-00000": "k\told\n", "part-00001": ""}
	newOutput = files{"_SUCCESS": "", "part-00000": "k\tnew\n"}
)

// A cloud is an object store, with a connection that passes no proxy.
type cloud struct {
	storetest.Fixture
	server *testservers.Server
	local  string // where gostream runs
}

func startCloud(t *testing.T, start func(testing.TB) *testservers.Server) cloud {
	remote.Register()
	server := start(t)
	server.Setenv(t)
	c := cloud{storetest.New(t, store.Config{}, server.URL), server, t.TempDir()}
	c.Must(os.WriteFile(filepath.Join(c.local, "in"), []byte(newOutput["part-00000"]), 0o666))
	return c
}

// run runs gostream behind a proxy, and returns what it printed.
func (c cloud) run(intercept testservers.Interceptor, args ...string) (string, error) {
	cmd := exec.Command(e2e.Binary(c), args...)
	cmd.Dir, cmd.Env = c.local, slices.Concat(os.Environ(), c.server.Intercept(c, intercept).Env, []string{"TMPDIR=" + c.local})
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c cloud) job(output string, more ...string) []string {
	return append([]string{"-input", "in", "-mapper", "cat", "-output", c.Dir.Join(output).String()}, more...)
}

func (c cloud) write(dir string, content files) {
	for name, text := range content {
		c.Must(c.TryPut(dir+"/"+name, store.CreateOptions{Private: true}, []byte(text)))
	}
}

func (c cloud) read(dir string) files {
	entries, err := c.Stores.List(c.Context(), c.Dir.Join(dir))
	if !errors.Is(err, fs.ErrNotExist) {
		c.Must(err)
	}
	found := files{}
	for _, entry := range entries {
		if name := entry.Path.Base(); entry.IsDir() {
			for below, text := range c.read(dir + "/" + name) {
				found[name+"/"+below] = text
			}
		} else {
			content, err := c.TryRead(entry, 0)
			c.Must(err)
			found[name] = string(content)
		}
	}
	return found
}

func TestFaults(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *testservers.Server{"s3": testservers.S3, "azure": testservers.Azure, "gcs": testservers.GCS} {
		t.Run(name, func(t *testing.T) {
			c := startCloud(t, start)
			for name, test := range map[string]func(cloud){
				"lost replies": testLostReplies, "overwrite cut off": testOverwriteCutOff, "throttled at the start": testThrottledAtTheStart,
			} {
				t.Run(name, func(t *testing.T) {
					c := c
					c.T = t
					test(c)
				})
			}
		})
	}
}

// dropReply lets the server act on the nth request, and then closes the connection in place of the reply.
func dropReply(n int32, requests *atomic.Int32) testservers.Interceptor {
	var chunks sync.Map
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// GCS ignores the bytes of a resumable upload that it already has, where fake-gcs-server appends them again.
		chunk := r.Header.Get("Content-Range")
		if _, repeated := chunks.LoadOrStore(r.URL.RawQuery+chunk, nil); repeated && strings.HasSuffix(chunk, "/*") {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("X-Http-Status-Code-Override", "308")
			return
		}
		if requests.Add(1) != n {
			server.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
}

// testLostReplies runs each command once for every request that it makes, and drops that one's reply.
func testLostReplies(c cloud) {
	large := storetest.Noise(8<<20 + 1) // two parts
	c.Must(os.WriteFile(filepath.Join(c.local, "large"), large, 0o666))
	shell := func(args ...string) func(string) []string {
		return func(dir string) []string {
			return slices.Concat([]string{"fs"}, args, []string{c.Dir.Join(dir, "file").String()})
		}
	}
	for name, test := range map[string]struct {
		args          func(dir string) []string
		before, after files
	}{
		"job":       {func(dir string) []string { return c.job(dir) }, nil, newOutput},
		"overwrite": {func(dir string) []string { return c.job(dir, "-overwrite") }, oldOutput, newOutput},
		"put":       {shell("-put", "in"), nil, files{"file": newOutput["part-00000"]}},
		"put-large": {shell("-put", "large"), nil, files{"file": string(large)}},
		"rm":        {shell("-rm"), files{"file": "x"}, nil},
	} {
		for n := int32(1); ; n++ {
			var requests atomic.Int32
			dir := fmt.Sprint("lost-", name, n)
			c.write(dir, test.before)
			out, err := c.run(dropReply(n, &requests), test.args(dir)...)
			if got := c.read(dir); err != nil || !maps.Equal(got, test.after) {
				c.Fatalf("%s, without reply %d: %v, and the store holds %.20q\n%s", name, n, err, got, out)
			}
			c.Must(c.Stores.RemoveAll(c.Context(), c.Dir.Join(dir)))
			if requests.Load() < n {
				c.Logf("%s makes %d requests", name, requests.Load())
				break
			}
		}
	}
}

// testOverwriteCutOff denies all from the nth write on, for every n. The store must then
// hold the old output or the new one, whole, and must not stand in the way of another run.
func testOverwriteCutOff(c cloud) {
	for n, finished := int32(1), false; !finished; n++ {
		var writes atomic.Int32
		dir := fmt.Sprint("cut", n)
		c.write(dir, oldOutput)
		out, err := c.run(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method != http.MethodGet && r.Method != http.MethodHead {
				writes.Add(1)
			}
			if writes.Load() >= n {
				w.WriteHeader(http.StatusForbidden)
			} else {
				server.ServeHTTP(w, r)
			}
		}, c.job(dir, "-overwrite")...)
		finished = writes.Load() < n

		top, staged := c.read(dir), files{}
		delete(top, "_RUNNING")
		for name, text := range top {
			if rest, ok := strings.CutPrefix(name, "_staging.gostream-"); ok {
				staged[filepath.Base(rest)] = text
				delete(top, name)
			}
		}
		_, marked := top["_SUCCESS"]
		switch {
		case maps.Equal(top, newOutput):
		case err != nil && maps.Equal(top, oldOutput):
		case err != nil && !marked && maps.Equal(staged, newOutput) && strings.Contains(out, "stays in "+c.Dir.Join(dir, "_staging.gostream-").String()):
		default:
			c.Fatalf("cut off at write %d: %v, with %q in place and %q staged\n%s", n, err, top, staged, out)
		}
		out, err = c.run(passThrough, c.job(dir, "-overwrite")...)
		if got := c.read(dir); err != nil || !maps.Equal(got, newOutput) {
			c.Fatalf("the run after a cut at write %d: %v, and the store holds %q\n%s", n, err, got, out)
		}
	}
}

func passThrough(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

func testThrottledAtTheStart(c cloud) {
	firstRequest := sync.OnceValue(time.Now)
	out, err := c.run(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if time.Since(firstRequest()) < 3*time.Second {
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		} else {
			server.ServeHTTP(w, r)
		}
	}, c.job("throttled")...)
	if got := c.read("throttled"); err != nil || !maps.Equal(got, newOutput) {
		c.Fatalf("%v, and the store holds %q\n%s", err, got, out)
	}
}

// Azurite has no hierarchical namespace, so the proxy makes the directory that a write would make there.
func TestFailedJobLeavesNoDirectoryOnAzure(t *testing.T) {
	c := startCloud(t, testservers.Azure)
	var made atomic.Bool
	out, err := c.run(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && !made.Load() {
			made.Store(c.Stores.MkdirAll(r.Context(), c.Dir.Join("out")) == nil)
		}
		server.ServeHTTP(w, r)
	}, c.job("out", "-reducer", "false")...)
	if err == nil || !made.Load() {
		t.Fatalf("the job should have failed after its first write:\n%s", out)
	}
	if out, err := c.run(passThrough, c.job("out")...); err != nil {
		t.Fatalf("the second run: %v\n%s", err, out)
	}
}
