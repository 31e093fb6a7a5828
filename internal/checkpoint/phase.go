package checkpoint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gostream/internal/stage"
	"gostream/internal/stage/named"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
)

type phaseID struct {
	step, branch int
	kind         status.Kind
}

// A phase is the maps of one branch, or the reduces of one step.
type phase struct {
	cache *Cache
	view  *stage.View
	sum   digest // of the settings and commands that its tasks share
	// named has the state of each file that the programs are known to depend on, by its absolute path or the one that tasks use.
	named   map[string]digest
	total   digest       // of named
	outside []store.Info // the files that are compared by content though they may change, as they were then
	written []string     // the absolute paths that the programs write to
	// problem says why no task of this phase can be kept or reused, if that is so.
	problem error

	began     time.Time
	states    memo[string, fileState]
	variables memo[string, bool]
	stretches func() *stretchList
}

// Begin takes the state of all that a phase's programs name. It must be called before any of its attempts is run.
func (c *Cache) Begin(ctx context.Context, step *task.Step, kind status.Kind, view *stage.View) {
	p := &phase{cache: c, view: view, named: map[string]digest{}, began: time.Now()}
	programs := step.Programs(kind)
	p.sum = fingerprint(resultsVersion, settings(*step, kind))
	if c.Software != "" {
		p.sum = fingerprint(p.sum, c.Software)
	}
	p.stretches = sync.OnceValue(p.loadStretches)
	if len(programs.Commands) > 0 { // a class sees no files
		p.addShipped(ctx)
		p.addNamed(ctx)
		p.addInstalled(ctx, programs.Environ)
	}
	if view.Names.UsesFiles() {
		// Whatever changes a file from now on gives it a later time than began.
		time.Sleep(time.Until(p.began.Add(fineStep)))
	}
	p.total = fingerprint(p.named)
	c.phases.Store(phaseID{step.Number, step.Branch, kind}, p)
}

// add makes all the phase's tasks depend on a path.
func (p *phase) add(ctx context.Context, path string) {
	s := p.state(ctx, path)
	if s.err != nil && p.problem == nil {
		p.problem = s.err
	}
	if !s.missing {
		p.named[path] = s.sum
	}
	if s.file != nil {
		p.outside = append(p.outside, *s.file)
	}
}

// addShipped adds all that options ship, less what only other phases run: that is why fixing a reducer keeps the maps.
func (p *phase) addShipped(ctx context.Context) {
	c := p.cache
	var others []string
	for path := range c.Code {
		if p.view.Names.Paths[path] != 0 {
			continue
		}
		others = append(others, path)
		// As in -file job/r.py -reducer 'python3 job/r.py', which also ships r.py.
		for name, source := range c.Sources {
			if p.view.Names.Paths[name] == 0 && source.IsLocal() && (source.Name == path || source.Name == filepath.Join(c.LaunchDir, path)) {
				others = append(others, name)
			}
		}
	}
	var add func(path string)
	add = func(path string) {
		if slices.Contains(others, path) {
			return
		} else if !slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, path+"/") }) {
			p.add(ctx, path)
			return
		}
		entries, _ := os.ReadDir(filepath.Join(p.view.Layout.Shipped, path)) // it is the snapshot's, and holds a script
		for _, entry := range entries {
			add(filepath.Join(path, entry.Name()))
		}
	}
	for name := range c.Sources {
		add(name)
	}
}

// listedPrefix keeps a name from a list apart from the file's own state. No path holds it.
const listedPrefix = "\x00"

// addNamed adds what the commands and scripts name.
func (p *phase) addNamed(ctx context.Context) {
	names := p.view.Names
	for path, use := range p.view.Named {
		if use&named.Read != 0 && !p.view.IsJobsFolder(path) { // that counts only for a task that enters it
			p.add(ctx, path)
		}
	}
	for path := range names.Code {
		p.add(ctx, path)
	}
	for path, use := range names.Paths {
		if !filepath.IsAbs(path) || !names.UsesFiles() || p.cache.isCommonFolder(path) {
			continue
		} else if use&named.Read != 0 {
			p.add(ctx, path)
		} else if use&named.Write != 0 {
			p.written = append(p.written, path)
		}
	}
	for pattern, use := range names.Patterns {
		if filepath.IsAbs(pattern) && names.UsesFiles() && use&named.Read != 0 && !p.cache.isCommonFolder(strings.TrimSuffix(pattern, "/*")) {
			matches, _ := filepath.Glob(pattern) // a malformed one matches nothing
			for _, path := range matches {
				p.add(ctx, path)
			}
		}
	}
	// What a list names counts by its presence. The content counts for the tasks that read it.
	for path := range names.Listed {
		name := path
		if !filepath.IsAbs(path) {
			name, _ = p.view.Locate(path)
		}
		if _, err := os.Stat(name); err == nil && names.Paths[path] == 0 && !p.view.IsJobs(path) {
			p.named[listedPrefix+path] = digest{}
		}
	}
	if names.Lists {
		p.named["."] = fingerprint(p.view.Listing())
	}
}

