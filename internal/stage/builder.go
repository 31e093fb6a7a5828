package stage

import (
	"context"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/stage/named"
)

// What is copied. A copy is made once for the snapshot and once for each task
// that runs at the same time, and again only after a task has changed it.
const (
	// largestPlainCopy applies where the programs show no sign of writing. They share the snapshot's copy of a larger file.
	largestPlainCopy = 1 << 20
	largestNamedCopy = 32 << 20
	allNamedCopies   = 128 << 20
	// largestWrittenCopy applies to a file that a script plainly rewrites, such as a model.
	largestWrittenCopy = 1 << 30
	// largestFolder is the most entries of a named or shipped folder that is laid out for each task. A larger one is one link.
	largestFolder = 5000
	// largestWalkedFolder takes its place for programs that would not enter the link.
	largestWalkedFolder = 100_000

	// Programs that write under computed names also get copies of the newest files that they do not name.
	// These bounds keep that to milliseconds.
	unnamedCopies      = 200
	unnamedCopiesBytes = 8 << 20
	unnamedWatches     = 500
	unnamedFolders     = 50
	// crowdedCopies takes the place of both counts among more than largestFolder files, whose listing has used up the time.
	crowdedCopies = 20
	// parentLinks is the most links in the parent folder for programs that name nothing there, but may compute such a name.
	parentLinks = 100
	allLinks    = math.MaxInt32 - 1
)

// A builder fills a View.
type builder struct {
	*View
	ctx      context.Context
	w        *Workspace
	entries  map[string]entry
	levels   int                      // the folders above the working directory that tasks have
	listings map[string][]fs.DirEntry // see list
	budget   int64                    // what is left of allNamedCopies
}

func newBuilder(ctx context.Context, v *View) *builder {
	v.Named, v.watches = map[string]named.Use{}, map[string]watch{}
	c := v.workspace.config
	v.manifest = &manifest{Entries: map[string]entry{}, Writes: v.Names.Writes(), TracksReads: c.TrackReads && v.Names.UsesFiles(), KeepsChanges: !c.ClusterRules}
	return &builder{View: v, ctx: ctx, w: v.workspace, entries: v.manifest.Entries, listings: map[string][]fs.DirEntry{}, budget: allNamedCopies}
}

