package stage

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"gostream/internal/store"
)

// A Delivery is a step's changes, made ready so that only renames remain.
type Delivery struct {
	// ToOutput are the files, of this step and the earlier ones, that belong in the job's output. Only the last step's has any.
	ToOutput []Move

	w     *Workspace
	ready []readyChange // by path
}

// A readyChange is a pendingChange that Prepare has checked.
type readyChange struct {
	pendingChange
	to string
	// draft is the new file, under a temporary name on the disk where it belongs. One that is Moved gets there in Commit.
	draft string
	// overwrite keeps the file that is there, with its owner and its other names, and replaces the content.
	overwrite bool
}

// errChangedMeanwhile spares what the user, or another job, wrote.
var errChangedMeanwhile = errors.New("something else changed it while the job ran")

// Prepare brings the pending files to the launch directory's disk, so that a
// lack of room or of rights shows before the step's output is published.
//
// After the last step a file that cannot be delivered goes to the output, with
// a warning, provided that no older version stays to be taken for it. Anything
// else is an error. The delivery must be closed.
func (w *Workspace) Prepare(last bool) (*Delivery, error) {
	d := &Delivery{w: w}
	if w.config.DryRun {
		return d, nil
	}
	moved := w.movedAway()
	for _, path := range slices.Sorted(maps.Keys(w.pending)) {
		ready, err := w.prepare(w.pending[path], moved)
		// What a task put under the old name would replace a file that stays.
		mustMove := ready.Kind == Moved && w.pending[ready.Target].Kind != Unlinked
		switch {
		case err == nil:
			d.ready = append(d.ready, ready)
		case last && !mustMove && (ready.New || errors.Is(err, errChangedMeanwhile)):
			where := ""
			if w.sendToOutput(ready.pendingChange, ""); ready.File != "" {
				where = "; the task's version is in the output's " + filepath.Dir(w.toOutput[len(w.toOutput)-1].To)
			}
			w.config.Warn(fmt.Sprintf("%s did not reach the launch directory: %v%s", path, store.WithoutNames(err), where))
		default:
			d.Close()
			return nil, fmt.Errorf("a task changed %s, which cannot be done in the launch directory: %w", path, store.WithoutNames(err))
		}
	}
	if last {
		d.ToOutput = w.toOutput
	}
	return d, nil
}

// prepare checks one change and makes its draft. moved is from movedAway.
func (w *Workspace) prepare(change pendingChange, moved map[string]bool) (r readyChange, err error) {
	r = readyChange{pendingChange: change, to: w.real(change.Path)}
	if change.InPlace {
		r.to = store.RealName(r.to)
	}
	now, err := os.Stat(r.to)
	present := err == nil
	copied, wasCopied := w.copies[change.Path]
	dir, vacated := filepath.Dir(r.to), false
	for path := change.Path; !isAbove(path); path = filepath.Dir(path) {
		if moved[path] {
			dir, vacated = filepath.Dir(w.real(path)), true
		}
	}
	switch {
	case vacated: // what is there now leaves first, and must not take the draft along
		present = false
	case change.Kind == Unlinked, change.Kind == MadeFolder && present && now.IsDir(), change.Kind == Removed && !exists(r.to):
		return r, nil
	case change.New && exists(r.to) && w.config.Remote:
		return r, errors.New("a file of that name is there, which tasks on other machines did not see")
	case change.New && exists(r.to), !change.New && wasCopied && present && !sameContent(now, copied.original):
		return r, errChangedMeanwhile
	case change.Kind != Removed && isFolder(r.to) && !w.empties(change.Path):
		return r, syscall.EISDIR
	}
	for !isFolder(store.RealName(dir)) {
		dir = filepath.Dir(dir)
	}
	writable := unix.Access(dir, unix.W_OK)
	draftName := filepath.Join(dir, ownPrefix+rand.Text())
	if change.Kind == Moved {
		r.draft = draftName
	}
	if change.Kind != Written {
		return r, writable
	}
	if change.InPlace && present {
		stat := now.Sys().(*syscall.Stat_t)
		if r.overwrite = writable != nil || stat.Nlink > 1 || int(stat.Uid) != os.Geteuid(); r.overwrite {
			if err := unix.Access(r.to, unix.W_OK); err != nil || writable != nil {
				return r, err
			}
		}
	}
	r.draft = draftName
	if err := draft(change.local, r.draft, present); err != nil {
		os.Remove(r.draft)
		return r, err
	}
	return r, nil
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// empties reports whether the pending changes remove all that a folder holds.
func (w *Workspace) empties(dir string) bool {
	entries, err := list(w.real(dir))
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		path := filepath.Join(dir, e.Name())
		return w.pending[path].Kind != Removed || e.IsDir() && !w.empties(path)
	})
}

