package slurm

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestSallocOptions(t *testing.T) {
	for o, want := range map[Options]string{
		{}:                                    "--exclusive",
		{Nodes: 4, Extra: "-p a --mem=2G"}:    "--nodes=4|--exclusive|-p|a|--mem=2G",
		{Extra: "-c8 --comment='two words'"}:  "-c8|--comment=two words",
		{Extra: "--ntasks-per-node 4 -A x"}:   "--ntasks-per-node|4|-A|x",
		{Extra: "--constraint=fast -C large"}: "--exclusive|--constraint=fast|-C|large",
	} {
		got, err := sallocOptions(o)
		if want = "--job-name=gostream|" + want + "|--no-kill"; err != nil || strings.Join(got, "|") != want {
			t.Errorf("%+v: %q, %v; want %s", o, got, err, want)
		}
	}
	for _, extra := range []string{"short", "-p 'open", "--no-shell", "-N1 : -N2", "-p a -- sh"} {
		if got, err := sallocOptions(Options{Extra: extra}); err == nil {
			t.Errorf("%q gave %q", extra, got)
		}
	}
}

func TestFindJobSkipsSiblings(t *testing.T) {
	state, nodes := findJob("120 RUNNING x1\n121 PENDING \n12 RUNNING n[1,3],gpu7\r\n", "12")
	if state != "RUNNING" || nodes != "n[1,3],gpu7" {
		t.Errorf("got %q on %q", state, nodes)
	}
}

const jobDetails = `JobId=120 JobName=sibling
     Nodes=x1 CPU_IDs=0 Mem=0 GRES=gpu:8(IDX:0-7)

JobId=12 JobName=ours
   JOB_GRES=gpu:7
     Nodes=n[1,3] CPU_IDs=0-1 Mem=0 GRES=gpu:a100:2(IDX:0,3),fast(CNT:5)
     Nodes=n4 CPU_IDs=2-3 Mem=0 GRES=gpu:a100:1(IDX:1),gpu:t4:1(IDX:2),fast(CNT:5)
     Nodes=n5 CPU_IDs=0 Mem=0 GRES=gpu:1(IDX:0),shard:8(4/4,4/4),nic:0(IDX:)
     Nodes=n6 CPU_IDs=0 Mem=0 GRES=shard:2(2/4,0/4)
     Nodes=n7 CPU_IDs=0 Mem=0 GRES=
`

func TestFindGPUs(t *testing.T) {
	spread := map[int][]string{2: {"n[1,3]", "n4"}, 1: {"n5"}}
	for request, want := range map[string]gpuShares{
		"TresPerJob=gres:gpu:7":                                  {nodeLists: spread},
		"TresPerNode=gres/fast:5\n TresPerTask=cpu=2,gres/gpu=1": {spread, []string{"fast:5"}},
		"TresPerNode=gres:gpu:2":                                 {},
		"TresPerTask=cpu=2":                                      {},
	} {
		got := findGPUs(jobDetails+request, "12")
		if !maps.EqualFunc(got.nodeLists, want.nodeLists, slices.Equal) || !slices.Equal(got.others, want.others) {
			t.Errorf("%s: got %v", request, got)
		}
	}
}

func FuzzSlurmText(f *testing.F) {
	f.Add("12 RUNNING n[1-3]\n", "12")
	f.Add("-p 'a b' -c 2", "4096")
	f.Add(strings.Repeat("srun: error\n", 20), "-1")
	f.Add(jobDetails+"TresPerJob=gres:gpu:7", "12")
	f.Fuzz(func(t *testing.T, text, word string) {
		if gpus := findGPUs(text, word); gpus.nodeLists[0] != nil || slices.ContainsFunc(gpus.others, isGPU) {
			t.Errorf("GPUs %v", gpus)
		}
		if state, nodes := findJob(text, word); state == "" && nodes != "" || state != "" && !strings.Contains(text, word) {
			t.Errorf("job %q is %q on %q", word, state, nodes)
		}
		if options, err := sallocOptions(Options{Extra: text}); err == nil && (slices.Contains(options, "--no-shell") || options[len(options)-1] != "--no-kill") {
			t.Errorf("options %q", options)
		}
		if n := parseGrant(text, word); n.Memory < 0 || n.MemoryPerCPU*4096 < 0 {
			t.Errorf("grant %+v", n)
		}
	})
}
