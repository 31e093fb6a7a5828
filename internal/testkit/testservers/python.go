package testservers

import (
	"os"
	"path/filepath"
	"testing"
)

// PythonBin returns the bin folder of a virtual environment that scripts/install-clients.sh makes.
func PythonBin(t testing.TB, name string) string {
	dir := filepath.Join(toolsDir(), name)
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		t.Fatalf("Python packages are missing: run scripts/install-clients.sh (%v)", err)
	}
	return filepath.Join(dir, "bin")
}
