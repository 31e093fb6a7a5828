//go:build integration

package remote_test

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gostream/internal/store"
	"gostream/internal/testkit/storetest"
	"gostream/internal/testkit/testservers"
)

var private = store.CreateOptions{Private: true}

// behind connects to server through a proxy.
func behind(t *testing.T, server *testservers.Server, properties map[string]string, intercept testservers.Interceptor) storetest.Fixture {
	server.Intercept(t, intercept).Setenv(t)
	return storetest.New(t, store.Config{Properties: properties}, server.URL+"/test")
}

func passThrough(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// refuse answers with an error in S3's form.
func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
}

// A requestLog keeps a line for each request that passes.
type requestLog struct {
	mu    sync.Mutex
	lines []string
}

func (l *requestLog) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
}

// take returns the lines since the last call.
func (l *requestLog) take() (lines []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines, l.lines = l.lines, nil
	return lines
}

func TestObjectStores(t *testing.T) {
	for name, test := range map[string]struct {
		start func(testing.TB) *testservers.Server
		own   map[string]func(*testing.T, *testservers.Server)
	}{
		"s3": {testservers.S3, map[string]func(*testing.T, *testservers.Server){
			"no-conditional-writes": noConditionalWrites, "conflict-on-completion": conflictOnCompletion,
			"equal-parts": equalParts, "ca-bundle": caBundle, "copy-refused": copyRefused,
		}},
		"azure": {testservers.Azure, map[string]func(*testing.T, *testservers.Server){"public-containers": publicContainers}},
		"gcs":   {testservers.GCS, nil},
	} {
		t.Run(name, func(t *testing.T) {
			server := start(t, test.start)
			t.Run("ranged-reads", func(t *testing.T) { rangedReads(t, server) })
			t.Run("content-encoding", func(t *testing.T) { contentEncoding(t, server) })
			t.Run("rival-with-equal-content", func(t *testing.T) { rivalWithEqualContent(t, server) })
			t.Run("copy", func(t *testing.T) { copyStaysOnTheServer(t, server, nil) })
			for name, own := range test.own {
				t.Run(name, func(t *testing.T) { own(t, server) })
			}
		})
	}
}

// Each read is one request for just its bytes, on the connection of the read before.
func rangedReads(t *testing.T, server *testservers.Server) {
	content := storetest.Noise(100_000)
	path := connect(t, server).Put("ranged", content).Path
	var requests requestLog
	var firstConnection atomic.Value
	f := behind(t, server, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		firstConnection.CompareAndSwap(nil, r.RemoteAddr)
		requests.add(fmt.Sprint(r.Method, " ", r.Header.Get("Range"), r.Header.Get("X-Ms-Range"), " ", firstConnection.Load() == r.RemoteAddr))
		server.ServeHTTP(w, r)
	})
	for _, span := range [][2]int64{{0, 1}, {10, 50_000}, {99_999, 100_000}} {
		got, err := f.TryRead(store.Info{Path: path, Size: span[1]}, span[0])
		f.Must(err)
		f.WantBytes(got, content[span[0]:span[1]])
		if got, want := requests.take(), fmt.Sprintf("GET bytes=%d-%d true", span[0], span[1]-1); !slices.Equal(got, []string{want}) {
			t.Errorf("got the requests %q, want %q", got, want)
		}
	}
	_, err := f.TryRead(store.Info{Path: path, Size: 100_001}, 99_000)
	f.Want(err, store.ErrChanged)
}

func contentEncoding(t *testing.T, server *testservers.Server) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(bytes.Repeat([]byte("a line\n"), 10_000))
	_ = z.Close()
	server.PutGzipEncoded("test/encoded", packed.Bytes())

	var encoded atomic.Bool
	f := behind(t, server, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		if w.Header().Get("Content-Encoding") == "gzip" {
			encoded.Store(true)
		}
	})
	file := f.Stat("encoded")
	for _, offset := range []int64{0, 20, 0} {
		got, err := f.TryRead(file, offset)
		f.Must(err)
		f.WantBytes(got, packed.Bytes()[offset:])
	}
	if !encoded.Load() {
		t.Error("the server never sent Content-Encoding: gzip")
	}
}

// Only its own write counts as a writer's success, even when its request had to be repeated.
func rivalWithEqualContent(t *testing.T, server *testservers.Server) {
	rival := connect(t, server)
	rival.Put("connected", nil)
	var once sync.Once
	f := behind(t, server, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		once.Do(func() {
			if err := rival.TryPut("contested", private, []byte("same")); err != nil {
				t.Error(err)
			}
			panic(http.ErrAbortHandler)
		})
		server.ServeHTTP(w, r)
	})
	f.Want(f.TryPut("contested", private, []byte("same")), fs.ErrExist)
}

