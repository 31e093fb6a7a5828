package slurm

import (
	"cmp"
	"os"
	"runtime"
	"strconv"

	"gostream/internal/task"
)

// A memoryGrant is an allocation's memory in MiB. Slurm sets one field, or none where it does not count memory.
type memoryGrant struct{ PerNode, PerCPU int64 }

func parseMemoryGrant(perNode, perCPU string) memoryGrant {
	return memoryGrant{PerNode: count(perNode), PerCPU: count(perCPU)}
}

// bytes is the grant on a node with so many CPUs, or 0 if there is none.
func (g memoryGrant) bytes(cpus int) int64 { return cmp.Or(g.PerNode, g.PerCPU*int64(cpus)) << 20 }

// count reads one of Slurm's numbers. Anything else counts as unset.
func count(text string) int64 {
	n, err := strconv.ParseUint(text, 10, 28)
	if err != nil {
		return 0
	}
	return int64(n)
}

// grantedCPUs is the step's share of this node. GOMAXPROCS follows its affinity and cgroup, where Slurm enforces them.
func grantedCPUs() int {
	usable := runtime.GOMAXPROCS(0)
	return min(usable, cmp.Or(int(count(os.Getenv("SLURM_CPUS_ON_NODE"))), usable))
}

// within fits the user's limits to a node on which Slurm granted cpus and, unless it is 0, memory.
func within(r task.Resources, cpus int, memory int64) task.Resources {
	r.Slots = cmp.Or(r.Slots, cpus)
	if machine := task.MachineMemory(); memory == 0 || memory > machine {
		memory = machine
	}
	// The programs count against the grant too, and Slurm kills a step that exceeds it.
	r.Memory = max(min(cmp.Or(r.Memory, memory/4), memory/4*3), task.MinMemory)
	return r
}
