package fsshell

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"gostream/internal/store"
)

var errLinkLoop = errors.New("Is a link to a directory above it")

func (s *shell) list(dir item) ([]item, error) {
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	entries, err := s.stores.List(s.ctx, dir.Path)
	if errors.Is(err, fs.ErrNotExist) && !s.stores.CanRename(dir.Path) {
		return nil, nil // some object stores go on listing a prefix after its last file has gone
	}
	items := make([]item, 0, len(entries))
	for _, entry := range entries {
		if s.isListed(entry) {
			items = append(items, item{entry, below(dir.name, entry.Path.Base())})
		}
	}
	return items, at(dir.name, err)
}

func (s *shell) isListed(entry store.Info) bool {
	return !s.isChecksum(entry) && (!s.hideManifests || entry.Path.Base() != store.ManifestName)
}

// A walker visits a tree from the top down, following links.
type walker struct {
	// visit may return fs.SkipDir. Any other error leaves out the contents too.
	visit func(item) error
	// arrange, if set, sees each directory's entries before they are visited.
	arrange func([]item)
}

// walk reports every failure, goes on, and returns whether there was none.
func (s *shell) walk(it item, w walker, above ...item) bool {
	err := w.visit(it)
	if errors.Is(err, fs.SkipDir) || err == nil && !it.IsDir() {
		return true
	}
	return s.check(at(it.name, err)) && s.walkBelow(it, w, above...)
}

func (s *shell) walkBelow(dir item, w walker, above ...item) bool {
	if slices.ContainsFunc(above, func(a item) bool { return a.Version == dir.Version && s.sameFile(a.Path, dir.Path) }) {
		return s.check(at(dir.name, errLinkLoop))
	}
	entries, err := s.list(dir)
	ok := s.check(err)
	if w.arrange != nil {
		w.arrange(entries)
	}
	above = append(above, dir)
	for _, entry := range entries {
		ok = s.ctx.Err() == nil && s.walk(entry, w, above...) && ok
	}
	return ok
}

func (s *shell) isLink(p store.Path) (bool, error) {
	if !p.OnDisk() {
		return false, nil
	}
	info, err := s.stores.Lstat(s.ctx, p)
	return info.Mode&fs.ModeSymlink != 0, err
}

// sameFile sees through links, mounts, the embedded store's folder and the spellings of a URL.
func (s *shell) sameFile(a, b store.Path) bool {
	nameA, localA := s.stores.LocalName(a)
	nameB, localB := s.stores.LocalName(b)
	if !localA || !localB {
		return s.stores.RealPath(a) == s.stores.RealPath(b)
	}
	fileA, errA := os.Stat(nameA)
	fileB, errB := os.Stat(nameB)
	return errA == nil && errB == nil && os.SameFile(fileA, fileB)
}
