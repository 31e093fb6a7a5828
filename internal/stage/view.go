package stage

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gostream/internal/stage/named"
)

// A View is the files of one phase's tasks. It does not change, and is safe for concurrent use.
type View struct {
	Layout Layout
	Names  *named.Set
	// Named maps the relative paths that exist and that the programs name, also by a folder or a pattern, to their use.
	Named map[string]named.Use

	workspace *Workspace
	manifest  *manifest
	watches   map[string]watch
	began     time.Time // by the file system's clock; zero if links are not checked
}

// Precedes reports whether the tasks of next may read what those of v leave, and so must wait for their end.
func (v *View) Precedes(next named.Programs) bool {
	return v.Layout.LaunchDir != "" && v.Names.MayWrite() && v.workspace.Scan(next).UsesFiles()
}

// Narrow returns the same files, but names only what some of the view's programs do.
func (v *View) Narrow(ctx context.Context, p named.Programs) (*View, error) {
	own, err := v.workspace.View(ctx, p)
	if err != nil {
		return nil, err
	}
	narrow := *v
	narrow.Names, narrow.Named = own.Names, own.Named
	return &narrow, nil
}

// Locate returns where the file or folder is that tasks know by a relative
// path, or "" if they have none. frozen means that it lies in the snapshot, and cannot change.
func (v *View) Locate(path string) (name string, frozen bool) {
	e, planned := v.manifest.Entries[path]
	switch {
	case planned && (e.Kind == copyEntry || e.Kind == sharedEntry), v.workspace.isShipped(path):
		if e.Source != "" {
			path = e.Source
		}
		return filepath.Join(v.Layout.Shipped, path), true
	case planned && e.Kind == absentEntry, v.Layout.LaunchDir == "":
		return "", true
	case planned && e.Kind == linkEntry:
		path = e.Source
	}
	return v.workspace.real(path), false
}

// Shape describes a folder that is laid out for each task, or one of the user's links, apart from what it holds or leads to.
// It is empty for anything else.
func (v *View) Shape(path string) string {
	if e, planned := v.manifest.Entries[path]; planned && e.Kind == folderEntry {
		return "folder"
	} else if planned && e.Kind == symlinkEntry {
		return "link to " + e.Source
	}
	return ""
}

// Listing returns the names in the working directory, less the folders for which IsJobs holds.
func (v *View) Listing() []string {
	names := map[string]bool{}
	if v.Layout.LaunchDir != "" {
		entries, _ := list(v.Layout.LaunchDir) // tasks have no links to what cannot be listed
		for _, e := range entries {
			names[e.Name()] = !IsUnseen(e.Name()) && (!e.IsDir() || !v.IsJobs(e.Name()))
		}
	}
	for path, e := range v.manifest.Entries {
		if _, listed := names[path]; !strings.Contains(path, "/") && (!listed || e.Kind == absentEntry) {
			names[path] = e.Kind != absentEntry && !isAbove(path)
		}
	}
	maps.DeleteFunc(names, func(_ string, seen bool) bool { return !seen })
	return slices.Sorted(maps.Keys(names))
}

// Shared lists the files and folders that the programs name and that are too large for the snapshot.
// A machine that does not see the launch directory lacks them.
func (v *View) Shared() (paths []string) {
	for path := range v.Named {
		if v.manifest.Entries[path].Kind == linkEntry && !v.IsJobsFolder(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// IsJobs reports whether a path is an input of this job, a folder of such, or an output of any.
func (v *View) IsJobs(path string) bool {
	w := v.workspace
	return w.inputs()[path] || isOutput(w.real(path)) || slices.ContainsFunc(w.reserved, func(own string) bool { return within(own, path) })
}

// IsJobsFolder reports whether tasks have a path as one link to this job's inputs or output.
// A script may well hold such a name as a mere word, as in a list of stop words.
func (v *View) IsJobsFolder(path string) bool {
	return v.manifest.Entries[path].Kind == linkEntry && v.IsJobs(path) && !isRegular(v.workspace.real(path))
}

func isOutput(dir string) bool { return exists(filepath.Join(dir, "_SUCCESS")) }

// isEnvironment tells a folder of installed packages, which works only where it is, and in which programs keep caches.
func isEnvironment(dir string) bool {
	return slices.Contains([]string{"node_modules", "site-packages", ".git"}, filepath.Base(dir)) ||
		exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta"))
}

// hasAtMost reports whether a tree has no more entries than most, and counts no further.
func hasAtMost(dir string, most int) bool {
	_ = filepath.WalkDir(dir+"/", func(string, fs.DirEntry, error) error { // what cannot be read has none
		if most--; most < -1 {
			return fs.SkipAll
		}
		return nil
	})
	return most >= -1
}

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
