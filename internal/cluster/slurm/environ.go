package slurm

import (
	"os"
	"slices"
	"strings"
)

// exported is all of the driver's environment that Slurm carries to a node,
// for the site's prolog to read or change. The rest, with its secrets, takes the pipe.
const exported = "PATH,LD_LIBRARY_PATH,HOME,USER,LOGNAME,HOSTNAME,TMPDIR,KRB5CCNAME"

// clientEnviron is the environment for srun and squeue. It leaves out the
// variables that act as options: an allocation's or an enclosing step's would
// reshape the worker's step, and others would label or filter the output.
func clientEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return hasAnyPrefix(pair, "SLURM", "SRUN_", "SQUEUE_") && !hasAnyPrefix(pair,
			"SLURM_CONF", "SLURM_CLUSTER_NAME=", "SLURM_WORKING_CLUSTER=", "SLURM_NODE_ALIASES=", "SLURM_JWT=",
			"SLURM_SACK_", "SLURM_SPANK_", "SLURM_JOB_", "SLURM_ARRAY_", "SLURM_SUBMIT_")
	})
}

// onNode returns the driver's environment as it should be on a node, where Slurm gave the worker own.
func onNode(driver, own []string) []string {
	set := make(map[string]bool, len(own))
	for _, pair := range own {
		name, _, _ := strings.Cut(pair, "=")
		set[name] = true
	}
	return append(slices.DeleteFunc(slices.Clone(driver), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return set[name] || hasAnyPrefix(name, "SLURM_", "SLURMD_")
	}), own...)
}

// adopt gives this process the variables, since the stores' libraries look there for credentials.
func adopt(environ []string) error {
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
