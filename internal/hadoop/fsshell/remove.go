package fsshell

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"gostream/internal/store"
)

func (s *shell) rm(args []string) {
	for _, arg := range args {
		matches, err := s.glob(arg, inDefaultStore)
		if s.check(err) && len(matches) == 0 && !s.options.has("f") {
			s.missing(arg, inDefaultStore)
		}
		for _, it := range matches {
			if s.ctx.Err() != nil {
				return
			}
			if deleted, err := s.remove(it); s.check(at(it.name, err)) && deleted {
				s.printf("Deleted %s", it.name)
			}
		}
	}
}

// remove moves it to the trash, or else deletes it for good.
func (s *shell) remove(it item) (deleted bool, err error) {
	isLink, err := s.isLink(it.Path)
	isDir := it.IsDir() && !isLink
	switch {
	case err != nil:
		return false, err
	case isDir && !s.options.has("r") && !s.options.has("R"):
		return false, syscall.EISDIR
	case isDir && s.holdsRoot(it.Path):
		return false, store.ErrRoot
	}
	if !s.options.has("skipTrash") {
		if moved, err := s.moveToTrash(it.Path); moved || err != nil {
			return false, err
		}
	}
	if isDir {
		return true, s.stores.RemoveAll(s.ctx, it.Path)
	}
	return true, s.removeFile(it.Path)
}

// holdsRoot recognises the top of p's store under another name, as through a link further up.
func (s *shell) holdsRoot(p store.Path) bool {
	return s.sameFile(p, store.Path{Scheme: p.Scheme, Host: p.Host, Name: "/"})
}

func (s *shell) removeFile(p store.Path) error {
	err := s.stores.Remove(s.ctx, p)
	if err == nil {
		s.dropChecksum(p)
	}
	return err
}

// removeDir removes a directory that is empty but for the files that list passes over.
func (s *shell) removeDir(dir item) error {
	notEmpty := s.stores.Remove(s.ctx, dir.Path)
	if !errors.Is(notEmpty, syscall.ENOTEMPTY) {
		return notEmpty
	}
	entries, err := s.stores.List(s.ctx, dir.Path)
	if err != nil || slices.ContainsFunc(entries, s.isListed) {
		return notEmpty
	}
	for _, entry := range entries {
		if err := s.stores.Remove(s.ctx, entry.Path); err != nil {
			return err
		}
	}
	if err := s.stores.Remove(s.ctx, dir.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // on an object store it went with its last file
}

func (s *shell) rmdir(args []string) {
	s.hideManifests = true
	s.forEach(args, func(dir item) error {
		if isLink, _ := s.isLink(dir.Path); isLink || !dir.IsDir() {
			return syscall.ENOTDIR
		}
		err := s.removeDir(dir)
		if errors.Is(err, syscall.ENOTEMPTY) && s.options.has("-ignore-fail-on-non-empty") {
			return nil
		}
		return err
	})
}
