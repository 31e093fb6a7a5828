package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gostream/internal/store"
)

// oldName is where, in a job's root, the output goes that is being replaced.
const oldName = "old"

// move gives the draft its name. What had the name ends up in the staging folder.
func (f *folder) move(ctx context.Context, replaces bool) (undo func() error, err error) {
	r := &renames{ctx: ctx, stores: f.stores}
	swap := func() error { return exchange(f.dir.Name, f.place.Name) }
	switch {
	case !replaces:
		err = r.rename(f.dir, f.place)
	case f.place.Contains(f.root):
		err = f.replaceEntries(ctx, r)
	case f.place.IsLocal() && swap() == nil:
		return swap, nil
	default:
		if err = r.rename(f.place, f.root.Join(oldName)); err == nil {
			err = r.rename(f.dir, f.place)
		} else if f.place.IsLocal() {
			// It lies in an overlay's lower layer, or is another user's in a sticky folder.
			err = f.replaceEntries(ctx, r)
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.rollBack(r))
	}
	return func() error { return f.rollBack(r) }, nil
}

// rollBack undoes r. If that fails with the old output moved aside, Close leaves it there.
func (f *folder) rollBack(r *renames) error {
	err, aside := r.undo(), f.root.Join(oldName)
	if err != nil && aside.Contains(r.done[0][1]) {
		f.holdsOld = true
		return fmt.Errorf("the old output could not be put back, and is in %s until the next job for this output: %w", aside, err)
	}
	return err
}

// replaceEntries replaces what a folder holds, where the folder itself cannot move.
// Wherever it is cut short there is no _SUCCESS, and the manifest covers what is there.
func (f *folder) replaceEntries(ctx context.Context, r *renames) error {
	aside := f.root.Join(oldName)
	old, err := f.namesInOrder(ctx, f.place)
	if err != nil {
		return err
	}
	fresh, err := f.namesInOrder(ctx, f.dir)
	if err = cmp.Or(err, f.stores.MkdirAll(ctx, aside)); err != nil {
		return err
	}
	for _, name := range slices.Backward(old) {
		if name == lostAndFound {
			continue
		}
		err := r.rename(f.place.Join(name), aside.Join(name))
		if errors.Is(err, store.ErrCrossStore) { // a subfolder in a lower layer can only be deleted
			err = f.stores.RemoveAll(ctx, f.place.Join(name))
		}
		if err == nil && name == successName {
			err = f.stores.SyncDir(ctx, f.place)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range fresh {
		if name == successName {
			if err := f.stores.SyncDir(ctx, f.place); err != nil {
				return err
			}
		}
		if err := r.rename(f.dir.Join(name), f.place.Join(name)); err != nil {
			return err
		}
	}
	return f.stores.SyncDir(ctx, f.place)
}

// namesInOrder lists an output with the manifest first and _SUCCESS last.
func (f *folder) namesInOrder(ctx context.Context, dir store.Path) (names []string, err error) {
	entries, err := f.stores.List(ctx, dir)
	for _, entry := range entries {
		if name := entry.Path.Base(); name != innerStagingName {
			names = append(names, name)
		}
	}
	rank := map[string]int{store.ManifestName: -1, successName: 1}
	slices.SortStableFunc(names, func(a, b string) int { return rank[a] - rank[b] })
	return names, err
}

// renames is a series of renames that can be taken back.
type renames struct {
	ctx    context.Context
	stores *store.Stores
	done   [][2]store.Path
}

func (r *renames) rename(from, to store.Path) error {
	err := r.stores.Rename(r.ctx, from, to)
	if err == nil {
		r.done = append(r.done, [2]store.Path{from, to})
	}
	return err
}

// undo stops at its first failure, so that an old _SUCCESS never returns to less than the old output.
func (r *renames) undo() error {
	for _, step := range slices.Backward(r.done) {
		if err := r.stores.Rename(r.ctx, step[1], step[0]); err != nil {
			return err
		}
	}
	return nil
}

// inheritAccess gives the draft the access rights of the folder that it will replace, if there is one.
func (f *folder) inheritAccess(ctx context.Context) error {
	old, err := f.stores.Stat(ctx, f.place)
	if err != nil || !old.IsDir() {
		return nil //nolint:nilerr // Check reports what is wrong with the target
	}
	return copyAccess(ctx, f.stores, old, f.dir)
}

// copyAccess copies the mode, and as far as the user may the owner, the group and the access control lists.
func copyAccess(ctx context.Context, stores *store.Stores, from store.Info, to store.Path) error {
	if stores.Chown(ctx, to, from.Owner, from.Group) != nil {
		_ = stores.Chown(ctx, to, "", from.Group)
	}
	if to.IsLocal() {
		copyAttributes(from.Path.Name, to.Name)
	}
	if now, err := stores.Stat(ctx, to); err != nil || now.Mode == from.Mode {
		return err // some file systems have one mode for all, and refuse any chmod
	}
	return stores.Chmod(ctx, to, from.Mode&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky))
}

// copyAttributes copies the extended attributes that it may. Linux keeps access control lists in those.
func copyAttributes(from, to string) {
	const longest = 64 << 10 // Linux's limit on a value, and on the list of names
	buffer := make([]byte, longest)
	n, _ := unix.Listxattr(from, buffer)
	for name := range strings.SplitSeq(string(buffer[:max(n, 0)]), "\x00") {
		if n, err := unix.Getxattr(from, name, buffer); err == nil {
			_ = unix.Setxattr(to, name, buffer[:n], 0)
		}
	}
}
