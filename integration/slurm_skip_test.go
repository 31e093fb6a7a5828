//go:build integration

package integration

import (
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestSlurmSkipsBadRecords(t *testing.T) {
	env := testservers.StartSlurm(t).Allocate("--nodes=3", "--exclusive")
	e2e.ScriptFiles(t, []string{"../testscripts/scripts/skip_bad.txtar"}, append(env, "GOSTREAM_EXECUTOR=slurm")...)
}
