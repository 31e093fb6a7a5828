package slurm

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/google/shlex"

	"gostream/internal/cluster"
)

// holdScript runs salloc, and ends it when stdin closes, even while it is
// queued. It takes SIGHUP: a SIGTERM as its command ends can leave salloc spinning.
// With SIGPIPE it could die of its last message to a killed gostream, and keep the nodes.
const holdScript = `trap '' PIPE
exec 3<&0
{ while read -r _; do :; done <&3; kill -s HUP 0; } >/dev/null 2>&1 &
exec salloc "$@" 3<&-`

const (
	grantMarker = "gostream granted "
	grantScript = `echo "` + grantMarker + `$SLURM_JOB_ID,$SLURM_MEM_PER_NODE,$SLURM_MEM_PER_CPU"; exec cat`
)

// sallocOptions turns the user's wishes into options. Of two that clash, the later wins.
func sallocOptions(o Options) ([]string, error) {
	extra, err := shlex.Split(o.Extra)
	switch {
	case err != nil:
		return nil, fmt.Errorf("-slurm: %w", err)
	case len(extra) > 0 && !strings.HasPrefix(extra[0], "-"):
		return nil, fmt.Errorf("-slurm takes options for salloc, such as '--partition=short --time=30', not %q", extra[0])
	case slices.Contains(extra, "--no-shell"), slices.Contains(extra, "--"), slices.Contains(extra, ":"):
		return nil, fmt.Errorf("-slurm %q: gostream needs one plain allocation that ends with the job", o.Extra)
	}
	options := []string{"--job-name=gostream"}
	if o.Nodes > 0 {
		options = append(options, fmt.Sprint("--nodes=", o.Nodes))
	}
	if !slices.ContainsFunc(extra, choosesCPUs) {
		options = append(options, "--exclusive") // salloc's own default is one CPU of each node
	}
	return append(append(options, extra...), "--no-kill"), nil
}

// choosesCPUs reports whether a word for salloc says how much of a node to take.
func choosesCPUs(word string) bool {
	return hasAnyPrefix(word, "-c", "-n", "-s", "-G", "--cpus-per-", "--ntasks", "--tasks-per-", "--mincpus",
		"--exclusive", "--oversubscribe", "--gpus", "--gres")
}

// hold asks for an allocation and waits for it. It lasts until a.release.
func (a *allocation) hold(ctx context.Context, options []string, note func(string)) error {
	args := slices.Concat([]string{"-c", holdScript, "sh"}, options, []string{"/bin/sh", "-c", grantScript})
	p, err := cluster.StartProcess(exec.Command("/bin/sh", args...), func(line string) {
		if id, ok := strings.CutPrefix(line, "salloc: Pending job allocation "); ok {
			note("waiting in Slurm's queue as job " + id)
		}
	})
	if err != nil {
		return fmt.Errorf("start salloc: %w", err)
	}
	a.salloc = p
	granted := make(chan string, 1)
	go func() {
		defer p.Reap()
		if r := bufio.NewReader(p.Stdout); cluster.SkipBanner(r, grantMarker) == nil {
			line, _ := r.ReadString('\n')
			granted <- line
		}
	}()
	select {
	case line := <-granted:
		fields := append(strings.Split(strings.TrimSpace(line), ","), "", "")
		a.id, a.grant = fields[0], parseGrant(fields[1], fields[2])
		return nil
	case <-p.Exited():
		return fmt.Errorf("Slurm granted no allocation (check -nodes and -slurm): %s", cmp.Or(p.Stderr.String(), "salloc ended without a word"))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
