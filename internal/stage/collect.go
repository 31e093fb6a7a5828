package stage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The folders in Left.Dir.
const (
	keptOutput = "output"
	keptFiles  = "left"
)

// A ChangeKind says what a task did to a path. Checkpoints store the numbers.
type ChangeKind int

const (
	Written  ChangeKind = iota + 1 // File holds the whole content
	Appended                       // File holds what was added
	MadeFolder
	MadeLink // to Target
	Removed
	// Unlinked and Moved concern a file or folder that the task had only as a link. It was moved from the path Target.
	Unlinked
	Moved
)

// A Change is one difference between a task's directory at its start and at its end.
type Change struct {
	Path   string // relative to the working directory
	Kind   ChangeKind
	File   string // relative to Left.Dir
	Target string
	Mode   fs.FileMode // of a folder
	New    bool        // the task had nothing under this name
	// InPlace means that the file was written and not replaced, so that its other names and links see the change.
	InPlace bool
}

// A collector finds what a task changed, and moves it out of the task's directory.
type collector struct {
	dir       *Dir
	left      Left
	succeeded bool
	touched   bool // the task changed something, whether or not that is kept
}

func (c *collector) collect() error {
	if c.left.Dir != "" && c.succeeded && !untouched(c.dir.Output, c.dir.output.stamp) {
		if err := c.collectOutput(); err != nil {
			return err
		}
	}
	if err := c.compare(c.dir.top); err != nil {
		return err
	}
	c.findMoves()
	if !c.succeeded {
		c.left.Files = slices.DeleteFunc(c.left.Files, func(change Change) bool { return change.Kind != Appended })
	}
	slices.SortFunc(c.left.Files, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return nil
}

// keeps reports whether changes are recorded, or only undone.
func (c *collector) keeps() bool { return c.left.Dir != "" && c.dir.contents.manifest.KeepsChanges }

func (c *collector) add(change Change) {
	if c.touched = true; c.keeps() {
		c.left.Files = append(c.left.Files, change)
	}
}

// compare records how a folder differs from its plan.
func (c *collector) compare(f *folder) error {
	var replaced map[string]bool // the planned names that are gone, or hold another kind of thing
	if !untouched(f.path, f.stamp) {
		var err error
		if replaced, err = c.compareEntries(f); err != nil {
			return err
		}
	}
	for name, before := range f.plan.shared {
		if now, err := os.Stat(f.plan.files[name].Source); err != nil || !sameContent(now, before) {
			return cmp.Or(err, sharedFileError(filepath.Join(f.plan.path, name)))
		}
	}
	for name, e := range f.plan.files {
		if local := filepath.Join(f.path, name); !replaced[name] && !untouched(local, f.files[name]) {
			if err := c.changedFile(local, filepath.Join(f.plan.path, name), e, f.files[name]); err != nil {
				return err
			}
		}
	}
	for name, sub := range f.folders {
		if !replaced[name] {
			if err := c.compare(sub); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareEntries records the names that a folder has gained and lost.
func (c *collector) compareEntries(f *folder) (replaced map[string]bool, err error) {
	if err := f.restoreDirectory(); err != nil {
		return nil, err
	}
	entries, err := list(f.path)
	if err != nil {
		return nil, err
	}
	// held has the names that are as planned, and other those that hold something else.
	held, other := make(map[string]bool, len(entries)), map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		if held[name] = f.holds(entry); held[name] || IsUnseen(name) {
			continue
		}
		_, wasFile := f.plan.files[name]
		_, wasLink := f.plan.links[name]
		other[name] = true
		if m := c.dir.contents.manifest; f.plan.unlinked != nil && f.plan.unlinked.names[name] && entry.Type().IsRegular() {
			path := filepath.Join(f.plan.path, name)
			wasFile = !m.Writes.IsLog(path, true) && (m.ReplacesUnlinked || m.Writes.Replaces(path))
		}
		if err := c.newEntry(filepath.Join(f.path, name), filepath.Join(f.plan.path, name), !wasFile && !wasLink && f.folders[name] == nil); err != nil {
			return nil, err
		}
	}
	replaced = map[string]bool{}
	for name, kind := range f.plan.removals() {
		if held[name] {
			continue
		}
		replaced[name] = true
		sub := f.plan.folders[name]
		if sub != nil && isAbove(sub.path) {
			continue // a task that removes or renames its own working directory does not mean the user's
		}
		if !other[name] {
			c.add(Change{Path: filepath.Join(f.plan.path, name), Kind: kind})
		}
		if sub != nil {
			sub.walk(c.addRemovals)
		}
	}
	return replaced, nil
}

// addRemovals records that all of a folder's entries are gone.
func (c *collector) addRemovals(p *plan) {
	for name, kind := range p.removals() {
		c.add(Change{Path: filepath.Join(p.path, name), Kind: kind})
	}
}

// isAbove reports whether a path is the working directory or a folder above it.
func isAbove(path string) bool { return path == "." || filepath.Base(path) == ".." }

// newEntry records something that the task made, with all that it holds.
func (c *collector) newEntry(local, path string, isNew bool) error {
	info, err := os.Lstat(local)
	if c.touched = true; err != nil || !c.keeps() {
		return err
	}
	switch change := (Change{Path: path, New: isNew}); info.Mode().Type() {
	case 0:
		if isNew && c.dir.contents.manifest.Writes.IsLog(path, true) {
			return c.keepAppended(local, change, 0)
		}
		return c.keepWritten(local, change)
	case fs.ModeSymlink:
		change.Kind = MadeLink
		change.Target, err = os.Readlink(local)
		c.add(change)
	case fs.ModeDir:
		change.Kind, change.Mode = MadeFolder, info.Mode().Perm()
		c.add(change)
		if err := os.Chmod(local, info.Mode()|0o700); err != nil {
			return err
		}
		var entries []fs.DirEntry
		entries, err = list(local)
		for _, entry := range entries {
			if err == nil && !IsUnseen(entry.Name()) {
				err = c.newEntry(filepath.Join(local, entry.Name()), filepath.Join(path, entry.Name()), true)
			}
		}
	}
	return err
}

func (c *collector) changedFile(local, path string, e entry, stamped fs.FileInfo) error {
	now, err := os.Lstat(local)
	switch inPlace := err == nil && os.SameFile(now, stamped); {
	case err != nil:
		return err
	case e.Kind == sharedEntry && inPlace: // only its mode
		return nil
	case !now.Mode().IsRegular() || !c.keeps():
		return c.newEntry(local, path, false)
	case inPlace && !e.ByOption && now.Size() > stamped.Size() && c.dir.contents.manifest.Writes.IsLog(path, stamped.Size() == 0):
		if grew, err := startsWith(local, e.Source); err != nil {
			return err
		} else if grew {
			return c.keepAppended(local, Change{Path: path}, stamped.Size())
		}
		fallthrough
	default:
		return c.keepWritten(local, Change{Path: path, InPlace: inPlace})
	}
}

func sharedFileError(path string) error {
	return fmt.Errorf("%s was rewritten while the tasks shared it, as it is too large for each to have a copy;"+
		" write under a new name or in $TMPDIR, or move the old file away first", path)
}

func (c *collector) nextFile(change *Change) (string, error) {
	change.File = filepath.Join(keptFiles, strconv.Itoa(len(c.left.Files)))
	return filepath.Join(c.left.Dir, change.File), os.MkdirAll(filepath.Join(c.left.Dir, keptFiles), 0o777)
}

func (c *collector) keepWritten(local string, change Change) error {
	if c.touched = true; !c.succeeded {
		return nil
	}
	kept, err := c.nextFile(&change)
	change.Kind = Written
	if c.add(change); err != nil {
		return err
	}
	return move(local, kept)
}

func (c *collector) keepAppended(local string, change Change, offset int64) error {
	kept, err := c.nextFile(&change)
	change.Kind = Appended
	if c.add(change); err != nil {
		return err
	} else if offset == 0 {
		return move(local, kept)
	}
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	return createFile(kept, 0o644, f)
}

// findMoves looks again at the links that the task seems to have made. Some
// are gostream's own under a new name, and some lead into the task's directory.
func (c *collector) findMoves() {
	if !slices.ContainsFunc(c.left.Files, func(change Change) bool { return change.Kind == MadeLink }) {
		return
	}
	origins, launch := c.dir.top.plan.origins(), c.dir.pool.layout.LaunchDir
	for i := range c.left.Files {
		change := &c.left.Files[i]
		switch origin := origins[change.Target]; {
		case change.Kind != MadeLink:
		case origin != "" && !leadsTo(filepath.Join(c.dir.Work, origin), change.Target):
			change.Kind, change.Target = Moved, origin
		case origin != "":
			change.Target = filepath.Join(launch, origin)
		case strings.HasPrefix(change.Target, c.dir.top.path+"/"):
			change.Target, _ = filepath.Rel(filepath.Join(c.dir.Work, change.Path, ".."), change.Target) // both are absolute
		}
	}
}

// startsWith reports whether one file begins with all of another.
func startsWith(name, prefixName string) (bool, error) {
	f, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer f.Close()
	prefix, err := os.Open(prefixName)
	if err != nil {
		return false, err
	}
	defer prefix.Close()
	for want, got := make([]byte, 64<<10), make([]byte, 64<<10); ; {
		n, err := prefix.Read(want)
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if _, err := io.ReadFull(f, got[:n]); err != nil || !bytes.Equal(want[:n], got[:n]) {
			return false, err
		}
	}
}
