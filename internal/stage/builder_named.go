package stage

import (
	"context"
	"errors"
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
	target := b.w.relative(realPath(b.w.real(path)))
	if !filepath.IsLocal(target) || !filepath.IsLocal(path) || b.w.isShipped(target) {
		return false
	}
	target, _ = filepath.Rel(filepath.Dir(path), target) // both are local
	b.entries[path] = entry{Kind: symlinkEntry, Source: target}
	return true
}

func (b *builder) addTree(dir string, use named.Use) error {
	if _, known := b.entries[dir]; !known && use == named.Read && (b.holdsOnlyInputs(dir) || !hasAtMost(b.w.real(dir), largestFolder)) {
		b.entries[dir] = entry{Kind: linkEntry, Source: dir}
	}
	if !b.addFolders(dir) {
		return nil
	}
	children, _ := os.ReadDir(b.w.real(dir)) // addFolders has listed it
	if len(children) > largestFolder && use&named.Read == 0 {
		return nil // addUnnamed copies the newest
	}
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		if child.Type() == fs.ModeSymlink && !isRegular(b.w.real(path)) || len(children) > largestFolder {
			// A link to a folder may lead in a circle.
			if _, known := b.entries[path]; !known && (len(children) <= largestFolder || !b.Names.UsesAnyName()) {
				b.entries[path] = entry{Kind: linkEntry, Source: path}
			}
			b.Named[path] |= use
		} else if err := b.addNamed(path, use, true); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) holdsOnlyInputs(dir string) bool {
	if !b.w.inputs()[dir] {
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
	matches, _ := filepath.Glob(filepath.Join(globEscaper.Replace(b.w.launch), pattern)) // a malformed one matches nothing
	linked := len(matches) > crowded && b.Names.OpenEnded()
	if folder := b.entries[dir]; linked {
		folder.MostLinks = allLinks
		b.entries[dir] = folder
	}
	for _, name := range matches {
		if path := b.w.relative(name); linked {
			// They have links, and addUnnamed copies the newest.
			b.Named[path] |= use
		} else if err := b.addNamed(path, use, true); err != nil {
			return err
		}
	}
	return nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// addFile copies a file if it may be and affordable agrees, and otherwise links to it.
func (b *builder) addFile(path string, info fs.FileInfo, affordable func() bool) error {
	b.entries[path] = entry{Kind: linkEntry, Source: path}
	if !info.Mode().IsRegular() || b.w.isReserved(path) || b.w.inputs()[path] {
		return nil
	} else if !affordable() {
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

// addUnnamed keeps tasks apart in the files that a computed name is most likely
// to meet: the newest, such as a trial left, in the folders nearest to the top.
func (b *builder) addUnnamed() error {
	type file struct {
		path string
		info fs.FileInfo
	}
	var files []file
	for folders, i := []string{"."}, 0; i < len(folders); i++ {
		children, _ := os.ReadDir(b.w.real(folders[i])) // tasks cannot list it either
		for _, child := range children {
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
	slices.SortStableFunc(files, func(x, y file) int { return y.info.ModTime().Compare(x.info.ModTime()) })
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
