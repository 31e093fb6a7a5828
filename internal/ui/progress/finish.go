package progress

import (
	"fmt"
	"slices"
	"strings"

	"gostream/internal/status"
)

// Finish stops the display and tells how the job ended.
func (d *Display) Finish(s status.Summary) {
	d.Stop()
	started := slices.DeleteFunc(slices.Clone(s.Steps), func(step status.Step) bool { return step.Started.IsZero() })
	switch {
	case s.State != status.Succeeded:
		d.screen.print(d.failed(s, started))
	case d.style == Quiet:
		d.screen.print(d.notes(s))
	case len(started) == 0:
	case d.isBrief():
		d.screen.print(d.ownCounters(started) + d.remark(info, d.screen.paint(green, describeTotals(s, started))) + d.notes(s) + d.advice(s))
	default:
		d.showPercentages(1, float64(min(started[len(started)-1].Reduces, 1)))
		d.screen.print(d.succeeded(s, started))
	}
}

func (d *Display) succeeded(s status.Summary, steps []status.Step) string {
	text := d.counters(steps)
	text += d.entry(info, jobLogger, "Job "+steps[len(steps)-1].JobID+" completed successfully")
	if s.OutputIsFile {
		text += d.entry(info, streamLogger, "Output file: "+Inert(s.Output))
	} else if s.Output != "-" {
		text += d.entry(info, streamLogger, "Output directory: "+Inert(s.Output))
	}
	return text + d.remark(info, describeTotals(s, steps)) + d.notes(s) + d.advice(s)
}

func (d *Display) failed(s status.Summary, steps []status.Step) string {
	text := d.notes(s)
	// Without a counter block, mrjob goes searching for a cluster's logs.
	if d.style == Hadoop {
		text = d.counters(steps) + text
	}
	if s.Error != "" && (s.Failure == nil || !strings.Contains(s.Error, s.Failure.Message)) {
		text += d.remark(failure, InertLines(s.Error))
	}
	if s.Failure != nil {
		text += d.explain(*s.Failure)
	}
	if d.isBrief() {
		return text
	}
	return text + d.entry(failure, streamLogger, "Job not successful!") + "Streaming Command Failed!\n"
}

func (d *Display) advice(s status.Summary) (text string) {
	for _, line := range s.Advice {
		text += d.remark(info, "advice: "+Inert(line))
	}
	return text
}

func (d *Display) notes(s status.Summary) string {
	var text strings.Builder
	for _, note := range s.Notes {
		text.WriteString(d.remark(info, Inert(note)))
	}
	return text.String()
}

func describeTotals(s status.Summary, steps []status.Step) string {
	maps, reduces := 0, 0
	for _, step := range steps {
		maps += step.Maps
		reduces += step.Reduces
	}
	in, out, files := Totals(steps)
	written := Count(out, "record")
	if out == 0 && files > 0 {
		written = Count(files, "file")
	}
	return fmt.Sprintf("%s in, %s out; %s and %s in %s", Count(in, "record"), written,
		Count(maps, "map"), Count(reduces, "reduce"), Duration(s.Ended.Sub(s.Started)))
}

// Totals tells how many records steps read from the user's inputs, how many the last wrote, and how many files their tasks left.
func Totals(steps []status.Step) (in, out, files int64) {
	if len(steps) == 0 {
		return 0, 0, 0
	}
	last, written := steps[len(steps)-1], status.ReduceOutputRecords
	if last.Reduces == 0 {
		written = status.MapOutputRecords
	}
	in, files = steps[0].Counters[status.MapInputRecords], int64(steps[0].Files)
	for _, step := range steps[1:] {
		in, files = in+step.InputRecords, files+int64(step.Files)
	}
	return in, last.Counters[written], files
}

// ownCounters writes a line for each counter of the user's programs.
func (d *Display) ownCounters(steps []status.Step) string {
	var text strings.Builder
	for i, step := range steps {
		label := ""
		if len(steps) > 1 {
			label = fmt.Sprintf("step %d: ", i+1)
		}
		for _, name := range slices.DeleteFunc(step.Counters.Names(), status.Counter.IsBuiltIn) {
			fmt.Fprintf(&text, "%s %s=%d\n", d.screen.paint(dim, label+Inert(name.Group)+":"), Inert(name.Name), step.Counters[name])
		}
	}
	return text.String()
}

// counters writes Hadoop's counter block for each step.
func (d *Display) counters(steps []status.Step) string {
	var text strings.Builder
	for i, step := range steps {
		if len(steps) > 1 {
			text.WriteString(d.entry(info, jobLogger, fmt.Sprintf("Step %d of %d: %s", i+1, len(steps), step.JobID)))
		}
		text.WriteString(d.entry(info, jobLogger, fmt.Sprintf("Counters: %d", len(step.Counters))))
		text.WriteString(d.counterLines(step.Counters))
	}
	return text.String()
}

func (d *Display) counterLines(counters status.Counters) string {
	var text strings.Builder
	names := counters.Names()
	for i, name := range names {
		// mrjob takes a negative counter for a heading, and would lose the rest of its group.
		if i == 0 || name.Group != names[i-1].Group || d.style == Hadoop && counters[names[i-1]] < 0 {
			fmt.Fprintf(&text, "\t%s\n", Inert(name.Group))
		}
		fmt.Fprintf(&text, "\t\t%s=%d\n", Inert(name.Name), counters[name])
	}
	if d.style == Hadoop {
		return continuation(text.String())
	}
	return text.String()
}
