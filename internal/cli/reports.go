package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/format"
	"gostream/internal/job"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/ui/report"
)

// checkReport fails if a report cannot be written, or would take the place of one of the job's files.
func checkReport(path string, uses []use, w job.Workflow) error {
	return cmp.Or(checkNotInput(path, uses, w), checkNotOutput(path, w), report.Check(path))
}

// checkNotOutput refuses a report that would replace the job's -outfile, which need not exist yet.
func checkNotOutput(report string, w job.Workflow) error {
	if len(w.Steps) == 0 {
		return nil
	}
	stores := store.New(w.Stores)
	defer stores.Close()
	output, err := stores.Parse(w.Steps[len(w.Steps)-1].Output)
	if err == nil && output.IsLocal() && isSamePlace(output.Name, report) {
		return fmt.Errorf("-report %s would replace the job's output; choose another name", report)
	}
	return nil
}

// isSamePlace reports whether two names are one file, or would be once that is made.
func isSamePlace(a, b string) bool {
	same := func(a, b string) bool {
		x, errX := os.Stat(a)
		y, errY := os.Stat(b)
		return errX == nil && errY == nil && os.SameFile(x, y)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// checkNotInput refuses a report that would replace a file which the job reads.
// It goes by the options too, since even a job that cannot be built gets its report.
func checkNotInput(report string, uses []use, w job.Workflow) error {
	existing, err := os.Stat(report)
	if err != nil {
		return nil
	}
	patterns := w.Inputs()
	for _, u := range uses {
		if slices.Contains([]string{"input", "file", "files", "cacheFile"}, u.name) {
			for piece := range strings.SplitSeq(u.given, ",") {
				path, _, _ := strings.Cut(piece, "#")
				patterns = append(patterns, path)
			}
		}
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	stores := store.New(store.Config{WorkDir: dir, DeepGlobs: true})
	defer stores.Close()
	for _, pattern := range patterns {
		if path, err := stores.Parse(pattern); err != nil || !path.IsLocal() {
			continue
		}
		files, _ := format.Input{Recursive: true}.List(context.Background(), stores, []string{pattern}) // the job will tell
		for _, file := range files {
			if info, err := os.Stat(file.Path.Name); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("-report %s would replace a file that the job reads; choose another name", report)
			}
		}
	}
	return nil
}

func (in *invocation) writeReports(paths []string, summary status.Summary) (ok bool) {
	ok = true
	for _, path := range paths {
		if err := report.Write(path, summary); err != nil {
			in.fail(exitFailure, "the job %s, but its report is missing: %v", summary.State, err)
			ok = false
		}
	}
	return ok
}
