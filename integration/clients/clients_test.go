//go:build integration

// Package clients runs mrjob and Luigi, as PyPI has them, against the hadoop stand-in, and has pyarrow and DuckDB read a job's output.
package clients

import (
	"os"
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestMain(m *testing.M) { e2e.Main(m, nil) }

func TestClients(t *testing.T) {
	e2e.Scripts(t, "testdata", "PATH="+testservers.PythonBin(t, "clients")+":"+os.Getenv("PATH"))
}
