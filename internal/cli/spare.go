package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"gostream/internal/format"
	"gostream/internal/job"
	"gostream/internal/store"
)

// spareInputs refuses a report that would replace a file which the job reads.
// It goes by the options too, since even a job that cannot be built gets its report.
func spareInputs(report string, uses []use, w job.Workflow) error {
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
