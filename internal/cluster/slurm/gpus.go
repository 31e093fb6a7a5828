package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A step that names no generic resources (GRES) repeats the job's request. For a
// step of one task on one node, --gpus=N then asks for the GPUs of all nodes, and
// --gpus-per-task=N for too few. In such a job each worker asks for what its node
// was given. It does so with --gpus, since Slurm holds a step's --gres and
// --gpus-per-node to the job's own, which it may have set to 1.

// askGPUs returns srun's options for each node on which the job's own request would not do.
func (a *allocation) askGPUs(ctx context.Context) (map[string][]string, error) {
	details, err := query(ctx, "scontrol", "--details", "show", "job", a.id)
	if err != nil {
		return nil, err
	}
	gpus := findGPUs(details, a.id)
	options := map[string][]string{}
	for count, nodeLists := range gpus.nodeLists {
		nodes, err := expandNodes(ctx, strings.Join(nodeLists, ","))
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			options[node] = []string{fmt.Sprint("--gpus=", count)}
			if len(gpus.others) > 0 {
				options[node] = append(options[node], "--gres="+strings.Join(gpus.others, ","))
			}
		}
	}
	return options, nil
}

// A gpuShares says how a job's GPUs are spread.
type gpuShares struct {
	nodeLists map[int][]string // by the GPUs of each node
	others    []string         // further GRES of each node, which a step that names GPUs must name too
}

// findGPUs reads scontrol's details of a job. It finds nothing if the job asked for no GPUs, or only by the node.
func findGPUs(details, id string) gpuShares {
	allocated := regexp.MustCompile(`[=,]gpu:(?:[^:,(]+:)?(\d{1,6})\(`) // as in GRES=gpu:a100:2(IDX:0,3)
	shares := gpuShares{nodeLists: map[int][]string{}}
	var ours, uneven bool // the id of an array's job also shows its siblings
	for line := range strings.Lines(details) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name, value, _ := strings.Cut(first, "="); {
		case name == "JobId":
			ours = value == id
		case !ours:
		case name == "Nodes":
			count := 0
			for _, match := range allocated.FindAllStringSubmatch(rest, -1) {
				n, _ := strconv.Atoi(match[1])
				count += n
			}
			if count > 0 {
				shares.nodeLists[count] = append(shares.nodeLists[count], value)
			}
		case name == "NtasksPerTRES": // --ntasks-per-gpu
			uneven = true
		case name == "TresPerNode":
			shares.others = slices.DeleteFunc(requestedGRES(value), isGPU)
		case name == "TresPerJob", name == "TresPerTask", name == "TresPerSocket":
			uneven = uneven || slices.ContainsFunc(requestedGRES(value), isGPU)
		}
	}
	if !uneven {
		return gpuShares{}
	}
	return shares
}

// requestedGRES picks from a list such as "cpu=2,gres/gpu=1". Before 23.11 Slurm wrote gres:gpu:1.
func requestedGRES(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if hasAnyPrefix(item, "gres:", "gres/") {
			items = append(items, strings.ReplaceAll(item[len("gres:"):], "=", ":"))
		}
	}
	return items
}

func isGPU(gres string) bool { return strings.HasPrefix(gres+":", "gpu:") }
