package testservers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Slurm is a running cluster of the nodes n1, n2 and n3, each with two CPUs, 4 GB and
// two harmless devices that stand for GPUs. They share this machine. scripts/install-slurm.sh installs it.
type Slurm struct {
	// Env holds, as NAME=value, what Slurm's commands need to find the cluster.
	Env []string

	t   testing.TB
	dir string
}

const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]s
SlurmUser=root
AuthInfo=socket=%[1]s/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MailProg=/bin/true
StateSaveLocation=%[1]s/state
SlurmctldPidFile=%[1]s/controller.pid
SlurmdSpoolDir=%[1]s/%%n
SlurmdPidFile=%[1]s/%%n.pid
TaskProlog=%[1]s/prolog
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=1
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[%[3]s] CPUs=2 RealMemory=4096 Gres=gpu:2
GresTypes=gpu
PartitionName=p Nodes=ALL Default=YES
`

// As at many sites, every task's output starts with a banner.
const slurmProlog = "#!/bin/sh\necho 'print Welcome to the test cluster'\n"

// StartSlurm starts a cluster, which takes root.
func StartSlurm(t testing.TB) *Slurm {
	if _, err := exec.LookPath("slurmctld"); err != nil || os.Getuid() != 0 {
		t.Fatalf("Slurm must be installed and run as root: run scripts/install-slurm.sh (%v)", err)
	}
	munge := newServer(t)
	dir := munge.dir
	s := &Slurm{Env: []string{"SLURM_CONF=" + filepath.Join(dir, "slurm.conf")}, t: t, dir: dir}
	ports := munge.freePorts(4)
	for name, text := range map[string]string{
		"slurm.conf":  fmt.Sprintf(slurmConf, dir, ports[0], strings.Join(ports[1:], ",")),
		"cgroup.conf": "CgroupPlugin=cgroup/v1\nCgroupMountpoint=" + dir + "/none\n", // keeps off the real cgroups
		"gres.conf":   "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n",
		"prolog":      slurmProlog,
	} {
		munge.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	key, socket := dir+"/munge.key", dir+"/munge.sock"
	munge.check(exec.Command("mungekey", "-c", "-k", key).Run())
	munge.start(exec.Command("munged", "-F", "--force", "-S", socket, "--key-file", key,
		"--pid-file", dir+"/munge.pid", "--seed-file", dir+"/munge.seed", "--origin", "127.0.0.1"))
	munge.await(func() error { return exec.Command("munge", "-n", "-S", socket).Run() })

	t.Cleanup(s.killSteps)
	controller := newServer(t)
	controller.start(exec.Command("slurmctld", "-D", "-c"), s.Env...)
	for _, node := range []string{"n1", "n2", "n3"} {
		munge.check(os.Mkdir(filepath.Join(dir, node), 0o755))
		// With -s, a node and its steps work in the node's folder, by which killSteps knows them.
		newServer(t).start(exec.Command("slurmd", "-D", "-s", "-N", node), s.Env...)
	}
	controller.await(func() error {
		out, err := s.Command("sinfo", "-h", "-t", "idle", "-o", "%D").Output()
		if err == nil && string(out) != "3\n" {
			err = fmt.Errorf("%q nodes are idle", out)
		}
		return err
	})
	t.Cleanup(s.cancelJobs)
	return s
}

// Command prepares a program that talks to this cluster, and to no other that the tests may run under.
func (s *Slurm) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "SLURM") }), s.Env...)
	return cmd
}

// Run returns the output of such a program, which must succeed.
func (s *Slurm) Run(name string, args ...string) string {
	s.t.Helper()
	cmd := s.Command(name, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Allocate holds nodes until the test ends, and returns the environment of a command inside that allocation.
func (s *Slurm) Allocate(options ...string) []string {
	s.t.Helper()
	name := "--job-name=" + strconv.FormatInt(time.Now().UnixNano(), 36)
	s.Run("salloc", append([]string{"--no-shell", "--no-kill", name}, options...)...)
	id := s.Run("squeue", "-h", "-o", "%A", strings.Replace(name, "job-", "", 1))
	return append(slices.Clone(s.Env), "SLURM_JOB_ID="+id)
}

func (s *Slurm) cancelJobs() {
	_ = s.Command("scancel", "--partition=p").Run()
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if out, _ := s.Command("squeue", "-h").Output(); len(out) == 0 {
			return
		}
	}
}

// killSteps ends this cluster's slurmstepd processes, which leave their parent and may linger after a failure.
func (s *Slurm) killSteps() {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); filepath.Dir(cwd) == s.dir {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
