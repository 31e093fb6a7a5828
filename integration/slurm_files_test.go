//go:build integration

package integration

import (
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestSlurmTasksFindAndLeaveTheSameFiles(t *testing.T) {
	var scripts []string
	for _, name := range []string{
		"files_scratch_file_that_exists", "files_log_that_all_append_to", "files_state_saved_by_rename", "files_paths_of_a_pipeline",
		"files_failed_job_spares_files", "files_between_tasks", "checkpoint_changes_no_answer", "checkpoint_sees_what_is_named",
	} {
		scripts = append(scripts, "../testscripts/scripts/"+name+".txtar")
	}
	env := testservers.StartSlurm(t).Allocate("--nodes=3", "--exclusive")
	e2e.ScriptFiles(t, scripts, append(env, "GOSTREAM_EXECUTOR=slurm")...)
}
