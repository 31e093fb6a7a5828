package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gostream/internal/plan"
	"gostream/internal/schedule"
	"gostream/internal/status"
	"gostream/internal/task"
)

// Feed plans -feed: the job up to the program that text names, whose input goes to standard output.
func Feed(ctx context.Context, o plan.Options, text string) (*plan.Plan, error) {
	f, err := parseFeed(text, len(o.Workflow.Steps))
	if err != nil {
		return nil, err
	}
	o.DryRun, o.OnCluster, o.Checkpoint = true, false, ""
	whole, err := plan.New(ctx, o)
	if err != nil {
		return nil, err
	}
	trimmed := *whole
	trimmed.Steps = slices.Clone(whole.Steps[:f.step])
	last := &trimmed.Steps[f.step-1]
	last.Shared.Tap, last.Subset, last.Output = f.Tap, f, plan.NoOutput{}
	unspread := *last.Shared.Job
	unspread.Spread.Reduce, last.Shared.Job = false, &unspread
	last.Maps, last.Reduces = schedule.Policy{Attempts: 1}, schedule.Policy{Attempts: 1}
	return &trimmed, nil
}

// A feed names one program of one task. As a plan.Subset it is the tasks that lead up to that.
type feed struct {
	task.Tap
	step int // from 1
	task int
}

func parseFeed(text string, steps int) (feed, error) {
	step, program, hasStep := strings.Cut(text, "/")
	if !hasStep {
		step, program = "1", text
	}
	role, number, _ := strings.Cut(program, ":")
	number, run := strings.CutSuffix(number, ":run")
	f := feed{Tap: task.Tap{Role: task.Role(role), Run: run}}
	var stepErr, taskErr error
	f.step, stepErr = strconv.Atoi(step)
	f.task, taskErr = strconv.Atoi(number)
	if stepErr != nil || taskErr != nil || f.step < 1 || f.step > steps || f.task < 0 || !slices.Contains(task.Roles, f.Role) {
		return feed{}, fmt.Errorf("-feed: %q names no program of this job; write [STEP/]ROLE:TASK[:run], as in mapper:3 or 2/reducer:0", text)
	}
	return f, nil
}

// format is the inverse of parseFeed.
func (f feed) format(steps int) string {
	text := fmt.Sprintf("%s:%d", f.Role, f.task)
	if f.Run {
		text += ":run"
	}
	if steps > 1 {
		return fmt.Sprintf("%d/%s", f.step, text)
	}
	return text
}

func (f feed) Includes(kind status.Kind, number int) bool {
	return kind == f.Role.Kind() && number == f.task || kind == status.Map && f.Role == task.Reducer
}

func (f feed) Check(t *plan.Tasks) error {
	tasks, more := t.Shared.Job.Reducers, false
	if f.Role.Kind() == status.Map {
		tasks, more = t.Shared.Maps, len(t.Input.Streams) > 0
	}
	branch := 0
	if maps := t.Maps(); f.Role == task.Mapper && maps.Count > 0 {
		branch = maps.Task(0).Branch
	} else if more {
		branch = t.Input.Streams[0].Branch
	}
	if _, ok := t.Shared.For(branch).Commands[f.Role]; !ok {
		return fmt.Errorf("-feed: no program is the %s", f.Role)
	} else if f.task >= tasks && !more {
		return fmt.Errorf("-feed: there are only %d %s tasks, numbered from 0", tasks, f.Role.Kind())
	}
	return nil
}
