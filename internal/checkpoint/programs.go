package checkpoint

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"gostream/internal/command"
	"gostream/internal/stage"
)

// findPrograms lists the files of the snapshot that each phase runs.
func (c *Cache) findPrograms() [][]string {
	programs := make([][]string, 2*len(c.Steps))
	for number := range programs {
		step := c.Steps[number/2]
		// With the snapshot for a launch directory, a command's Scripts are the files that it takes from there.
		search := command.Search{
			Shipped: c.snapshot() + "-unused", LaunchDir: c.snapshot(),
			Path: variable(slices.Concat(step.Environ, step.Job.CmdEnv), "PATH"),
		}
		for _, resolved := range c.commands(number) {
			used := slices.Clone(resolved.Files())
			for _, s := range resolved.Stages {
				again, err := command.Resolve(shellescape.QuoteCommand(append([]string{s.Path}, s.Args[1:]...)), search)
				if err != nil {
					return nil
				}
				for _, name := range again.Scripts {
					programs[number], used = append(programs[number], name), append(used, filepath.Join(c.LaunchDir, name))
				}
			}
			// As in -file job/r.py -reducer 'python3 job/r.py', which also ships r.py.
			for name, source := range c.Sources {
				if source.IsLocal() && slices.Contains(used, source.Name) {
					programs[number] = append(programs[number], name)
				}
			}
		}
	}
	return programs
}

func (c *Cache) laterPrograms(number int) []string {
	if c.programs == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(c.programs[number+1:]...), func(name string) bool { return slices.Contains(c.programs[number], name) })
}

// makeFolder returns the snapshot for one phase, and the digests of what it holds.
func (c *Cache) makeFolder(number int) (dir string, sums []digest, err error) {
	dir = c.snapshot()
	if c.programs != nil {
		dir = fmt.Sprint(dir, "-", number)
		if sums, err = c.fillFolder(number, dir); err != nil {
			return "", nil, err
		}
	}
	sum, err := sumTree(dir)
	return dir, append(sums, sum), err
}

// fillFolder returns the digests of the shipped folders that it only links to.
func (c *Cache) fillFolder(number int, dir string) (linked []digest, err error) {
	later := c.laterPrograms(number)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		err := filepath.WalkDir(filepath.Join(c.snapshot(), name), func(from string, entry fs.DirEntry, err error) error {
			name := from[len(c.snapshot())+1:]
			to := filepath.Join(dir, name)
			switch {
			case err != nil || slices.Contains(later, name):
				return err
			case entry.Type().IsRegular():
				return share(from, to)
			case !entry.IsDir():
				target, err := os.Readlink(from)
				if err != nil {
					return err
				}
				return os.Symlink(target, to)
			case name != entry.Name() || slices.ContainsFunc(later, func(l string) bool { return strings.HasPrefix(l, name+"/") }):
				return os.Mkdir(to, 0o777)
			}
			// It may be a whole Python environment, so it is read once for all phases.
			sum, err := c.sums.get(from, func() (digest, error) { return sumTree(from) })
			if linked = append(linked, sum); err == nil {
				err = os.Symlink(filepath.Join("..", filepath.Base(c.snapshot()), name), to)
			}
			return cmp.Or(err, fs.SkipDir)
		})
		if err != nil {
			return nil, err
		}
	}
	scripts := slices.Clone(c.programs[number])
	for _, command := range c.commands(number) {
		scripts = append(scripts, command.Scripts...)
	}
	return linked, stage.AddScripts(c.snapshot(), slices.DeleteFunc(scripts, func(name string) bool { return slices.Contains(later, name) }), dir)
}

func sumTree(dir string) (digest, error) {
	sum, err := stage.Digest(dir)
	return fingerprint(sum), err
}
