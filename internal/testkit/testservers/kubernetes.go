package testservers

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Image has busybox and Python. It is in the test cluster already, and no other can be pulled there.
const Image = "localhost/worker:1"

// nodeAddress is where pods reach the node. It exists only in the cluster's own network.
const nodeAddress = "10.88.0.1"

func kubernetesDir() string { return filepath.Join(toolsDir(), "kubernetes") }

func adminConfig() string { return filepath.Join(kubernetesDir(), "state", "kubeconfig") }

// InKubernetes reports whether RunInKubernetes started this process.
func InKubernetes() bool { return os.Getenv("KUBECONFIG") == adminConfig() }

// RunInKubernetes starts a one-node cluster with script, which is scripts/kubernetes.sh, runs this program
// again in the cluster's network, and returns its exit code once the cluster is gone. It takes root.
func RunInKubernetes(script string) int {
	call := func(verb string, args ...string) error {
		cmd := exec.Command(script, append([]string{verb, kubernetesDir()}, args...)...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	self, err := os.Executable()
	if err == nil {
		err = call("up")
	}
	if err == nil {
		err = errors.Join(call("run", append([]string{self}, os.Args[1:]...)...), call("down"))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", script, err)
		return 1
	}
	return 0
}

func needKubernetes(t testing.TB) {
	if !InKubernetes() {
		t.Fatalf("the node's address may be used only under RunInKubernetes")
	}
}

// ListenOnNode opens a port that pods can reach.
func ListenOnNode(t testing.TB) net.Listener {
	needKubernetes(t)
	listener, err := net.Listen("tcp", nodeAddress+":0")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return listener
}

// S3OnNode starts SeaweedFS where pods can reach it.
func S3OnNode(t testing.TB) *Server {
	s := S3(t)
	s.Env = s.envOnNode(t, s.Env)
	return s
}

// InterceptOnNode is Intercept for a store that pods use.
func (s *Server) InterceptOnNode(t testing.TB, intercept Interceptor) *Server {
	front := s.Intercept(t, intercept)
	front.Env = s.envOnNode(t, front.Env)
	return front
}

// envOnNode relays the endpoint in env from a port that pods can reach, and returns env with that.
func (s *Server) envOnNode(t testing.TB, env []string) (onNode []string) {
	inner := (&Server{Env: env}).address()
	_, port, _ := net.SplitHostPort(inner)
	outer := s.relayFrom(ListenOnNode(t), port)
	for _, pair := range env {
		onNode = append(onNode, strings.ReplaceAll(pair, inner, outer))
	}
	return onNode
}

const userConfig = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://%[1]s", certificate-authority: %[2]s/cert}}]
users: [{name: test, user: {client-certificate: %[2]s/cert, client-key: %[2]s/key, as: %[3]s}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %[4]s}}]
current-context: test
`

// KubernetesAs returns the API server as a user without any rights of its own finds it.
// Env leads kubectl there, and Interrupt cuts that user's connections.
func KubernetesAs(t testing.TB, user, namespace string) *Server {
	s := newServer(t)
	t.Cleanup(func() { close(s.exited) })
	config := filepath.Join(s.dir, "kubeconfig")
	text := fmt.Sprintf(userConfig, s.relayFrom(ListenOnNode(t), "443"), filepath.Dir(adminConfig()), user, namespace)
	s.check(os.WriteFile(config, []byte(text), 0o600))
	s.Env = []string{"KUBECONFIG=" + config, "KUBECACHEDIR=" + os.Getenv("KUBECACHEDIR")}
	return s
}
