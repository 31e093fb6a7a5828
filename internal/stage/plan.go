package stage

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// launchAlias lies in a pool's root and leads to the launch directory.
	launchAlias = "l"
	// Past crowded entries, a folder's links are worth avoiding. Those that must
	// be made go by launchAlias, since a short target needs no disk block.
	crowded = 1000
	// ownPrefix starts the names of all temporary files and folders of any job. Tasks do not see them.
	ownPrefix = ".gostream-"
	// stagingSuffix ends the name of the hidden folder in which any job's output grows.
	stagingSuffix = ".gostream"
)

// A plan lists what one folder of a task's must hold. A pool's directories share it, unless links are made on demand.
type plan struct {
	path     string // as in a manifest
	mode     fs.FileMode
	files    map[string]entry // copies and shared files, by name, with an absolute Source
	links    map[string]plannedLink
	folders  map[string]*plan
	shared   map[string]fs.FileInfo // the sources of the shared files, as they must stay
	unlinked *unlinkedNames         // of a crowded folder; nil if no link is made on demand
}

// A plannedLink is a symbolic link in a task's folder.
type plannedLink struct {
	target string
	// origin is the path in the launch directory for which the link stands, if any.
	origin string
}

func newPlan(path string, mode fs.FileMode) *plan {
	return &plan{path: path, mode: mode, files: map[string]entry{}, links: map[string]plannedLink{}, folders: map[string]*plan{}, shared: map[string]fs.FileInfo{}}
}

// plan returns the highest folder.
func (l Layout) plan(m *manifest) (*plan, error) {
	top := canonical(m.Work, strings.Repeat("../", strings.Count(m.Work, "/")+1))
	plans := map[string]*plan{}
	for path, e := range m.Entries {
		if e.Kind == folderEntry {
			plans[path] = newPlan(path, e.Mode|0o700)
			if err := l.planLinks(m, plans[path], e); err != nil {
				return nil, err
			}
		}
	}
	for path, e := range m.Entries {
		parent, name := plans[canonical(m.Work, path+"/..")], filepath.Base(filepath.Join("/", m.Work, path))
		if path == top || parent == nil {
			continue
		}
		if delete(parent.links, name); parent.unlinked != nil {
			delete(parent.unlinked.names, name)
		}
		switch source := filepath.Join(l.Shipped, e.Source); {
		case e.Kind == folderEntry:
			parent.folders[name] = plans[path]
		case e.Kind == sharedEntry && !isRegular(source):
			parent.links[name] = plannedLink{target: source}
		case e.Kind == copyEntry, e.Kind == sharedEntry:
			e.Source = source
			parent.files[name] = e
			if e.Kind == sharedEntry {
				info, err := os.Stat(source)
				if parent.shared[name] = info; err != nil {
					return nil, err
				}
			}
		case e.Kind == symlinkEntry:
			parent.links[name] = plannedLink{target: e.Source}
		case e.Kind == linkEntry && l.LaunchDir != "":
			parent.links[name] = plannedLink{filepath.Join(l.LaunchDir, e.Source), e.Source}
		}
	}
	return plans[top], nil
}

// planLinks gives p links to the entries of its namesake in the launch directory, as far as e allows.
func (l Layout) planLinks(m *manifest, p *plan, e entry) error {
	most := e.MostLinks
	if e.OnDemand {
		most = allLinks
	}
	if most == 0 || l.LaunchDir == "" || m.InLaunchDir {
		return nil
	}
	dir := filepath.Join(l.LaunchDir, p.path)
	entries, err := listUpTo(dir, most+1)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || len(entries) > most {
		return nil
	}
	if p.path == "." && len(entries) > crowded {
		dir = strings.Repeat("../", strings.Count(m.Work, "/")+2) + launchAlias
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return IsUnseen(e.Name()) })
	if len(entries) > e.MostLinks {
		entries, p.unlinked = splitCrowded(dir, entries)
	}
	for _, entry := range entries {
		p.links[entry.Name()] = p.linkTo(dir, entry.Name())
	}
	return err
}

// linkTo returns the link for an entry of p's namesake, to which dir leads.
func (p *plan) linkTo(dir, name string) plannedLink {
	return plannedLink{filepath.Join(dir, name), filepath.Join(p.path, name)}
}

// removals maps the name of each planned entry to the change that its absence is.
func (p *plan) removals() map[string]ChangeKind {
	kinds := make(map[string]ChangeKind, len(p.files)+len(p.links)+len(p.folders))
	for name := range p.files {
		kinds[name] = Removed
	}
	for name := range p.folders {
		kinds[name] = Removed
	}
	for name, l := range p.links {
		if kinds[name] = Removed; l.origin != "" {
			kinds[name] = Unlinked
		}
	}
	return kinds
}

// origins maps the targets of all links in and below p to their origins.
func (p *plan) origins() map[string]string {
	origins := map[string]string{}
	p.walk(func(p *plan) {
		for _, l := range p.links {
			origins[l.target] = l.origin
		}
	})
	return origins
}

// clone returns a tree of plans to which links may be added.
func (p *plan) clone() *plan {
	c := *p
	c.links, c.folders = maps.Clone(p.links), map[string]*plan{}
	for name, sub := range p.folders {
		c.folders[name] = sub.clone()
	}
	return &c
}

// IsUnseen reports whether tasks never see, and never deliver, an entry of this name.
func IsUnseen(name string) bool {
	return name == pythonCache || strings.HasPrefix(name, ownPrefix) || strings.HasPrefix(name, ".") && strings.HasSuffix(name, stagingSuffix)
}

// walk visits p and the folders below it.
func (p *plan) walk(visit func(*plan)) {
	visit(p)
	for _, sub := range p.folders {
		sub.walk(visit)
	}
}
