package stage

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gostream/internal/stage/named"
	"gostream/internal/store"
)

// addSharedWrites prepares the checks of the two ways in which tasks can still
// reach one file of the launch directory: by an absolute path, and through a link.
func (b *builder) addSharedWrites() error {
	// Programs that take locks mean to share a file.
	if !b.Names.MayWrite() || slices.ContainsFunc([]string{"flock", "lockf", "FileLock", "sqlite3"}, func(w string) bool { return b.Names.Words[w] }) {
		return nil
	}
	b.manifest.Absolute, b.manifest.Removes = map[string]bool{}, b.Names.Removes && !b.Names.WritesUnnamed()
	for name := range b.Names.Opened {
		if use := b.Names.Paths[name]; filepath.IsAbs(name) && !b.Names.Code[name] && (use&named.Write != 0 || use == named.Read && b.Names.WritesUnnamed()) {
			if path := b.w.relative(store.RealName(name)); filepath.IsLocal(path) && !b.w.isReserved(path) && !b.w.inputs()[path] {
				b.manifest.Absolute[name] = (use&named.Write == 0 && b.Names.Computed&named.Write == 0) || use&named.Append != 0
			}
		}
	}
	if b.manifest.WatchesLinks = b.Names.WritesUnnamed(); !b.manifest.WatchesLinks {
		return nil
	}
	// Files are dated by a clock that lags behind time.Now.
	name, err := b.w.newOwnFile()
	if err != nil {
		return err
	}
	name = filepath.Join(b.w.config.Snapshot, name)
	if err := os.WriteFile(name, nil, 0o600); err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err == nil {
		b.began = info.ModTime()
	}
	return err
}

func (d *Dir) watchAbsolute() {
	m := d.contents.manifest
	d.absolute = map[string]watch{}
	for name, mayBeLog := range m.Absolute {
		switch before, err := os.Stat(name); {
		case err != nil && !mayBeLog:
			d.absolute[name] = watchAbsent(name, m.Removes)
		case err != nil || !before.Mode().IsRegular():
		case mayBeLog:
			d.absolute[name] = watchFile(name, before)
		default:
			d.absolute[name] = watchUnchanged(name, before)
		}
	}
}

// checkAbsolute fails a task that may have read what another wrote.
func (d *Dir) checkAbsolute(overlapped bool) error {
	for _, name := range slices.Sorted(maps.Keys(d.absolute)) {
		if overlapped && d.absolute[name](name) != "" {
			return fmt.Errorf("%s was rewritten while tasks ran at once, and its absolute path leads them all to the one file;"+
				" use a relative path or $TMPDIR, or give -slots 1", name)
		}
	}
	return nil
}

// checkLinks fails if a file was rewritten to which several tasks had followed a link.
func (w *Workspace) checkLinks(v *View, attempts []Attempt) error {
	if v.began.IsZero() {
		return nil
	}
	users := map[string]int{}
	for _, a := range attempts {
		for _, path := range a.Left.Read {
			if e, planned := v.manifest.Entries[path]; !a.Left.ReadIsGuess && v.watches[path] == nil && (!planned || e.Kind == linkEntry) {
				users[path]++
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(users)) {
		if users[path] > 1 && filepath.IsLocal(path) {
			if changed := v.rewrittenBelow(path); changed != "" {
				return fmt.Errorf("%s was rewritten while the tasks shared it, as no script names it and there are too many files to copy them all;"+
					" write in $TMPDIR, or name the file in the script", changed)
			}
		}
	}
	return nil
}

// rewrittenBelow returns a file at or below a path that has been written since the view was taken, and in which tasks
// may have met: one that is no log, and either was there before or has a name that is the same for all tasks.
func (v *View) rewrittenBelow(top string) (found string) {
	w, writes := v.workspace, v.manifest.Writes
	root := store.RealName(w.real(top))
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // tasks cannot reach what cannot be read
		path := top + name[len(root):]
		if err != nil {
			return nil
		} else if entry.IsDir() && (IsUnseen(entry.Name()) || w.isReserved(path) || isEnvironment(name)) {
			return fs.SkipDir
		} else if !entry.Type().IsRegular() || w.inputs()[path] {
			return nil
		}
		info, err := entry.Info()
		if err != nil || info.ModTime().Before(v.began) || isOwnStream(info) {
			return nil
		}
		hasFixedName := v.Names.Paths[entry.Name()] != 0 && writes.Replaces(path)
		isLog := strings.HasSuffix(path, ".log") || writes.IsLog(path, true)
		if !isLog && (hasFixedName || info.ModTime().After(v.began) && bornBefore(name, v.began)) {
			found = path
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isOwnStream reports whether this process's standard output or error goes to a file.
func isOwnStream(file fs.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(info, file)
	})
}

// bornBefore is false where the file system keeps no time of birth.
func bornBefore(name string, t time.Time) bool {
	born, known := birthTime(name)
	return known && born.Before(t)
}
