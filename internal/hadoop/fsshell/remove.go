package fsshell

import (
	"errors"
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
			if s.ctx.Err() == nil && s.check(at(it.name, s.remove(it))) {
				s.printf("Deleted %s", it.name)
			}
		}
	}
}

func (s *shell) remove(it item) error {
	switch isLink, err := s.isLink(it.Path); {
	case err != nil:
		return err
	case isLink || !it.IsDir():
		return s.removeFile(it.Path)
	case !s.options.has("r") && !s.options.has("R"):
		return syscall.EISDIR
	case s.holdsRoot(it.Path):
		return store.ErrRoot
	}
	return s.stores.RemoveAll(s.ctx, it.Path)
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

func (s *shell) rmdir(args []string) {
	s.forEach(args, func(dir item) error {
		if isLink, _ := s.isLink(dir.Path); isLink || !dir.IsDir() {
			return syscall.ENOTDIR
		}
		err := s.stores.Remove(s.ctx, dir.Path)
		if errors.Is(err, syscall.ENOTEMPTY) && s.options.has("-ignore-fail-on-non-empty") {
			return nil
		}
		return err
	})
}
