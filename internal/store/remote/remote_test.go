//go:build integration

package remote_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"gostream/internal/store"
	"gostream/internal/store/remote"
	"gostream/internal/testkit/storetest"
	"gostream/internal/testkit/testservers"
)

// inFlight is more than socket buffers hold, so that a read cannot end without the server.
const inFlight = 48 << 20

func eachServer(t *testing.T, test func(*testing.T, *testservers.Server)) {
	for _, kind := range []struct {
		name  string
		start func(testing.TB) *testservers.Server
	}{{"hdfs", testservers.HDFS}, {"s3", testservers.S3}, {"azure", testservers.Azure}, {"gcs", testservers.GCS}} {
		t.Run(kind.name, func(t *testing.T) { test(t, start(t, kind.start)) })
	}
}

func start(t *testing.T, start func(testing.TB) *testservers.Server) *testservers.Server {
	remote.Register()
	server := start(t)
	server.Setenv(t)
	return server
}

func connect(t *testing.T, server *testservers.Server) storetest.Fixture {
	return storetest.New(t, store.Config{Properties: server.Properties}, server.URL+"/test")
}

// beginReading returns a reader of the whole file, of which a little has been fetched.
func beginReading(f storetest.Fixture, file store.Info) io.Reader {
	r, err := f.Stores.Open(f.Context(), file, 0)
	f.Must(err)
	f.Cleanup(func() { _ = r.Close() })
	head := make([]byte, 1000)
	_, err = io.ReadFull(r, head)
	f.Must(err)
	return io.MultiReader(bytes.NewReader(head), r)
}

func TestContract(t *testing.T) {
	eachServer(t, func(t *testing.T, server *testservers.Server) {
		storetest.Run(connect(t, server))
		t.Run("broken-read-resumes", func(t *testing.T) {
			f, content := connect(t, server), storetest.Noise(inFlight)
			r := beginReading(f, f.Put("resumed", content))
			server.Interrupt()
			got, err := io.ReadAll(r)
			f.Must(err)
			f.WantBytes(got, content)
		})
		t.Run("replaced-while-broken", func(t *testing.T) {
			f := connect(t, server)
			r := beginReading(f, f.Stat("resumed"))
			f.Put("resumed", storetest.Noise(inFlight+1))
			server.Interrupt()
			// HDFS may still hold the old blocks. What must never come is a mixture.
			if got, err := io.ReadAll(r); err == nil {
				f.WantBytes(got, storetest.Noise(inFlight))
			} else {
				f.Want(err, store.ErrChanged)
			}
		})
		t.Run("invalid-UTF-8", func(t *testing.T) {
			if err := connect(t, server).TryPut("\xff", store.CreateOptions{}, nil); err == nil || !strings.Contains(err.Error(), "UTF-8") {
				t.Errorf("got %v, want a refusal", err)
			}
		})
	})
}

func TestLostServerFailsEverything(t *testing.T) {
	for name, lose := range map[string]func(*testservers.Server){"killed": (*testservers.Server).Kill, "frozen": (*testservers.Server).Freeze} {
		t.Run(name, func(t *testing.T) {
			eachServer(t, func(t *testing.T, server *testservers.Server) {
				file := connect(t, server).Put("input", storetest.Noise(inFlight))
				t.Setenv("GOSTREAM_STORE_TIMEOUT", "3s")
				f := connect(t, server)
				r := beginReading(f, file)
				small := f.Start("small", store.CreateOptions{}, []byte("x"))
				large := f.Start("large", store.CreateOptions{}, storetest.Noise(storetest.Large))
				lose(server)

				operations := []func() error{
					func() error { _, err := io.ReadAll(r); return err },
					func() error { _, err := large.Write(storetest.Noise(inFlight)); return err },
					small.Commit,
					func() error { return f.StatError("input") },
					func() error { _, err := f.Stores.Glob(t.Context(), server.URL+"/*"); return err },
				}
				results := make(chan error)
				for _, operation := range operations {
					go func() { results <- operation() }()
				}
				for range operations {
					err := <-results
					if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
						t.Errorf("got %v, want a failure that cannot be taken for an answer", err)
					}
					t.Log(err)
				}
				server.Kill() // spares the cleanup more waiting
				if large.Commit() == nil {
					t.Error("committed after a failed write")
				}
			})
		})
	}
}

func wantDenied(f storetest.Fixture, secrets ...string) {
	f.Helper()
	_, listErr := f.Stores.List(f.Context(), f.Dir)
	for _, err := range []error{listErr, f.StatError("file"), f.TryPut("new", store.CreateOptions{Private: true}, []byte("x"))} {
		f.Want(err, fs.ErrPermission)
		f.Log(err)
		for _, secret := range secrets {
			if strings.Contains(err.Error(), secret) {
				f.Errorf("the error shows a secret: %v", err)
			}
		}
	}
}

