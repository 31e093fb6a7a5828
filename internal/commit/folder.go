package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"gostream/internal/scratch"
	"gostream/internal/store"
)

// A folder is an output on a store that can rename.
//
// No lock has to work for two jobs' parts to stay apart. Each job's draft lies
// under a name of its own, and a job that takes over a staging folder renames
// that away, after which its owner can publish nothing.
type folder struct {
	*draft
	target   Target
	place    store.Path   // the target, behind any link
	root     store.Path   // this job's alone; holds the draft
	claim    *scratch.Dir // the staging folder around root; nil on HDFS
	parents  []store.Path // made for this output, innermost first
	holdsOld bool         // root has the only copy of the output that was to be replaced
}

const (
	// innerStagingName is the staging folder of an output that must hold its own.
	innerStagingName = ".staging.gostream"
	// ownerName is an empty file in a job's root. Tasks would make the root again after a takeover, but not this.
	ownerName = "owner"
)

// maxStagedName leaves room within a file name's 255 bytes.
const maxStagedName = 200

// Staging returns the hidden folder in which a local target's output grows: beside
// the target, or in it if it is a mount point or its parent cannot be written.
func (t Target) Staging() store.Path {
	place := t.place()
	if place.IsLocal() {
		// The error is that of a target that does not exist yet.
		if mounted, err := mountinfo.Mounted(place.Name); mounted || err == nil && unix.Access(place.Dir().Name, unix.W_OK) != nil {
			return place.Join(innerStagingName)
		}
	}
	name := place.Base()
	if len(name) > maxStagedName {
		name = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
	}
	return place.Dir().Join("." + name + ".gostream")
}

func (t Target) place() store.Path {
	if _, ok := t.Stores.LocalName(t.Path); ok {
		return t.resolve(t.Path)
	}
	return t.Path
}

func beginFolder(ctx context.Context, t Target, work *scratch.Dir) (*folder, error) {
	f := &folder{target: t, place: t.place()}
	err := f.makeParents(ctx)
	if err == nil {
		err = f.claimRoot(ctx, work)
	}
	if err == nil {
		err = f.inheritAccess(ctx)
	}
	switch {
	case errors.Is(err, scratch.ErrInUse):
		return nil, t.exists(fmt.Sprintf("another job is writing it (if none is, remove %s)", t.Staging()))
	case err != nil:
		f.Close()
		return nil, t.unwritable(err)
	}
	return f, nil
}

func (f *folder) makeParents(ctx context.Context) error {
	for dir := f.place.Dir(); !dir.IsRoot(); dir = dir.Dir() {
		if _, err := f.target.Stores.Stat(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.parents = append(f.parents, dir)
	}
	if len(f.parents) == 0 {
		return nil
	}
	return f.target.Stores.MkdirAll(ctx, f.place.Dir())
}

// claimRoot starts the draft in the staging folder, and clears what a killed job left there.
func (f *folder) claimRoot(ctx context.Context, work *scratch.Dir) (err error) {
	staging := f.target.Staging()
	if staging.IsLocal() {
		if f.claim, err = scratch.Claim(staging.Name, 0o777); err != nil {
			return err
		}
		return errors.Join(work.Adopt(f.claim), f.claim.Subfolder(func(path string) error { return f.startDraft(ctx, store.Local(path)) }))
	}
	// HDFS has no locks, so the name says whose folder it is. Containers may share a host's name and a pid.
	stores, prefix := f.target.Stores, staging.Base()+"-"+scratch.Host()+"-"
	siblings, err := stores.List(ctx, staging.Dir())
	if errors.Is(err, fs.ErrPermission) { // a drop box can be written to, but not listed
		err = nil
	}
	for _, sibling := range siblings {
		owner, ours := strings.CutPrefix(sibling.Path.Base(), prefix)
		owner, _, _ = strings.Cut(owner, "-")
		if pid, bad := strconv.Atoi(owner); ours && bad == nil && pid > 0 && (pid == os.Getpid() || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)) {
			err = errors.Join(err, stores.RemoveAll(ctx, sibling.Path))
		}
	}
	if err != nil {
		return err
	}
	return f.startDraft(ctx, staging.Dir().Join(fmt.Sprint(prefix, os.Getpid(), "-", rand.Text()[:10])))
}

func (f *folder) startDraft(ctx context.Context, root store.Path) (err error) {
	f.root = root
	if err := createEmpty(ctx, f.target.Stores, root.Join(ownerName)); err != nil {
		return err
	}
	f.draft, err = newDraft(ctx, f.target.Stores, root)
	return err
}

// finishDraft makes the draft the whole output. Its checks come last, since every write makes missing folders.
func (f *folder) finishDraft(ctx context.Context, mark bool) error {
	err := cmp.Or(f.parts.writeManifest(ctx, f.stores, f.dir), f.inheritAccess(ctx))
	if err == nil && mark {
		err = markSuccess(ctx, f.stores, f.dir)
	}
	if err == nil {
		err = f.parts.verify(ctx, f.stores, f.dir)
	}
	if _, gone := f.stores.Stat(ctx, f.root.Join(ownerName)); errors.Is(gone, fs.ErrNotExist) {
		return &RefusedError{fmt.Errorf("%s was removed while the job ran; another job may have taken over the output %s", f.root, f.target.Path)}
	} else if err == nil {
		return gone
	}
	return err
}

func (f *folder) Publish(ctx context.Context, mark bool) error {
	if err := f.finishDraft(ctx, mark); err != nil {
		return err
	}
	dirs := f.parts.folders()
	if err := forEach(ctx, len(dirs), func(ctx context.Context, i int) error { return f.stores.SyncDir(ctx, f.dir.Join(dirs[i])) }); err != nil {
		return err
	}
	replaces, err := f.target.Check(ctx) // again, as a job can be long
	if err != nil {
		return &RefusedError{err}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	undo, err := f.move(ctx, replaces)
	if errors.Is(err, fs.ErrExist) && !f.holdsOld {
		return &RefusedError{f.target.exists("it appeared while the job ran")}
	} else if err != nil {
		return err
	}
	if err := f.syncParents(ctx); err != nil {
		return errors.Join(err, undo())
	}
	return nil
}

// syncParents makes the output's name durable, with the folders that were made for it. Those then stay.
func (f *folder) syncParents(ctx context.Context) error {
	for _, made := range slices.Insert(f.parents, 0, f.place) {
		if err := f.stores.SyncDir(ctx, made.Dir()); err != nil {
			return err
		}
	}
	f.parents = nil
	return nil
}

// Close does its best; a later job for the same output clears what stays.
func (f *folder) Close() {
	if f.holdsOld {
		return
	}
	ctx, cancel := cleanUpContext()
	defer cancel()
	if f.root != (store.Path{}) {
		_ = f.target.Stores.RemoveAll(ctx, f.root)
	}
	if f.claim != nil {
		f.claim.Remove()
	}
	for _, dir := range f.parents {
		_ = f.target.Stores.Remove(ctx, dir) // only if empty
	}
}
