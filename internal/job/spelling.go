package job

import (
	"maps"
	"slices"
	"strings"

	"gostream/internal/hadoop/config"
	"gostream/internal/suggest"
)

// checkSpelling warns of each given property that is nearly, but not quite, one that is read.
func (s *settings) checkSpelling() {
	if len(s.given) == 0 {
		return
	}
	read := readProperties()
	var candidates []string
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if slices.Contains(read, name) || !isInHadoopsFamily(name) || isOrdinary(name) || isUnsupported(name) {
			continue
		}
		if candidates == nil {
			for _, current := range read {
				candidates = append(append(candidates, current), config.OldNames(current)...)
			}
		}
		if near, ok := suggest.Nearest(name, candidates); ok {
			s.warn("the property %s does nothing; did you mean %s?", name, config.CurrentName(near))
		}
	}
}

// isInHadoopsFamily tells Hadoop's names from users' own by their first word.
func isInHadoopsFamily(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	long := []string{"mapreduce", "mapred", "stream", "reduce", "aggregate", "textinputformat", "fixedlengthinputformat"}
	_, isNear := suggest.Nearest(first, long)
	return isNear || slices.Contains(append(long, "map", "num", "key", "io", "fs"), first)
}

// isOrdinary reports whether a property that is not read is Hadoop's all the same.
// Only those that lie near a property that is read need be listed.
func isOrdinary(name string) bool {
	return len(config.OldNames(name)) > 0 || hasAnyPrefix(name, adminEnv+".", childEnv+".", mapEnv+".", reduceEnv+".") || slices.Contains([]string{
		"mapred.job.id", "mapreduce.am.max-attempts",
		"mapreduce.job.dir", "mapreduce.job.id", "mapreduce.job.jar", "mapreduce.job.tags",
		"mapreduce.output.fileoutputformat.outputdir",
	}, name)
}
