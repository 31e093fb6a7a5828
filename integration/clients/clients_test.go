//go:build integration

// Package clients runs mrjob and Luigi, as PyPI has them, against the hadoop stand-in, and has pyarrow and DuckDB read a job's output.
package clients

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

// venv returns a virtual environment that scripts/install-clients.sh makes.
func venv(t *testing.T, name string) string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("GOSTREAM_TEST_TOOLS"), filepath.Join(home, ".cache", "gostream-test")), name)
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		t.Fatalf("Python packages are missing: run scripts/install-clients.sh (%v)", err)
	}
	return dir
}

func TestClients(t *testing.T) {
	e2e.Scripts(t, "testdata", "PATH="+filepath.Join(venv(t, "clients"), "bin")+":"+os.Getenv("PATH"))
}
