//go:build integration

// Package stores runs whole jobs and the file shell on real storage servers.
//
// A script finds its server's root in $STORE, and keeps to a folder of its own name there.
package stores

import (
	"path/filepath"
	"slices"
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestMain(m *testing.M) {
	e2e.Main(m, map[string]func(){"gate": gate, "await": func() { await(argument()) }})
}

func TestStores(t *testing.T) {
	hdfs, s3, azure, gcs := testservers.HDFS(t), testservers.S3(t), testservers.Azure(t), testservers.GCS(t)
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("together", func(t *testing.T) {
		e2e.Scripts(t, "testdata/together", slices.Concat(hdfs.Env, s3.Env, azure.Env, gcs.Env,
			[]string{"HDFS=" + hdfs.URL, "S3=" + s3.URL, "AZURE=" + azure.URL, "GCS=" + gcs.URL, "EXAMPLES=" + examples})...)
	})
	for _, store := range []struct {
		name    string
		server  *testservers.Server
		folders []string
	}{
		{"hdfs", hdfs, []string{"every", "hdfs"}},
		{"s3", s3, []string{"every", "objects"}},
		{"azure", azure, []string{"every", "objects"}},
		{"gcs", gcs, []string{"every", "objects"}},
	} {
		t.Run(store.name, func(t *testing.T) {
			for _, folder := range store.folders {
				t.Run(folder, func(t *testing.T) {
					e2e.Scripts(t, filepath.Join("testdata", folder), append(slices.Clone(store.server.Env), "STORE="+store.server.URL)...)
				})
			}
			t.Run("server dies", func(t *testing.T) { testServerDies(t, store.server) })
		})
	}
}

func TestEmbeddedStore(t *testing.T) { e2e.Scripts(t, "testdata/hdfs", "STORE=hdfs://") }
