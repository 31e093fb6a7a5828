package fsshell

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"gostream/internal/store"
)

func (s *shell) mkdir(args []string) {
	s.forEachTarget(args, func(dir item, exists bool) error {
		switch {
		case !exists:
			return s.stores.MkdirAll(s.ctx, dir.Path)
		case !dir.IsDir():
			return syscall.ENOTDIR
		case s.options.has("p"):
			return nil
		}
		return syscall.EEXIST
	})
}

func (s *shell) createEmpty(file item) error {
	return s.create(file, store.CreateOptions{}, func(io.Writer) error { return nil })
}

func (s *shell) touchz(args []string) {
	s.forEachTarget(args, func(file item, exists bool) error {
		switch {
		case !exists:
			return s.createEmpty(file)
		case file.IsDir():
			return syscall.EISDIR
		case file.Size > 0:
			return errors.New("Not a zero-length file")
		}
		return nil
	})
}

func (s *shell) touch(args []string) {
	when := time.Now()
	if s.options.has("t") {
		var err error
		if when, err = time.ParseInLocation("20060102:150405", s.options["t"], time.Local); err != nil {
			s.misused("Cannot read the time %s", s.options["t"])
			return
		}
	}
	accessed, modified := when, when
	if s.options.has("a") && !s.options.has("m") {
		modified = time.Time{}
	} else if s.options.has("m") && !s.options.has("a") {
		accessed = time.Time{}
	}
	s.forEachTarget(args, func(file item, exists bool) error {
		if !exists && s.options.has("c") {
			return nil
		}
		if !exists {
			if err := s.createEmpty(file); err != nil || !s.options.has("t") {
				return err
			}
		}
		return s.tolerate(file, "times", s.setTimes(file.Path, accessed, modified))
	})
}

// setTimes leaves a time as it is if given the zero time.
func (s *shell) setTimes(p store.Path, accessed, modified time.Time) error {
	name, local := s.stores.LocalName(p)
	if !local {
		return errors.ErrUnsupported
	}
	return os.Chtimes(name, accessed, modified)
}
