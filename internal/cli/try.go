package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"gostream/internal/diagnose"
	"gostream/internal/secret"
	"gostream/internal/status"
	"gostream/internal/ui/progress"
	"gostream/internal/ui/redact"
	"gostream/runner"
)

// withOutput gives a job that is only tried the -output that it lacks, so that it is tried as it will run.
func (t table) withOutput(args []string, uses []use) ([]string, []use) {
	if has(uses, "output") || has(uses, "outfile") {
		return args, uses
	}
	name := "out"
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			break
		}
		name = fmt.Sprint("out", n)
	}
	output, _ := t.find("output")
	return append(slices.Clip(args), "-output", name), append(uses, use{output, name})
}

// try runs the job on a sample, and tells what that shows.
func (in *invocation) try(ctx context.Context, s settings, display *progress.Display, redactor redact.Redactor) int {
	started := time.Now()
	found, failure, err := diagnose.Try{
		Options: s.options, Diagnoser: diagnose.Diagnoser{CommandLine: in.argv, Masker: redactor, Bisect: s.bisect},
		Feed: s.feed, Stdin: in.stdin, Stdout: in.stdout,
	}.Run(ctx)
	if err == nil && found != nil {
		redactor.Trial(found)
		head := string(found.Head)
		if isTerminal(in.stdout) && head != "" {
			head = progress.InertLines(head) + "\n"
		}
		fmt.Fprint(in.stdout, head)
		words := allOptions().commandAfterTry(s.try, found)
		command := shellescape.QuoteCommand(redactor().Words(slices.Concat(s.program, words)))
		if strings.Contains(command, secret.Hidden) {
			display.Warn("in the command below, put your secrets back in place of " + secret.Hidden)
		}
		display.Trial(*found, command)
	} else if err != nil {
		summary, _ := runner.Conclude(ctx, status.Summary{Started: started, Failure: failure}, err)
		redactor.Summary(&summary, false)
		display.Finish(summary)
	}
	return exitCode(ctx, err)
}

// commandAfterTry returns the options for the full run. It spreads the sides that gave the same
// result, and those that the user has vouched for unless they gave a different one.
func (t table) commandAfterTry(args []string, found *status.Trial) (words []string) {
	var given string
	for len(args) > 0 {
		uses, rest, _ := t.take(args) // they have been scanned
		if name := uses[0].name; name == "spread" {
			given = cmp.Or(given, uses[0].given)
		} else if name != "try" {
			words = append(words, args[:len(args)-len(rest)]...)
		}
		args = rest
	}
	inherited := os.Getenv("GOSTREAM_SPREAD")
	given = cmp.Or(given, inherited)
	spreads := func(v status.Verdict, side string) bool {
		return v.Answer == status.Same || (given == side || given == "all") && v.Answer != status.Different
	}
	switch maps, reduces := spreads(found.Map, "map"), found.CanSpreadReduce && spreads(found.Reduce, "reduce"); {
	case maps && reduces:
		return append(words, "-spread", "all")
	case maps:
		return append(words, "-spread", "map")
	case reduces:
		return append(words, "-spread", "reduce")
	case inherited != "":
		return append(words, "-spread", "none")
	}
	return words
}
