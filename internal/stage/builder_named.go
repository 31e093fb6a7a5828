package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/stage/named"
	"gostream/internal/store"
)

// addNamed gives tasks their own version of what a path names, as far as that is affordable.
func (b *builder) addNamed(path string, use named.Use, folders bool) error {
	path = canonical(b.w.launch, path)
	if strings.Count(path, "../") > b.levels || isAbove(path) || b.w.isShipped(path) || slices.ContainsFunc(strings.Split(path, "/"), IsUnseen) {
		return nil
	}
	inOwnFolder := b.addFolders(filepath.Dir(path))
	info, err := os.Stat(b.w.real(path))
	if err != nil || info.IsDir() && !folders || b.Named[path]|use == b.Named[path] {
		return nil
	}
	b.Named[path] |= use
	_, known := b.entries[path]
	switch {
	case !inOwnFolder, known && !info.IsDir():
		return nil
	case info.IsDir():
		return b.addTree(path, use)
	}
	if b.addOwnLink(path) {
		return b.addNamed(filepath.Join(path, "..", b.entries[path].Source), use, false)
	}
	return b.addFile(path, info, func() bool { return b.afford(info.Size(), use) })
}

// addOwnLink keeps a link of the user's as a link if it leads to a file that tasks can have, so that both names stay one file.
func (b *builder) addOwnLink(path string) bool {
	if info, err := os.Lstat(b.w.real(path)); err != nil || info.Mode().Type() != fs.ModeSymlink {
		return false
	}
	target := b.w.relative(store.RealName(b.w.real(path)))
	if !filepath.IsLocal(target) || !filepath.IsLocal(path) || b.w.isShipped(target) {
		return false
	}
	target, _ = filepath.Rel(filepath.Dir(path), target) // both are local
	b.entries[path] = entry{Kind: symlinkEntry, Source: target}
	return true
}

func (b *builder) addTree(dir string, use named.Use) error {
	if _, known := b.entries[dir]; !known && use == named.Read && (b.holdsOnlyInputs(dir) || !hasAtMost(b.w.real(dir), b.mostEntries())) {
		b.entries[dir] = entry{Kind: linkEntry, Source: dir}
		b.warnOfLink(dir)
	}
	if !b.addFolders(dir) {
		return nil
	}
	children := b.list(dir)
	tooMany := len(children) > b.mostEntries()
	if tooMany && use&named.Read == 0 {
		return nil // addUnnamed copies the newest
	}
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		if child.Type() == fs.ModeSymlink && !isRegular(b.w.real(path)) || tooMany {
			// A link to a folder may lead in a circle.
			if _, known := b.entries[path]; !known && (!tooMany || !b.Names.SeeksAnyName()) {
				b.entries[path] = entry{Kind: linkEntry, Source: path}
			}
			b.Named[path] |= use
		} else if err := b.addNamed(path, use, true); err != nil {
			return err
		}
	}
	return nil
}

