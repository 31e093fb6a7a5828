package stage

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// unread is the access time of what no task has read. Reading a file, or
// following a link, moves so old a time even under relatime. That shows which
// files a program used by names that no scan could find.
var unread = time.Unix(1_000_000_000, 0)

func markUnread(path string) error {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil || stat.Atim.Sec == unread.Unix() {
		return err
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{unix.NsecToTimespec(unread.UnixNano()), stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

// wasRead also holds for a file that has been removed or replaced, of which nothing is known.
func wasRead(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) != nil || stat.Atim.Sec != unread.Unix()
}

// showsReads reports whether the file system of dir keeps access times. If not, every file counts as read.
func showsReads(dir string) bool {
	probe := filepath.Join(dir, "probe")
	defer os.Remove(probe)
	if os.Symlink(".", probe) != nil || markUnread(probe) != nil {
		return false
	}
	_, err := os.Stat(probe)
	return err == nil && wasRead(probe)
}

// trackedPaths lists the paths of which Left.Read tells.
func trackedPaths(m *manifest, top *plan) (paths []string) {
	watched := map[string]bool{}
	for _, path := range m.Watched {
		watched[path] = true
	}
	if m.TracksReads || m.WatchesLinks || len(watched) > 0 {
		top.walk(func(p *plan) {
			add := func(name string) {
				if path := filepath.Join(p.path, name); m.TracksReads || watched[path] || m.WatchesLinks && p.links[name].origin != "" {
					paths = append(paths, path)
				}
			}
			for name := range p.files {
				add(name)
			}
			for name := range p.links {
				add(name)
			}
		})
	}
	return paths
}

func (d *Dir) reads() (paths []string) {
	for _, path := range d.tracked {
		// The tasks of other directories read, and reset, the same shared file.
		if !d.contents.showsReads || d.contents.manifest.Entries[path].Kind == sharedEntry || wasRead(filepath.Join(d.Work, path)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// resetReads marks as unread what may have been read, or made anew.
func (d *Dir) resetReads() error {
	for _, path := range d.tracked {
		if d.contents.showsReads && d.contents.manifest.Entries[path].Kind != sharedEntry {
			if err := markUnread(filepath.Join(d.Work, path)); err != nil {
				return err
			}
		}
	}
	return nil
}
