//go:build integration

// Package kubernetes tests jobs on a real one-node cluster, with SeaweedFS as their store.
package kubernetes

import (
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

func TestMain(m *testing.M) { e2e.Main(inCluster{m}, map[string]func(){"via-bucket": viaBucket}) }

// inCluster runs the tests in the cluster's own network.
type inCluster struct{ m *testing.M }

func (c inCluster) Run() int {
	if testservers.InKubernetes() {
		return c.m.Run()
	}
	return testservers.RunInKubernetes("../../scripts/kubernetes.sh")
}

// TestKubernetes is one test so that all share a store. Most of each is waiting, so they run side by side.
func TestKubernetes(t *testing.T) {
	s3 := testservers.S3OnNode(t)
	t.Run("starts", func(t *testing.T) { runLabs(t, s3, jobs, obstacles) })
	t.Run("faults", func(t *testing.T) { runLabs(t, s3, faults, ends) })
	t.Run("conformance", func(t *testing.T) { testConformance(t, s3) })
}
