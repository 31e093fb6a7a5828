package stage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A folder is a directory that is kept equal to a plan.
//
// It and its copied files are stamped: dated to a time that no later write can
// give them. So one lstat tells whether a task has touched them, however
// coarse the file system's clock.
type folder struct {
	path    string
	plan    *plan
	stamp   fs.FileInfo // nil until built
	files   map[string]fs.FileInfo
	folders map[string]*folder
}

func newFolder(path string, p *plan) *folder {
	f := &folder{path: path, plan: p, files: map[string]fs.FileInfo{}, folders: map[string]*folder{}}
	for name, sub := range p.folders {
		f.folders[name] = newFolder(filepath.Join(path, name), sub)
	}
	return f
}

// coarsestClock is the longest step of any file system's timestamps.
const coarsestClock = 2 * time.Second

// stamp dates a file as near to modified as is safe, since scripts compare files' times.
func stamp(path string, modified time.Time) (fs.FileInfo, error) {
	if now := time.Now(); modified.IsZero() {
		modified = now.Add(-2 * coarsestClock)
	}
	// A fine clock ticks at no such instant. A coarse one drops the fraction.
	for _, at := range []time.Time{modified.Add(-time.Nanosecond), modified.Add(-2 * coarsestClock)} {
		if err := os.Chtimes(path, unread, at); err != nil {
			return nil, err
		}
		if info, err := os.Lstat(path); err != nil || info.ModTime().Equal(at) || time.Since(at) > coarsestClock {
			return info, err
		}
	}
	return os.Lstat(path)
}

func sameContent(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

func untouched(path string, stamped fs.FileInfo) bool {
	if stamped == nil {
		return false
	}
	now, err := os.Lstat(path)
	return err == nil && sameContent(now, stamped) && now.Mode() == stamped.Mode()
}

// restore makes the folder match its plan, and removes whatever else it holds.
// With dropCaches, Python compiles its modules again.
func (f *folder) restore(dropCaches bool) error {
	dirty := !untouched(f.path, f.stamp)
	if dirty {
		if err := f.restoreEntries(dropCaches); err != nil {
			return err
		}
	}
	for name, e := range f.plan.files {
		if path := filepath.Join(f.path, name); !untouched(path, f.files[name]) {
			placed, err := place(e, path)
			if err != nil {
				return err
			}
			f.files[name], dirty = placed, true
		}
	}
	for _, sub := range f.folders {
		if err := sub.restore(dropCaches); err != nil {
			return err
		}
	}
	var err error
	if dirty {
		f.stamp, err = stamp(f.path, time.Time{})
	}
	return err
}

// holds reports whether an entry of the directory is what the plan has under its name, though its content may differ.
func (f *folder) holds(entry fs.DirEntry) bool {
	name := entry.Name()
	if _, planned := f.plan.files[name]; planned {
		return !entry.IsDir()
	} else if l, planned := f.plan.links[name]; planned {
		return entry.Type() == fs.ModeSymlink && leadsTo(filepath.Join(f.path, name), l.target)
	}
	return f.folders[name] != nil && entry.IsDir()
}

// restoreEntries clears the directory of what is not planned, and makes the missing links.
func (f *folder) restoreEntries(dropCaches bool) error {
	if err := f.restoreDirectory(); err != nil {
		return err
	}
	dir, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	present := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if f.holds(entry) || entry.Name() == pythonCache && entry.IsDir() && !dropCaches {
			present[entry.Name()] = true
		} else if err := removeAll(filepath.Join(f.path, entry.Name())); err != nil {
			return err
		}
	}
	fd := int(dir.Fd())
	for name, l := range f.plan.links {
		if present[name] {
			continue
		}
		if err := unix.Symlinkat(l.target, fd, name); err != nil {
			return &os.LinkError{Op: "symlink", Old: l.target, New: filepath.Join(f.path, name), Err: err}
		}
	}
	return nil
}

// restoreDirectory makes sure of a real directory: a link in its place could lead to the user's files.
func (f *folder) restoreDirectory() error {
	if info, err := os.Lstat(f.path); err == nil {
		if info.IsDir() {
			return os.Chmod(f.path, f.plan.mode)
		}
		if err := os.Remove(f.path); err != nil {
			return err
		}
	}
	return os.Mkdir(f.path, f.plan.mode)
}

func leadsTo(link, target string) bool {
	actual, err := os.Readlink(link)
	return err == nil && actual == target
}

// place puts a file of the snapshot at path, and returns its stamp.
func place(e entry, path string) (fs.FileInfo, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if e.Kind == sharedEntry {
		if os.Link(e.Source, path) != nil {
			if err := os.Symlink(e.Source, path); err != nil {
				return nil, err
			}
		}
		return os.Lstat(path)
	}
	// A child forked now would inherit the open file, and running it would fail with ETXTBSY.
	if e.Mode&0o111 != 0 {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	if err := copyFile(e.Source, path, e.Mode); err != nil {
		return nil, err
	}
	return stamp(path, e.Modified)
}
