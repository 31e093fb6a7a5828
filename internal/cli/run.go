package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"gostream/internal/cluster"
	"gostream/internal/cluster/slurm"
	"gostream/internal/job"
	"gostream/internal/status"
	"gostream/internal/ui/progress"
	"gostream/internal/ui/report"
	"gostream/runner"
)

// runJob runs the job that args describe.
func (in *invocation) runJob(args []string) int {
	options := allOptions()
	uses, err := options.scan(args)
	switch {
	case err != nil:
		return in.refuseJob(err)
	case has(uses, "info"), has(uses, "help"):
		return in.print(help(has(uses, "info")))
	case has(uses, "version"):
		return in.print("gostream " + Version + "\n")
	}
	p, err := splitSteps(options, uses).plan(in.site)
	if p.report != "" {
		if err := cmp.Or(spareInputs(p.report, uses, p.config.Workflow), report.Check(p.report)); err != nil {
			return in.refuseJob(err)
		}
	}
	if err != nil {
		now := time.Now()
		in.writeReport(p.report, status.Summary{State: status.Failed, Started: now, Ended: now, Error: in.mask(err.Error())})
		return in.refuseJob(err)
	}
	p.config.Cluster = p.cluster()
	return in.execute(p)
}

// cluster returns where tasks run, or nil for this machine.
func (p plan) cluster() runner.Cluster {
	if p.executor == "slurm" {
		return slurm.New(slurm.Options{Nodes: p.nodes, Extra: p.slurm})
	}
	return nil
}

// work serves a job on a cluster's node.
func (in *invocation) work() int {
	ctx, release := watchSignals()
	defer release()
	if err := cluster.Work(ctx, in.stdin, in.stdout); err != nil {
		return in.fail(exitFailure, "worker: %v", err)
	}
	return 0
}

func (in *invocation) refuseJob(err error) int {
	code := in.fail(exitFailure, "%v", err)
	fmt.Fprint(in.stderr, "Try -help for more information\nStreaming Command Failed!\n")
	return code
}

func (in *invocation) execute(p plan) int {
	ctx, release := watchSignals()
	defer release()
	display := progress.New(in.stderr, in.style(p.quiet))
	for _, text := range warnings(p.config.Workflow) {
		display.Warn(in.mask(text))
	}
	killable := &killable{Observer: display}
	defer killable.close()

	p.config.CommandLine, p.config.Observer = in.argv, killable
	p.config.Stdin, p.config.Stdout = in.stdin, display.Stdout(in.stdout)
	r := runner.New(p.config)
	display.Watch(r.Progress)
	summary, err := r.Run(ctx)
	if errors.Is(err, runner.ErrReaderGone) {
		display.Stop()
	} else {
		display.Finish(summary)
	}
	if !in.writeReport(p.report, summary) && err == nil {
		return exitFailure
	}
	return exitCode(ctx, err)
}

// warnings lists each warning once, however many steps have it.
func warnings(w job.Workflow) []string {
	all := slices.Clone(w.Warnings)
	for _, step := range w.Steps {
		for _, text := range step.Warnings {
			if !slices.Contains(all, text) {
				all = append(all, text)
			}
		}
	}
	return all
}

func (in *invocation) writeReport(path string, summary status.Summary) (ok bool) {
	if path == "" {
		return true
	}
	err := report.Write(path, summary)
	if err != nil {
		in.fail(exitFailure, "the job %s, but its report is missing: %v", summary.State, err)
	}
	return err == nil
}

func exitCode(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if stop, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return stop.exitCode()
	}
	if errors.Is(err, runner.ErrReaderGone) {
		return signalError(syscall.SIGPIPE).exitCode()
	}
	if _, ok := errors.AsType[*runner.PathError](err); ok {
		return exitBadPath
	}
	return exitFailure
}

func (in *invocation) style(quiet bool) progress.Style {
	switch {
	case quiet:
		return progress.Quiet
	case in.site.AsHadoop:
		return progress.Hadoop
	case isTerminal(in.stderr):
		return progress.Terminal
	default:
		return progress.Plain
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
