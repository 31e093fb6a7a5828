// Package python holds the Python package that the wheel installs.
package python

import (
	"os/exec"
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

// The package finds the binary on PATH here. CI runs the same file against each installed wheel.
func TestRun(t *testing.T) {
	if printed, err := exec.Command("python3", "-B", "test_run.py").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
}
