package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"gostream/internal/command"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

// A phase is the maps or the reduces of one step. Phases are numbered in the order in which they run.
//
// Each has a folder of its own, without the programs of later phases. Fixing
// one of those then changes nothing that earlier tasks could have seen.
type phase struct {
	step    *task.Step   // as its tasks get it
	sum     digest       // of all that they share
	outside []store.Info // the files beyond their folder that sum covers
	named   []string     // the paths in its variables and properties
	settled bool         // any change to those will show
	later   []string     // the programs that their folder lacks
}

// explain adds a hint to the failure of a task that looked for a later phase's program.
func (p *phase) explain(err error) error {
	failure, ok := errors.AsType[*task.Failure](err)
	if !ok {
		return err
	}
	for _, name := range p.later {
		base := filepath.Base(name)
		if tail := string(failure.StderrTail); strings.Contains(tail, base) || strings.Contains(tail, "module named '"+strings.TrimSuffix(base, ".py")+"'") {
			failure.Hints = append(failure.Hints, fmt.Sprintf(
				"with -checkpoint this task does not get %s, the program of a later one: move what they share to a file of its own, and ship that", name))
			break
		}
	}
	return err
}

func kindOf(number int) status.Kind { return []status.Kind{status.Map, status.Reduce}[number%2] }

func (c *Cache) snapshot() string { return c.Steps[0].Layout.Shipped }

func (c *Cache) commands(number int) map[task.Role]command.Command {
	commands := maps.Clone(c.Steps[number/2].Commands)
	for role, command := range commands {
		command.Notes = nil // they may name this run's folders
		if commands[role] = command; role.Kind() != kindOf(number) {
			delete(commands, role)
		}
	}
	return commands
}

func (c *Cache) phaseOf(ctx context.Context, spec task.Spec) (*phase, error) {
	number := 2 * (spec.Step.Number - 1)
	if spec.Attempt.Kind == status.Reduce {
		number++
	}
	// The phase outlives the attempt that happens to come first.
	return c.phases.get(number, func() (*phase, error) { return c.newPhase(context.WithoutCancel(ctx), number, spec) })
}

func (c *Cache) newPhase(ctx context.Context, number int, spec task.Spec) (*phase, error) {
	step := *spec.Step
	step.Details = true // a later run may want a report
	step.Commands = c.commands(number)
	p := &phase{step: &step, settled: true, later: c.laterPrograms(number)}
	var folder, outside []digest
	var err error
	if len(step.Commands) > 0 { // a class sees no files
		p.named = namedPaths(step.Job)
		if step.Layout.Shipped, folder, err = c.makeFolder(number); err != nil {
			return nil, fmt.Errorf("prepare the tasks' files: %w", err)
		}
	}
	for _, name := range outsideFiles(step, variable(spec.Environment(nil), "PYTHONPATH")) {
		info, err := c.Stores.Stat(ctx, store.Local(name))
		if err != nil { // it must then stay missing
			p.outside = append(p.outside, store.Info{Path: store.Local(name)})
			continue
		}
		p.outside, p.settled = append(p.outside, info), p.settled && settle(ctx, c.Stores, info)
		sum, err := sumFile(name)
		if err != nil { // such as a program that may be run but not read
			sum = fingerprint(info.Version)
		}
		outside = append(outside, fingerprint(name, sum))
	}
	p.sum = fingerprint(c.build, settings(step, kindOf(number)), folder, outside)
	return p, nil
}

// variable returns a value from an environment in which later beats earlier.
func variable(environment []string, name string) (value string) {
	for _, pair := range environment {
		if rest, ok := strings.CutPrefix(pair, name+"="); ok {
			value = rest
		}
	}
	return value
}