// addLaunchDir takes all of the launch directory as named, for programs that go through all its folders.
func (b *builder) addLaunchDir() error {
	if !hasAtMost(b.w.launch, largestWalkedFolder) {
		b.w.config.Warn(fmt.Sprintf("the launch directory holds more than %d entries, so tasks have links to them, which a search through folders may pass over", largestWalkedFolder))
		return nil
	}
	for _, child := range b.list(".") {
		if err := b.addNamed(child.Name(), named.Read, true); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) warnOfLink(path string) {
	if b.Names.SkipsLinks {
		b.w.config.Warn(fmt.Sprintf("tasks reach %s only by links, which find and its like pass over unless told to follow them (find -L, grep -R)", path))
	}
}

func (b *builder) holdsOnlyInputs(dir string) bool {
	if !b.w.inputs()[dir] || b.Names.SkipsLinks || b.Names.Descends {
		return false
	}
	children, _ := list(b.w.real(dir)) // what cannot be listed is left as a link in any case
	return !slices.ContainsFunc(children, func(child fs.DirEntry) bool {
		return !store.IsHidden(child.Name()) && !b.w.inputs()[filepath.Join(dir, child.Name())]
	})
}

func (b *builder) addMatches(pattern string, use named.Use) error {
	fixed, _, _ := strings.Cut(pattern, "*")
	dir := canonical(b.w.launch, filepath.Dir(fixed))
	if strings.Count(dir, "../") >= b.levels+1 || !b.addFolders(dir) {
		return nil
	}
	matches := b.glob(dir, pattern)
	linked := len(matches) > crowded && b.Names.OpenEnded()
	if folder := b.entries[dir]; linked {
		if folder.OnDemand = true; b.Names.NeedsFile(use) {
			folder.MostLinks = allLinks
		}
		b.entries[dir] = folder
	}
	for _, path := range matches {
		if linked {
			// They have links if they need any, and addUnnamed copies the newest.
			b.Named[path] |= use
		} else if err := b.addNamed(path, use, true); err != nil {
			return err
		}
	}
	return nil
}

// glob returns the paths that match a pattern, all of which lie below dir. A malformed one matches nothing.
func (b *builder) glob(dir, pattern string) (paths []string) {
	if strings.Contains(filepath.Dir(pattern), "*") {
		names, _ := filepath.Glob(filepath.Join(globEscaper.Replace(b.w.launch), pattern))
		for _, name := range names {
			paths = append(paths, b.w.relative(name))
		}
		return paths
	}
	for _, name := range matchSorted(filepath.Base(pattern), b.list(dir)) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// matchSorted returns the names that match a pattern. It looks only at the entries
// that have the pattern's fixed start, and matches only those that have its fixed end.
func matchSorted(pattern string, entries []fs.DirEntry) (names []string) {
	const special = `*?[]\`
	prefix, suffix := pattern[:strings.IndexAny(pattern+"*", special)], pattern[strings.LastIndexAny(pattern, special)+1:]
	first, _ := slices.BinarySearchFunc(entries, prefix, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	for _, e := range entries[first:] {
		if name := e.Name(); !strings.HasPrefix(name, prefix) {
			break
		} else if strings.HasSuffix(name, suffix) {
			if matched, _ := filepath.Match(pattern, name); matched {
				names = append(names, name)
			}
		}
	}
	return names
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// addFile copies a file if it may be and affordable agrees, and otherwise links to it.
func (b *builder) addFile(path string, info fs.FileInfo, affordable func() bool) error {
	b.entries[path] = entry{Kind: linkEntry, Source: path}
	mustBeFile := b.Names.SkipsLinks && b.Named[path] == named.Read
	if !info.Mode().IsRegular() || b.w.isReserved(path) {
		return nil
	} else if b.w.inputs()[path] && (!mustBeFile || info.Size() > largestPlainCopy || !affordable()) {
		if mustBeFile { // a hard link would move its ctime, by which a change to an input is known
			b.warnOfLink("the job's large inputs")
		}
		return nil
	} else if !b.w.inputs()[path] && !affordable() {
		if mustBeFile {
			return b.addLargeFile(path, info)
		}
		b.watches[path] = watchFile(b.w.real(path), info)
		return nil
	}
	copied, ok := b.w.copies[path]
	if !ok || !sameContent(copied.original, info) || copied.original.Mode() != info.Mode() {
		f, err := os.Open(b.w.real(path))
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer f.Close()
		copied.original = info
		if copied.source, err = b.w.newOwnFile(); err != nil {
			return err
		}
		if err := errors.Join(context.Cause(b.ctx), createFile(filepath.Join(b.w.config.Snapshot, copied.source), info.Mode().Perm()|0o400, f)); err != nil {
			return err
		}
		b.w.copies[path] = copied
	}
	b.entries[path] = b.copyOf(copied.source, info, true)
	return nil
}

// addLargeFile lets tasks share a file as a hard link, or as one copy where the snapshot is on another device.
func (b *builder) addLargeFile(path string, info fs.FileInfo) error {
	source, err := b.w.newOwnFile()
	if err != nil {
		return err
	}
	from, to := store.RealName(b.w.real(path)), filepath.Join(b.w.config.Snapshot, source)
	if os.Link(from, to) != nil && (info.Size() > largestWrittenCopy || copyFile(from, to, info.Mode().Perm()) != nil) {
		b.watches[path] = watchFile(from, info)
		b.warnOfLink(path)
		return nil
	}
	b.entries[path] = entry{Kind: sharedEntry, Source: source}
	return nil
}

// addUnnamed keeps tasks apart in the files that a computed name is most likely
// to meet: the newest, such as a trial left, in the folders nearest to the top.
func (b *builder) addUnnamed() error {
	type file struct {
		path string
		info fs.FileInfo
	}
	var files []file
	for folders, i := []string{"."}, 0; i < len(folders); i++ {
		for _, child := range b.list(folders[i]) {
			path := filepath.Join(folders[i], child.Name())
			e, known := b.entries[path]
			switch real := b.w.real(path); {
			case known && e.Kind != folderEntry, IsUnseen(child.Name()), b.w.isShipped(path):
			case known:
				folders = append(folders, path)
			case b.w.inputs()[path]:
			case child.IsDir() && len(folders) < unnamedFolders && child.Name()[0] != '.' && !isOutput(real):
				if entries, _ := listUpTo(real, unnamedCopies+1); len(entries) <= unnamedCopies && len(files) < crowded && b.addFolders(path) {
					folders = append(folders, path)
				}
			case !child.IsDir():
				if info, err := os.Stat(real); err == nil && info.Mode().IsRegular() {
					files = append(files, file{path, info})
				}
			}
		}
	}
	slices.SortFunc(files, func(x, y file) int {
		return cmp.Or(y.info.ModTime().Compare(x.info.ModTime()), strings.Compare(x.path, y.path))
	})
	if len(files) > largestFolder {
		files = files[:crowdedCopies]
	}
	count, bytes := unnamedCopies, int64(unnamedCopiesBytes)
	for _, f := range files[:min(len(files), unnamedCopies+unnamedWatches)] {
		affordable := func() bool {
			fits := count > 0 && f.info.Size() <= bytes
			if fits {
				count, bytes = count-1, bytes-f.info.Size()
			}
			return fits
		}
		if b.addOwnLink(f.path) {
			continue
		} else if err := b.addFile(f.path, f.info, affordable); err != nil {
			return err
		}
	}
	return nil
}