func TestS3Settings(t *testing.T) {
	server := start(t, testservers.S3)
	endpoint := os.Getenv("AWS_ENDPOINT_URL_S3")
	connect(t, server).Put("file", []byte("x"))
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-hunter2")
	wantDenied(connect(t, server), "hunter2")

	t.Setenv("AWS_ENDPOINT_URL_S3", endpoint+"/wrong")
	f := storetest.New(t, store.Config{Properties: map[string]string{
		"fs.s3a.endpoint": strings.TrimPrefix(endpoint, "http://"), "fs.s3a.connection.ssl.enabled": "false", "fs.s3a.path.style.access": "true",
		"fs.s3a.access.key": testservers.Account, "fs.s3a.secret.key": "wrong", "fs.s3a.bucket.bkt.secret.key": testservers.Secret,
	}}, "s3://bkt/test")
	f.WantContent("file", []byte("x"))
}

func TestAzureSettings(t *testing.T) {
	server := start(t, testservers.Azure)
	key, wrong := os.Getenv("AZURE_STORAGE_KEY"), base64.StdEncoding.EncodeToString([]byte("hunter2"))
	connect(t, server).Put("file", []byte("x"))
	t.Setenv("AZURE_STORAGE_KEY", wrong)
	wantDenied(connect(t, server), wrong)
	t.Setenv("AZURE_STORAGE_KEY", "not base64: hunter2")
	wantDenied(connect(t, server), "hunter2")

	const dataLake = "abfss://bkt@test.dfs.core.windows.net/test"
	with := func(name, value string) storetest.Fixture {
		return storetest.New(t, store.Config{Properties: map[string]string{name: value}}, dataLake)
	}
	with("fs.azure.account.key.test.dfs.core.windows.net", key).WantContent("file", []byte("x"))
	wantDenied(with("fs.azure.sas.fixed.token", "?sv=2021-12-02&sp=rwl&sr=c&se=2099-01-01&sig=hunter2"), "hunter2")

	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=test;AccountKey="+key+";BlobEndpoint=http://"+os.Getenv("AZURE_STORAGE_DOMAIN")+"/test;")
	connect(t, server).WantContent("file", []byte("x"))
}

func TestHDFSSettings(t *testing.T) {
	server := start(t, testservers.HDFS)
	f := connect(t, server)
	if file := f.Put("file", []byte("x")); file.BlockSize != testservers.HDFSBlockSize || file.Owner != store.UserName() {
		t.Errorf("a new file is %+v", file)
	}
	tuned := storetest.New(t, store.Config{DefaultFS: server.URL, Properties: map[string]string{
		"dfs.blocksize": "1m", "dfs.replication": "2", "fs.permissions.umask-mode": "077",
	}}, "/test")
	if file := tuned.Put("tuned", []byte("x")); file.BlockSize != 1<<20 || file.Replication != 2 || file.Mode != 0o600 {
		t.Errorf("a file made with settings is %+v", file)
	}
	f.Want(f.TryPut("../striped/file", store.CreateOptions{}, []byte("x")), errors.ErrUnsupported)
	f.WantEntries("../striped")

	t.Setenv("HADOOP_USER_NAME", "stranger")
	stranger := connect(t, server)
	_, err := stranger.TryRead(stranger.Stat("tuned"), 0)
	f.Want(err, fs.ErrPermission)
	f.Want(stranger.StatError("file/below"), fs.ErrNotExist)
	f.Must(f.Stores.Chmod(t.Context(), f.Dir, 0o700))
	wantDenied(stranger)
	if owner := stranger.Put("../own", nil).Owner; owner != "stranger" {
		t.Errorf("the stranger's file belongs to %s", owner)
	}
}

func TestHDFSFailover(t *testing.T) {
	server := start(t, testservers.HDFSWithStandby)
	f, content := connect(t, server), storetest.Noise(storetest.Large)
	r := beginReading(f, f.Put("before", content))
	w := f.Start("during", store.CreateOptions{}, content[:5<<20])

	server.StopActive()
	written := make(chan error)
	go func() {
		_, err := w.Write(content[5<<20:])
		written <- errors.Join(err, w.Commit())
	}()
	time.Sleep(time.Second) // the writer meets a cluster with no active name node
	server.PromoteStandby()
	f.Must(<-written)

	got, err := io.ReadAll(r)
	f.Must(err)
	f.WantBytes(got, content)
	connect(t, server).WantContent("during", content)
}