// isCommonFolder tells a folder that scripts mention without meaning all that it holds.
func (c *Cache) isCommonFolder(path string) bool {
	common := []string{"/tmp", "/var", "/var/tmp", "/usr", "/usr/bin", "/usr/local", "/usr/local/bin", "/bin", "/etc", "/home", "/dev", "/proc", os.TempDir(), os.Getenv("HOME")}
	return slices.Contains(common, path) || store.Local(path).Contains(store.Local(c.LaunchDir))
}

// namesVariable reports whether the phase's programs may look at a variable.
func (p *phase) namesVariable(name string) bool {
	names, _ := p.variables.get(name, func() (bool, error) {
		return p.view.Names.MayRead(name), nil
	})
	return names
}

// dependencies are the states of the files on which one task's result rests.
//
// They are no part of its key, since only running a task shows which it reads, and which it merely writes.
type dependencies struct {
	// Named is the digest of the phase's named files, of which those in Overwritten count only by their presence.
	Named       digest
	Overwritten []string
	Others      map[string]digest // files that the phase does not name, by path
}

// namedSum digests the named files. overwritten is sorted.
func (p *phase) namedSum(overwritten []string) digest {
	if len(overwritten) == 0 {
		return p.total
	}
	states := make(map[string]digest, len(p.named))
	for path, sum := range p.named {
		if _, found := slices.BinarySearch(overwritten, path); found {
			sum = digest{}
		}
		states[path] = sum
	}
	return fingerprint(states)
}

// holds reports whether the files are as they were for an entry's task.
func (p *phase) holds(ctx context.Context, d dependencies) bool {
	for path, sum := range d.Others {
		if s := p.state(ctx, path); s.err != nil || s.sum != sum {
			return false
		}
	}
	return p.problem == nil && d.Named == p.namedSum(d.Overwritten)
}

// dependenciesOf fails if it cannot be sure of what a finished task has seen.
func (p *phase) dependenciesOf(ctx context.Context, result task.Result) (d dependencies, err error) {
	if p.problem != nil {
		return d, p.problem
	} else if name, changed := firstChanged(ctx, p.cache.Stores, p.outside); changed {
		return d, errChanging(name)
	}
	read := map[string]bool{}
	d.Others = map[string]digest{}
	for _, left := range result.Left {
		for _, path := range left.Read {
			read[path] = true
			if _, known := p.named[path]; known || p.view.Shape(path) != "" || p.isInShippedFolder(path) || left.ReadIsGuess && !p.suspects(path) {
				continue
			}
			s := p.state(ctx, path)
			if s.err != nil {
				return d, s.err
			} else if s.changed.After(p.began) {
				return d, errChanging(path)
			}
			d.Others[path] = s.sum
		}
	}
	for _, left := range result.Left {
		for _, change := range left.Files {
			_, known := p.named[change.Path]
			if known && !read[change.Path] && (change.Kind == stage.Written || change.Kind == stage.Appended) {
				d.Overwritten = append(d.Overwritten, change.Path)
			}
		}
	}
	// A reused task cannot write there again, so it is reused only while the file is as the task left it.
	for _, path := range p.written {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			d.Others[path] = p.liveState(ctx, path, true).sum
		}
	}
	slices.Sort(d.Overwritten)
	d.Named = p.namedSum(d.Overwritten)
	return d, nil
}

// suspects reports whether the programs may have read a file, where access times cannot tell.
func (p *phase) suspects(path string) bool {
	use := p.view.Named[path]
	return use&named.Read != 0 || use == 0 && p.view.Names.OpenEnded() && filepath.IsLocal(path) && !p.view.IsJobs(path)
}

// isInShippedFolder reports whether addShipped has covered a path with its folder, or by the folder's contents.
func (p *phase) isInShippedFolder(path string) bool {
	top, _, below := strings.Cut(path, "/")
	_, shipped := p.cache.Sources[top]
	_, covered := p.named[top]
	info, err := os.Stat(filepath.Join(p.view.Layout.Shipped, path))
	return shipped && (below && covered || err == nil && info.IsDir())
}

func errChanging(name string) error { return fmt.Errorf("%s is still changing", name) }