// draft gives the user a file of their own. One that replaces another is synced, so that a crash leaves one of the two.
func draft(from, to string, replaces bool) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.Sys().(*syscall.Stat_t).Nlink > 1 {
		err = copyFile(from, to, info.Mode().Perm())
	} else {
		err = LinkOrCopy(from, to)
	}
	if err != nil || !replaces {
		return err
	}
	f, err := os.Open(to)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Files returns how many files the launch directory is to receive.
func (d *Delivery) Files() (n int) {
	for _, r := range d.ready {
		if r.Kind == Written {
			n++
		}
	}
	return n
}

// Commit makes the changes in the launch directory.
func (d *Delivery) Commit() error {
	w := d.w
	if w.config.DryRun {
		return nil
	}
	var problems []error
	try := func(r readyChange, o outcome, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("deliver %s: %w", r.Path, err))
		} else if o != "" {
			w.outcomes[o], w.delivered[r.Path] = append(w.outcomes[o], r.Path), true
		}
	}
	// What moves is taken aside first, as its old name may be removed or filled anew.
	changes := slices.Clone(d.ready)
	for _, r := range d.ready {
		if r.Kind != Moved {
			continue
		}
		if err := move(w.real(r.Target), r.draft); err != nil {
			try(r, "", err)
			changes = slices.DeleteFunc(changes, func(c readyChange) bool { return c.Path == r.Path || c.Kind != Moved && within(c.Path, r.Target) })
		}
	}
	for _, r := range slices.Backward(changes) {
		if r.Kind == Removed || r.Kind != MadeFolder && isFolder(r.to) {
			// A folder stays if it still holds something, such as an input.
			if err := os.Remove(r.to); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
				try(r, removed, err)
			}
		}
	}
	holdsContested := map[string]bool{}
	for _, path := range w.outcomes[contested] {
		for ; !isAbove(path); path = filepath.Dir(path) {
			holdsContested[filepath.Dir(path)] = true
		}
	}
	for _, r := range changes {
		switch {
		case r.Kind == MadeFolder && !r.New && !isFolder(store.RealName(r.to)):
			try(r, arrived, cmp.Or(os.RemoveAll(r.to), os.MkdirAll(r.to, r.Mode|0o700)))
		case r.Kind == MadeFolder && !holdsContested[r.Path] && !exists(r.to):
			try(r, arrived, os.MkdirAll(r.to, r.Mode|0o700))
		case r.Kind == Written || r.Kind == Moved || r.Kind == MadeLink:
			try(r, arrived, cmp.Or(os.MkdirAll(filepath.Dir(r.to), 0o777), r.install()))
		}
	}
	// The draft of what was moved is the user's only copy, which Close must spare.
	d.ready = slices.DeleteFunc(d.ready, func(r readyChange) bool { return r.Kind == Moved })
	// The launch directory now differs, so the next step's tasks need new links.
	if len(w.pending) > 0 || len(w.outcomes) > 0 {
		w.views = nil
	}
	clear(w.pending)
	return errors.Join(problems...)
}

func (r readyChange) install() error {
	if r.Kind == MadeLink {
		if err := os.Remove(r.to); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.Symlink(r.Target, r.to)
	}
	if !r.overwrite {
		// A file that is mounted by itself cannot be replaced.
		if err := os.Rename(r.draft, r.to); r.Kind == Moved || !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	if r.draft != "" {
		os.Remove(r.draft) // it held the room
	}
	from, err := os.Open(r.local)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(r.to, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Close removes the drafts that Commit has not used.
func (d *Delivery) Close() {
	for _, r := range d.ready {
		if r.draft != "" {
			os.Remove(r.draft)
		}
	}
}
