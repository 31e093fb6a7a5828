package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gostream/internal/store"
)

// The trash is laid out as Hadoop's, since the name node is what empties it.
// What is removed goes under its own path into Current, which from time to time
// becomes a checkpoint, named for the local time.
const (
	trashCurrent     = "Current"
	checkpointLayout = "060102150405"
)

// moveToTrash reports whether it did. It leaves p alone if there is no trash, or p is in it.
func (s *shell) moveToTrash(p store.Path) (moved bool, err error) {
	trash, err := s.stores.Trash(s.ctx, p)
	switch {
	case err != nil || trash.Interval == 0 || trash.Dir.Contains(p):
		return false, err
	case p.Contains(trash.Dir):
		return false, errors.New("Cannot be moved to the trash, as it contains the trash. Consider using -skipTrash option")
	}
	to, err := s.placeInTrash(trash.Dir, p)
	if err == nil {
		err = s.stores.Rename(s.ctx, p, to)
	}
	if err != nil {
		return false, fmt.Errorf("Failed to move to trash %s: %s. Consider using -skipTrash option", trash.Dir, reason(err))
	}
	s.moveChecksum(p, to)
	s.errorLine(fmt.Sprintf("Moved: '%s' to trash at: %s", p, to))
	return true, nil
}

// placeInTrash returns a free name for p, and makes its parents. A name that is taken gets the time added.
func (s *shell) placeInTrash(trash, p store.Path) (store.Path, error) {
	if _, err := s.stores.Stat(s.ctx, trash); errors.Is(err, fs.ErrNotExist) {
		// What others could not read in its old place, they must not read here.
		if err := cmp.Or(s.stores.MkdirAll(s.ctx, trash), s.stores.Chmod(s.ctx, trash, 0o700)); err != nil {
			return trash, err
		}
	}
	to, names := trash.Join(trashCurrent), strings.Split(p.Name[1:], "/")
	for i, name := range names {
		dir := to
		to = dir.Join(name)
		for stamp := time.Now().UnixMilli(); ; stamp++ {
			taken, err := s.stores.Lstat(s.ctx, to)
			if errors.Is(err, fs.ErrNotExist) || err == nil && taken.IsDir() && i < len(names)-1 {
				break
			} else if err != nil {
				return to, err
			}
			to = dir.Join(name + strconv.FormatInt(stamp, 10))
		}
	}
	return to, s.stores.MkdirAll(s.ctx, to.Dir())
}

// expunge deletes the checkpoints that have had their time, and makes a new one.
func (s *shell) expunge([]string) {
	root, err := s.stores.Parse(cmp.Or(s.options["fs"], "/"))
	if !s.check(err) {
		return
	}
	trash, err := s.stores.Trash(s.ctx, root)
	if !s.check(err) || trash.Dir == (store.Path{}) {
		return
	}
	entries, err := s.stores.List(s.ctx, trash.Dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || !s.check(err) {
		return
	}
	now := time.Now()
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Path.Base(), "-") // a number tells those of one second apart
		made, notCheckpoint := time.ParseInLocation(checkpointLayout, name, time.Local)
		isCurrent := entry.Path.Base() == trashCurrent
		switch {
		case notCheckpoint != nil && !isCurrent:
		case s.options.has("immediate") || !isCurrent && now.Sub(made) > trash.Interval:
			s.check(s.stores.RemoveAll(s.ctx, entry.Path))
		case isCurrent:
			s.check(s.checkpoint(entry.Path, now.Format(checkpointLayout)))
		}
	}
}

func (s *shell) checkpoint(current store.Path, name string) error {
	err := s.stores.Rename(s.ctx, current, current.Dir().Join(name))
	for n := 1; errors.Is(err, fs.ErrExist); n++ {
		err = s.stores.Rename(s.ctx, current, current.Dir().Join(name+"-"+strconv.Itoa(n)))
	}
	return err
}
