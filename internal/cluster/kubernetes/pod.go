package kubernetes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gostream/internal/cluster"
)

// A pod is what gostream reads of Kubernetes' Pod.
type pod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Spec     struct {
		Resources  resources // of all containers together
		Containers []containerSpec
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               []condition
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type containerSpec struct {
	Name      string
	Env       json.RawMessage
	Resources resources
}

type resources struct{ Limits, Requests map[string]string }

type condition struct{ Type, Status, Reason, Message string }

type containerStatus struct {
	Name, ImageID string
	State         struct {
		Running    *struct{}
		Waiting    struct{ Reason, Message string }
		Terminated *struct {
			Reason, Message string
			ExitCode        int
		}
	}
}

// describe joins Kubernetes' short and long words for a state into one line.
func describe(reason, message string) string {
	return strings.Trim(reason+": "+strings.Join(strings.Fields(message), " "), ": ")
}

func (p *pod) spec(container string) (spec containerSpec) {
	if i := slices.IndexFunc(p.Spec.Containers, func(c containerSpec) bool { return c.Name == container }); i >= 0 {
		spec = p.Spec.Containers[i]
	}
	return spec
}

func (p *pod) container(name string) (status containerStatus) {
	if i := slices.IndexFunc(p.Status.ContainerStatuses, func(s containerStatus) bool { return s.Name == name }); i >= 0 {
		status = p.Status.ContainerStatuses[i]
	}
	return status
}

// end returns why no worker can run in the container any more, or "" if one can, now or later.
func (p *pod) end(container string) string {
	for _, c := range p.Status.Conditions {
		// Eviction and preemption set this before they act.
		if c.Type == "DisruptionTarget" && c.Status == "True" && p.Metadata.DeletionTimestamp != "" {
			return describe(c.Reason, c.Message)
		}
	}
	switch {
	case p.Status.Phase == "Failed" && p.Status.Reason != "":
		return describe(p.Status.Reason, p.Status.Message)
	case p.Metadata.DeletionTimestamp != "":
		return "it was deleted"
	}
	if t := p.container(container).State.Terminated; t != nil {
		return fmt.Sprintf("%s (exit code %d)", describe(t.Reason, t.Message), t.ExitCode)
	}
	if p.Status.Phase != "Failed" && p.Status.Phase != "Succeeded" {
		return ""
	}
	for _, s := range p.Status.InitContainerStatuses {
		if t := s.State.Terminated; t != nil && t.ExitCode != 0 {
			return fmt.Sprintf("init container %s: %s (exit code %d)", s.Name, describe(t.Reason, t.Message), t.ExitCode)
		}
	}
	return p.Status.Phase
}

// obstacle returns what keeps a pod from starting, or "". It is lasting if waiting is unlikely to remove it.
func (p *pod) obstacle() (text string, lasting bool) {
	for _, c := range p.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return describe(c.Reason, c.Message), false
		}
	}
	for _, s := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if w := s.State.Waiting; w.Reason != "" && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
			return describe(w.Reason, w.Message), true
		}
	}
	return "", false
}

// grant follows the container's limits, else the pod's, else their requests. With none, the worker takes the machine for its own.
func (p *pod) grant(container string) cluster.Grant {
	own := p.spec(container).Resources
	amount := func(name string) float64 {
		all := p.Spec.Resources
		return parseQuantity(cmp.Or(own.Limits[name], all.Limits[name], own.Requests[name], all.Requests[name]))
	}
	return cluster.Grant{CPUs: int(min(math.Ceil(amount("cpu")), math.MaxInt32)), Memory: int64(amount("memory"))}
}

// parseQuantity reads an amount such as 500m, 256Mi or 129e6. Anything else, and anything absurdly large, is 0.
func parseQuantity(text string) float64 {
	m := regexp.MustCompile(`^([\d.]+(?:[eE][-+]?\d+)?)(?:([kKMGTP])(i?)|(m))?$`).FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	n, _ := strconv.ParseFloat(m[1], 64)
	power := float64(strings.Index(" KMGTP", strings.ToUpper(m[2])))
	switch {
	case m[4] != "":
		n /= 1000
	case m[3] != "":
		n *= math.Pow(1024, power)
	default:
		n *= math.Pow(1000, power)
	}
	if n > 1<<60 {
		return 0
	}
	return n
}
