//go:build integration

// Package clients runs mrjob and Luigi, as PyPI has them, against the hadoop stand-in.
package clients

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

func TestClients(t *testing.T) {
	home, _ := os.UserHomeDir()
	venv := filepath.Join(cmp.Or(os.Getenv("GOSTREAM_TEST_TOOLS"), filepath.Join(home, ".cache", "gostream-test")), "clients")
	if _, err := os.Stat(filepath.Join(venv, "installed")); err != nil {
		t.Fatalf("mrjob and Luigi are missing: run scripts/install-clients.sh (%v)", err)
	}
	e2e.Scripts(t, "testdata", "PATH="+filepath.Join(venv, "bin")+":"+os.Getenv("PATH"))
}