// build adds the sources in the order of their precedence: what has an entry keeps it.
func (b *builder) build() error {
	b.addWorkAndAbove()
	if err := b.addPending(); err != nil {
		return err
	}
	if err := eachShipped(b.w.config.Snapshot, ".", b.addShipped); err != nil || b.w.config.ClusterRules {
		return err
	}
	paths := slices.Sorted(maps.Keys(b.Names.Paths))
	// Files come before the folders that would use up the budget.
	for _, folders := range []bool{false, true} {
		for _, path := range paths {
			if !filepath.IsAbs(path) && (b.Names.UsesFiles() || b.Names.Code[path]) {
				if err := b.addNamed(path, b.Names.Paths[path], folders); err != nil {
					return err
				}
			}
		}
	}
	if b.Names.Descends {
		if err := b.addLaunchDir(); err != nil {
			return err
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(b.Names.Patterns)) {
		if b.Names.UsesFiles() && !filepath.IsAbs(pattern) {
			if err := b.addMatches(pattern, b.Names.Patterns[pattern]); err != nil {
				return err
			}
		}
	}
	if b.Names.WritesUnnamed() && !b.w.config.Remote {
		if err := b.addUnnamed(); err != nil {
			return err
		}
	}
	if b.manifest.InLaunchDir = b.canRunInLaunchDir(); !b.manifest.InLaunchDir {
		b.manifest.Watched = slices.Sorted(maps.Keys(b.watches))
	}
	b.addNameLists()
	return b.addSharedWrites()
}

// canRunInLaunchDir spares programs that only read, but by any name, a link to each entry of a crowded launch directory.
// It must hold all that they would find in their own.
func (b *builder) canRunInLaunchDir() bool {
	if !b.Names.OpenEnded() || b.Names.MayWrite() || b.manifest.TracksReads || len(b.w.pending) > 0 {
		return false
	} else if entries, _ := listUpTo(b.w.launch, crowded+1); len(entries) <= crowded {
		return false
	}
	return nil == eachShipped(b.w.config.Snapshot, ".", func(path string, info fs.FileInfo, partial bool) error {
		own, err := os.Stat(b.w.real(path))
		if err == nil && !partial {
			if same, _ := startsWith(b.w.real(path), filepath.Join(b.w.config.Snapshot, path)); !same || own.Size() != info.Size() {
				return fs.ErrNotExist
			}
		}
		return err
	})
}

// folder returns the entry of a folder that has links to as much of its namesake as the programs may use.
func (b *builder) folder(mode fs.FileMode) entry {
	switch {
	case b.w.config.ClusterRules:
		return entry{Mode: mode}
	case b.Names.SeeksAnyName():
		return entry{Mode: mode, MostLinks: allLinks}
	case b.Names.UsesAnyName():
		return entry{Mode: mode, MostLinks: largestFolder, OnDemand: true}
	}
	return entry{Mode: mode, MostLinks: crowded}
}

// mostEntries is the size of the largest tree that is laid out for each task.
func (b *builder) mostEntries() int {
	if b.Names.SkipsLinks || b.Names.Descends {
		return largestWalkedFolder
	}
	return largestFolder
}

// list reads a folder of the launch directory once, in order. One that cannot be read is empty, for tasks too.
func (b *builder) list(dir string) []fs.DirEntry {
	entries, known := b.listings[dir]
	if !known {
		entries, _ = os.ReadDir(b.w.real(dir))
		b.listings[dir] = entries
	}
	return entries
}

func (b *builder) addWorkAndAbove() {
	climbed := b.Names.Levels
	for path := range b.w.pending {
		climbed = max(climbed, strings.Count(path, "../"))
	}
	parts := strings.Split(b.w.launch, "/")[1:]
	if b.w.launch == "/" || b.w.config.ClusterRules {
		parts, climbed = []string{"work"}, 0
	}
	b.levels = min(max(climbed, 1), len(parts))
	b.manifest.Work = filepath.Join(parts[len(parts)-b.levels:]...)
	for level, path := 0, "."; level <= b.levels; level, path = level+1, filepath.Join(path, "..") {
		e := entry{Mode: 0o700}
		if level == 0 {
			e = b.folder(e.Mode)
		} else if level <= climbed {
			e.MostLinks = crowded
		} else if b.Names.OpenEnded() && b.w.launch != "/" {
			e.MostLinks = min(parentLinks, b.folder(0).MostLinks)
		}
		b.entries[path] = e
	}
}

// addFolders gives tasks their own folders on the way to dir, and reports whether they have all.
// The first that must not be laid out is left as a link.
func (b *builder) addFolders(dir string) bool {
	if e, known := b.entries[dir]; known || isAbove(dir) {
		return known && e.Kind == folderEntry
	} else if !b.addFolders(filepath.Dir(dir)) || IsUnseen(filepath.Base(dir)) || b.w.isShipped(dir) {
		return false
	}
	info, err := os.Stat(b.w.real(dir))
	if err != nil || !info.IsDir() {
		return false
	} else if b.w.isReserved(dir) || isEnvironment(b.w.real(dir)) || !isListable(b.w.real(dir)) {
		b.entries[dir] = entry{Kind: linkEntry, Source: dir}
		return false
	}
	b.entries[dir] = b.folder(info.Mode().Perm())
	return true
}

func (b *builder) addPending() error {
	for _, path := range slices.Sorted(maps.Keys(b.w.pending)) {
		change := b.w.pending[path]
		if !b.Names.UsesFiles() && !b.Names.Code[path] || !b.addFolders(filepath.Dir(path)) {
			continue
		}
		switch change.Kind {
		case Written:
			info, err := os.Stat(change.local)
			if err != nil {
				return err
			}
			source, err := b.w.newOwnFile()
			if err != nil {
				return err
			}
			if err := LinkOrCopy(change.local, filepath.Join(b.w.config.Snapshot, source)); err != nil {
				return err
			}
			b.entries[path] = b.copyOf(source, info, b.afford(info.Size(), b.Names.Paths[path]))
		case MadeFolder:
			b.entries[path] = b.folder(change.Mode)
		case MadeLink:
			b.entries[path] = entry{Kind: symlinkEntry, Source: change.Target}
		case Moved:
			b.entries[path] = entry{Kind: linkEntry, Source: change.Target}
		default:
			b.entries[path] = entry{Kind: absentEntry}
		}
		b.Named[path] = named.Read
	}
	return nil
}

// afford reports whether a file may be copied, and if so counts it against the budget.
func (b *builder) afford(size int64, use named.Use) bool {
	if size <= min(largestNamedCopy, b.budget) {
		b.budget -= size
		return true
	}
	return use&named.Write != 0 && size <= largestWrittenCopy
}

func (b *builder) copyOf(source string, info fs.FileInfo, affordable bool) entry {
	if info.Size() > largestPlainCopy && (!affordable || !b.Names.MayWrite()) {
		return entry{Kind: sharedEntry, Source: source}
	}
	return entry{Kind: copyEntry, Source: source, Mode: info.Mode().Perm(), Modified: info.ModTime()}
}

func (b *builder) addShipped(path string, info fs.FileInfo, partial bool) error {
	byOption, source := b.w.isShipped(path), filepath.Join(b.w.config.Snapshot, path)
	if _, known := b.entries[path]; known || !byOption && !partial && b.w.delivered[path] {
		return nil
	}
	largest, ownTree := int64(largestPlainCopy), false
	if !b.w.config.ClusterRules && b.Names.UsesFiles() {
		if b.Names.MayWrite() && info.Mode().IsRegular() && b.afford(info.Size(), b.Names.Paths[path]) {
			largest = info.Size()
		}
		ownTree = info.IsDir() && !partial && !isEnvironment(source) && hasAtMost(source, b.mostEntries())
		if info.IsDir() && !partial && !ownTree && b.Names.MayWrite() && !isEnvironment(source) {
			b.watches[path] = watchTree(source)
		}
	}
	e := shippedEntry(path, info, partial || ownTree, largest)
	if e.ByOption = byOption; partial {
		linked := b.folder(e.Mode)
		e.MostLinks, e.OnDemand = linked.MostLinks, linked.OnDemand
	} else if target, err := os.Readlink(source); err == nil {
		e = entry{Kind: symlinkEntry, Source: target}
	}
	if b.entries[path] = e; !byOption && !partial && b.Names.Paths[path] != 0 {
		b.Named[path] = named.Read
	}
	if !ownTree {
		return nil
	}
	children, err := list(source)
	for _, child := range children {
		info, err := child.Info()
		if err == nil && child.Name() != partialMark {
			err = b.addShipped(filepath.Join(path, child.Name()), info, false)
		}
		if err != nil {
			return err
		}
	}
	return err
}
