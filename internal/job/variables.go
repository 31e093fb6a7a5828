package job

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gostream/internal/status"
)

// variableReference matches $NAME, which YARN replaces, and ${NAME}, which the shell that starts a task does.
var variableReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)
})

// parseVariables reads a list such as A=1,B=2 as YARN does: a value ends at the
// next comma, and those of one name are joined by colons. It also returns the pieces that set nothing.
func parseVariables(list string) (values map[string]string, stray []string) {
	values = map[string]string{}
	for piece := range strings.SplitSeq(list, ",") {
		name, value, ok := strings.Cut(piece, "=")
		name = strings.TrimSpace(name)
		switch earlier, repeated := values[name]; {
		case name == "" && !ok:
		case name == "" || !ok || variableName(name) != name:
			stray = append(stray, piece)
		case repeated:
			values[name] = earlier + ":" + value
		default:
			values[name] = value
		}
	}
	return values, stray
}

// checkVariables warns of a value that is cut short at a comma. It quotes none, since it may be a secret.
func (s *settings) checkVariables() {
	for _, name := range []string{childEnv, mapEnv, reduceEnv} {
		if _, stray := parseVariables(s.conf.Get(name)); len(stray) > 0 && s.isGiven(name) {
			s.warn("%s holds a piece that is not NAME=VALUE, and sets nothing; give a value with commas as -D %s.NAME=VALUE", s.spelling(name), name)
		}
	}
}

// property returns the value of a property that the job or its site has set.
func (j *Step) property(name string) string {
	for _, pair := range j.Properties {
		if value, ok := strings.CutPrefix(pair, name); ok && strings.HasPrefix(value, "=") {
			return value[1:]
		}
	}
	return ""
}

// variables returns the NAME=value pairs of a list and, beating those, of the properties PREFIX.NAME.
func (j *Step) variables(list string, prefixes ...string) []string {
	values, _ := parseVariables(list)
	for _, prefix := range prefixes {
		prefix += "."
		for _, properties := range [][]string{j.Properties, j.Withheld} {
			for _, pair := range properties {
				if pair, ok := strings.CutPrefix(pair, prefix); ok && pair[0] != '=' {
					name, value, _ := strings.Cut(pair, "=")
					values[name] = value
				}
			}
		}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return pairs
}

// taskVariables returns what the properties ask for in a map's or a reduce's
// environment, in order and not yet expanded. A list for one kind of task replaces the list for both.
func (j *Step) taskVariables(isMap bool) []string {
	own := reduceEnv
	if isMap {
		own = mapEnv
	}
	return append(j.variables(j.property(adminEnv), adminEnv), j.variables(cmp.Or(j.property(own), j.property(childEnv)), childEnv, own)...)
}

// value returns a variable as it is set so far, or "".
func (e *environment) value(name string) string {
	i, ok := e.index[name]
	if !ok {
		return ""
	}
	_, value, _ := strings.Cut(e.pairs[i], "=")
	return value
}

// addTaskVariables adds taskVariables, in which $NAME is a variable that is set so far, or empty.
func (e *environment) addTaskVariables(isMap bool) {
	for _, pair := range e.job.taskVariables(isMap) {
		name, value, _ := strings.Cut(pair, "=")
		if strings.Contains(value, "$") {
			value = variableReference().ReplaceAllStringFunc(value, func(reference string) string {
				return e.value(strings.Trim(reference, "${}"))
			})
		}
		e.add(name + "=" + value)
	}
}

// addCacheVariables says where the distributed cache's entries came from, and where they are in the task's folder.
func (e *environment) addCacheVariables(workDir string) {
	for _, kind := range []struct{ property, old, local, oldLocal string }{
		{cacheFiles, "mapred_cache_files", "mapreduce_job_cache_local_files", "mapred_cache_localFiles"},
		{cacheArchive, "mapred_cache_archives", "mapreduce_job_cache_local_archives", "mapred_cache_localArchives"},
	} {
		urls := e.job.property(kind.property)
		if urls == "" {
			continue
		}
		var paths []string
		for url := range strings.SplitSeq(urls, ",") {
			paths = append(paths, filepath.Join(workDir, url[strings.LastIndexByte(url, '#')+1:]))
		}
		e.addProperty(urls, kind.old)
		e.addProperty(strings.Join(paths, ","), kind.local, kind.oldLocal)
	}
}

// SearchPath returns the PATH on which one kind of task finds its programs. In it, $PWD is ".".
func (j *Step) SearchPath(inherited []string, kind status.Kind) string {
	env := j.newEnvironment(inherited)
	env.add("PWD=.")
	env.addTaskVariables(kind == status.Map)
	env.add(j.CmdEnv...)
	return env.value("PATH")
}

// SetsVariable reports whether the user asks for a variable in one kind of task, with -cmdenv or a property such as mapreduce.map.env.
func (j *Step) SetsVariable(name string, kind status.Kind) bool {
	return slices.ContainsFunc(append(j.taskVariables(kind == status.Map), j.CmdEnv...), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}
