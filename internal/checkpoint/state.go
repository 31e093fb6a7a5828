package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"gostream/internal/stage"
	"gostream/internal/store"
)

const (
	// largestRead is the largest file outside the snapshot that is compared by content, and so may be touched or copied back at no cost.
	largestRead = 64 << 20
	// largestTree bounds the time that one named folder adds to every run.
	largestTree = 1_000_000
)

// A fileState stands for a file, or for a folder with all that it holds.
type fileState struct {
	sum     digest
	missing bool
	changed time.Time   // the latest ctime; zero in the snapshot
	file    *store.Info // as it was when its content was read; nil if it was not
	err     error       // the state cannot be known
}

// state looks at a path once, when it is first asked for.
func (p *phase) state(ctx context.Context, path string) fileState {
	s, _ := p.states.get(path, func() (fileState, error) {
		if filepath.IsAbs(path) {
			return p.liveState(ctx, path, true), nil
		}
		name, frozen := p.view.Locate(path)
		if shape := p.view.Shape(path); shape != "" && (!frozen || name == "") {
			return fileState{sum: fingerprint(shape)}, nil
		} else if !frozen {
			return p.liveState(ctx, name, false), nil
		}
		info, err := os.Stat(name)
		if err != nil {
			return fileState{missing: true}, nil
		}
		sum, err := p.cache.sums.get(name, func() (digest, error) {
			if !info.IsDir() {
				return sumFile(name)
			}
			sum, err := stage.Digest(name)
			return fingerprint(sum), err
		})
		return fileState{sum: fingerprint(sum, info.Mode()&0o100 != 0), err: err}, nil
	})
	return s
}

// liveState is the state of something that may change at any time. It waits until any later change will show.
func (p *phase) liveState(ctx context.Context, name string, byContent bool) fileState {
	const looks = 3
	for range looks {
		s := p.cache.versionOfTree(name)
		wait := untilChangesShow(s.changed, time.Now())
		if s.missing || s.err != nil {
			return s
		} else if wait > coarseStep {
			break // another machine's clock is ahead
		} else if wait > 0 {
			time.Sleep(wait)
			continue
		}
		info, err := p.cache.Stores.Stat(ctx, store.Local(name))
		if err != nil || !byContent || !info.Mode.IsRegular() || info.Size > largestRead {
			return s
		}
		if sum, err := sumFile(name); err == nil { // a program may be run but not read
			s.sum, s.file = sum, &info
		}
		return s
	}
	return fileState{err: errChanging(name)}
}

// versionOfTree digests the names, sizes, times and inodes of a file or of all below a folder, also through links.
// Python's caches and jobs' temporary folders are left out, and so are the times of folders, which those move.
func (c *Cache) versionOfTree(root string) (s fileState) {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return fileState{missing: true}
	}
	sum, entries, home := sha256.New(), 0, store.RealName(c.Folder.Home)
	roots, entered := []string{store.RealName(root)}, map[string]bool{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		below := name[len(roots[0]):]
		switch entries++; {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entries > largestTree:
			return fmt.Errorf("%s has more than %d entries to compare", root, largestTree)
		case entry.IsDir() && (entered[name] || stage.IsUnseen(entry.Name()) || name == home):
			return fs.SkipDir
		case entry.IsDir():
			entered[name] = true
			fmt.Fprintf(sum, "%q\n", below)
		case unix.Stat(name, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG:
			fmt.Fprintf(sum, "%q %d %d %d %d\n", below, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino)
			if changed := time.Unix(stat.Ctim.Unix()); changed.After(s.changed) {
				s.changed = changed
			}
		case stat.Mode&unix.S_IFMT == unix.S_IFDIR: // by a link
			target := store.RealName(name)
			fmt.Fprintf(sum, "%q %q\n", below, target)
			if !c.isCommonFolder(target) {
				roots = append(roots, target)
			}
		default:
			fmt.Fprintf(sum, "%q\n", below)
		}
		return nil
	}
	for ; len(roots) > 0 && s.err == nil; roots = roots[1:] {
		s.err = filepath.WalkDir(roots[0], visit)
	}
	s.sum = digest(sum.Sum(nil))
	return s
}
