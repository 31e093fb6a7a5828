package slurm

import (
	"os"
	"slices"
	"strings"

	"gostream/internal/cluster"
)

// exported is all of the driver's environment that Slurm carries to a node,
// for the site's prolog to read or change. The rest, with its secrets, takes the pipe.
const exported = "PATH,LD_LIBRARY_PATH,HOME,USER,LOGNAME,HOSTNAME,TMPDIR,KRB5CCNAME"

// clientEnviron is the environment for Slurm's commands. It leaves out the
// variables that act as options: an allocation's or an enclosing step's would
// reshape the worker's step, and others would label or filter the output.
func clientEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return hasAnyPrefix(pair, "SLURM", "SRUN_", "SQUEUE_", "SCONTROL_") && !hasAnyPrefix(pair,
			"SLURM_CONF", "SLURM_CLUSTER_NAME=", "SLURM_WORKING_CLUSTER=", "SLURM_NODE_ALIASES=", "SLURM_JWT=",
			"SLURM_SACK_", "SLURM_SPANK_", "SLURM_JOB_", "SLURM_ARRAY_", "SLURM_SUBMIT_")
	})
}

// stepVariables names those that describe the driver's own step or node. Slurm sets the worker's.
func stepVariables() []string {
	return cluster.Variables(func(name, _ string) bool { return hasAnyPrefix(name, "SLURM_", "SLURMD_") })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