func copyStaysOnTheServer(t *testing.T, server *testservers.Server, properties map[string]string) {
	content, dir := storetest.Noise(11<<20), fmt.Sprint("copy", len(properties))
	source := connect(t, server).Put(dir+"/a b+%é?", content)
	var seen sync.Map
	f := behind(t, server, properties, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.ContentLength > 1000 || r.ContentLength < 0 {
			t.Errorf("%s %s carries the content", r.Method, r.URL)
		}
		if _, repeated := seen.LoadOrStore(r.Method+r.URL.String(), nil); !repeated { // every first reply is lost
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	f.Stat(dir) // a server that has never answered gets little time
	f.Must(f.Stores.Copy(t.Context(), source, f.Dir.Join(dir, "c d+%é?")))
	f.WantContent(dir+"/c d+%é?", content)
}

func copyRefused(t *testing.T, server *testservers.Server) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotImplemented} {
		f := behind(t, server, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Header.Get("X-Amz-Copy-Source") != "" {
				w.WriteHeader(status)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		f.Must(f.Stores.Copy(t.Context(), f.Put("source", []byte("x")), f.Dir.Join(fmt.Sprint(status))))
		f.WantContent(fmt.Sprint(status), []byte("x"))
	}
}

// The proxy answers as Backblaze B2 does.
func noConditionalWrites(t *testing.T, server *testservers.Server) {
	b2 := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("If-None-Match") != "" {
			refuse(w, r, http.StatusNotImplemented, "NotImplemented")
		} else {
			server.ServeHTTP(w, r)
		}
	}
	const property = "fs.s3a.create.conditional.enabled"
	for _, size := range []int{1, 9 << 20} {
		name, content := fmt.Sprint("b2-", size), storetest.Noise(size)
		if err := behind(t, server, nil, b2).TryPut(name, private, content); err == nil || !strings.Contains(err.Error(), property+"=false") {
			t.Errorf("got %v, want the property's name", err)
		}
		f := behind(t, server, map[string]string{property: "false"}, b2)
		f.Must(f.TryPut(name, private, content))
		f.Want(f.TryPut(name, private, storetest.Noise(size+1)), fs.ErrExist)
		f.WantContent(name, content)
	}
}

func conflictOnCompletion(t *testing.T, server *testservers.Server) {
	for size, restarts := range map[int]bool{storetest.Large: true, 65 << 20: false} {
		var lost atomic.Value // the upload that S3 will never complete
		var aborted atomic.Bool
		f := behind(t, server, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if id := r.URL.Query().Get("uploadId"); r.Method == http.MethodPost && id != "" && (lost.CompareAndSwap(nil, id) || lost.Load() == id) {
				refuse(w, r, http.StatusConflict, "ConditionalRequestConflict")
				return
			} else if r.Method == http.MethodDelete && lost.Load() == id {
				aborted.Store(true)
			}
			server.ServeHTTP(w, r)
		})
		name, content := fmt.Sprint("conflict-", size), storetest.Noise(size)
		if err := f.TryPut(name, private, content); restarts {
			f.Must(err)
			f.WantContent(name, content)
		} else if err == nil || !strings.Contains(err.Error(), "write the file again") {
			t.Errorf("beyond what is retained: got %v", err)
		}
		if !aborted.Load() {
			t.Error("the first upload was left open")
		}
	}
}

func equalParts(t *testing.T, server *testservers.Server) {
	var sizes requestLog
	properties := map[string]string{"fs.s3a.multipart.size": "5M"}
	f := behind(t, server, properties, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("partNumber") {
			sizes.add(fmt.Sprint(r.ContentLength>>20, "M"))
		}
		server.ServeHTTP(w, r)
	})
	f.Put("equal", storetest.Noise(11<<20))
	if got := sizes.take(); !slices.Equal(got, []string{"5M", "5M", "1M"}) {
		t.Errorf("got parts of %v", got)
	}
	copyStaysOnTheServer(t, server, properties)
}

func caBundle(t *testing.T, server *testservers.Server) {
	front := httptest.NewUnstartedServer(server.Proxy(t, passThrough))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	t.Setenv("AWS_ENDPOINT_URL_S3", front.URL)
	t.Setenv("AWS_CA_BUNDLE", "")
	if err := connect(t, server).StatError("tls"); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("without the bundle: got %v", err)
	}
	f, bundle := connect(t, server), filepath.Join(t.TempDir(), "ca.pem")
	f.Must(os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	f.Put("tls", []byte("x"))
	f.WantContent("tls", []byte("x"))
}

func publicContainers(t *testing.T, server *testservers.Server) {
	open := func(url string) storetest.Fixture { return storetest.New(t, store.Config{}, url+"/test") }
	listable, unlisted := server.PublicContainer("container"), server.PublicContainer("blob")
	for _, url := range []string{listable, unlisted, server.URL} {
		open(url).Put("file", []byte("x"))
	}
	for _, key := range []string{"", "YW5vdGhlcidz"} { // none, and another account's
		t.Setenv("AZURE_STORAGE_KEY", key)
		f := open(listable)
		f.Want(f.StatError("missing"), fs.ErrNotExist)
		f.WantEntries("", "file")
		f.WantContent("file", []byte("x"))
		f.Want(f.TryPut("new", private, nil), fs.ErrPermission)

		f = open(unlisted)
		f.WantContent("file", []byte("x"))
		_, err := f.Stores.List(t.Context(), f.Dir)
		f.Want(err, fs.ErrPermission)

		wantDenied(open(server.URL))
	}
}
