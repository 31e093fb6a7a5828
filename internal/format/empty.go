package format

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gostream/internal/codec"
	"gostream/internal/store"
)

// WhyEmpty says why these inputs gave no record. It lists them again, so it is
// for the end of a job that read none.
func (in Input) WhyEmpty(ctx context.Context, stores *store.Stores, patterns []string) string {
	const shown = 3
	var reasons []string
	for _, pattern := range patterns[:min(shown, len(patterns))] {
		reasons = append(reasons, in.whyEmpty(ctx, stores, pattern))
	}
	if more := len(patterns) - shown; more > 0 {
		reasons = append(reasons, fmt.Sprintf("%d more inputs gave none either", more))
	}
	return strings.Join(reasons, "; ")
}

func (in Input) whyEmpty(ctx context.Context, stores *store.Stores, pattern string) string {
	if pattern == "-" {
		return "standard input held none"
	}
	l := lister{Input: in, ctx: ctx, stores: stores}
	if err := l.addPattern(pattern); err != nil {
		return pattern + " held none"
	}
	switch {
	case len(l.files) == 0 && l.skippedDirs > 0:
		return pattern + " holds only folders, which the job was told to ignore"
	case len(l.files) == 0 && l.hidden != "":
		return fmt.Sprintf("%s holds only hidden names, such as %s, and those that start with _ or . are skipped", pattern, l.hidden)
	case len(l.files) == 0:
		return pattern + " is an empty folder"
	case slices.ContainsFunc(l.files, hasArchiveName):
		return pattern + " has only empty or hidden files in it; in an archive too, names that start with _ or . are skipped"
	case slices.ContainsFunc(l.files, func(file store.Info) bool { return file.Size > 0 || IsStream(file) }):
		return pattern + " holds none in the job's input format"
	case len(l.files) == 1:
		return displayName(l.files[0].Path) + " is an empty file"
	}
	return fmt.Sprintf("all %d files of %s are empty", len(l.files), pattern)
}

func hasArchiveName(file store.Info) bool {
	_, name := codec.Unpacked(strings.ToLower(file.Path.Base()))
	return strings.HasSuffix(name, ".tar") || strings.HasSuffix(name, ".zip")
}
