package stage

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gostream/internal/stage/named"
)

// A Layout says what a task's directory holds. It can be compared, and sent to another machine.
type Layout struct {
	// Shipped is the job's snapshot: one folder, which holds no path to itself and so may be moved.
	Shipped string
	// Manifest is a file in the snapshot. Without one, tasks get the shipped files alone, and what they change is dropped.
	Manifest string
	// LaunchDir is where links lead. Where it is empty, as on a machine that does not see it, tasks get only the copies.
	LaunchDir string
}

const (
	// ownFolder, in the snapshot, holds the manifests and the copies of named files.
	ownFolder   = ".gostream"
	pythonCache = "__pycache__"
)

// A manifest describes the part of the file tree that the tasks of one phase have to themselves.
// Its paths are relative to the working directory, and begin with .. for what lies above that.
type manifest struct {
	// Work is the working directory's path below the highest folder that tasks have.
	Work    string
	Entries map[string]entry
	Writes  named.Writes
	// Watched are the links for which Left.Read must tell whether a task followed them.
	Watched []string
	// TracksReads asks the same for every file and link.
	TracksReads bool
	// WatchesLinks asks it for every link to the launch directory.
	WatchesLinks bool
	// Absolute maps the files in the launch directory that tasks may write and read by an absolute path to whether they may be logs.
	Absolute map[string]bool
	// Removes means that such a file may be gone again when a task ends.
	Removes bool
	// NameLists are the files whose words may be names in a crowded folder.
	NameLists []string
	// ChecksListing means that no scan can tell whether the programs list a folder, and that nothing else that they run does.
	ChecksListing bool
	// ReplacesUnlinked means that a task which makes a file for which it had no link would have written over it.
	ReplacesUnlinked bool
	KeepsChanges     bool
	// InLaunchDir makes the launch directory itself the working directory, where a machine sees it.
	InLaunchDir bool
}

type entryKind int

const (
	folderEntry  entryKind = iota
	copyEntry              // each task has its own copy of Source
	sharedEntry            // all tasks have the one file or folder Source, and must not change it
	linkEntry              // a link to the path Source of the launch directory
	symlinkEntry           // one of the user's own links, to Source
	absentEntry            // nothing, though the launch directory may have it
)

// An entry says how one name in a task's folder is made.
type entry struct {
	Kind entryKind
	// Source is relative to the snapshot for a copy or a shared file.
	Source   string
	Mode     fs.FileMode // of a copy or a folder
	Modified time.Time   // of a copy; zero for the present
	// MostLinks applies to a folder. If its namesake in the launch directory has no more entries than this, the others get links.
	MostLinks int
	// OnDemand gives a folder with more entries than MostLinks some links at once, and others when a task is told their names.
	OnDemand bool
	ByOption bool // it is shipped, so a change never goes to the launch directory
}

// canonical returns the one spelling of a path that is relative to dir.
func canonical(dir, path string) string {
	if path = filepath.Clean(path); filepath.IsLocal(path) {
		return path
	}
	dir = filepath.Join("/", dir)
	path, _ = filepath.Rel(dir, filepath.Join(dir, path)) // both are absolute
	return path
}

func (m *manifest) write(name string) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(f).Encode(m), f.Close())
}

func (l Layout) readManifest() (*manifest, error) {
	m := &manifest{Work: "work", Entries: map[string]entry{".": {Mode: 0o700}, "..": {Mode: 0o700}}}
	if l.Manifest == "" {
		return m, eachShipped(l.Shipped, ".", func(path string, info fs.FileInfo, partial bool) error {
			m.Entries[path] = shippedEntry(path, info, partial, largestPlainCopy)
			return nil
		})
	}
	f, err := os.Open(filepath.Join(l.Shipped, l.Manifest))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	*m = manifest{}
	if err := gob.NewDecoder(f).Decode(m); err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Name(), err)
	}
	return m, nil
}

// eachShipped visits what Snapshot and AddScripts have put in a snapshot. It enters only the folders that hold nothing but scripts.
func eachShipped(snapshot, dir string, visit func(path string, info fs.FileInfo, partial bool) error) error {
	if snapshot == "" {
		return nil
	}
	entries, err := list(filepath.Join(snapshot, dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.Name() == partialMark || path == ownFolder {
			continue
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		partial := e.IsDir() && exists(filepath.Join(snapshot, path, partialMark))
		if err = visit(path, info, partial); err == nil && partial {
			err = eachShipped(snapshot, path, visit)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// shippedEntry is never a link for a file, because Python looks for modules beside the file that a link leads to.
func shippedEntry(path string, info fs.FileInfo, asFolder bool, largestCopy int64) entry {
	switch {
	case asFolder:
		return entry{Mode: 0o755}
	case info.Mode().IsRegular() && info.Size() <= largestCopy:
		return entry{Kind: copyEntry, Source: path, Mode: info.Mode().Perm() | 0o200}
	}
	return entry{Kind: sharedEntry, Source: path}
}
