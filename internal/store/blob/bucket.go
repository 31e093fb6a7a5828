// Package blob presents S3, Azure Blob Storage and Google Cloud Storage as stores.
//
// A directory is a prefix that some object has, or a marker object of the kind
// that Hadoop's connectors write. That and all else that the clouds share is
// written once, above the cloud interface, which each implements on its own SDK.
package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"gostream/internal/store"
)

// A bucket makes files and directories of a cloud's objects.
type bucket struct {
	*client
	cloud cloud
}

func keyOf(p store.Path) string { return p.Name[1:] }

func prefixOf(dir store.Path) string { return strings.TrimPrefix(keyOf(dir)+"/", "/") }

func (o object) info(p store.Path) store.Info {
	// Hadoop shows objects as the caller's own, open to all.
	owner := store.UserName()
	info := store.Info{Path: p, Mode: fs.ModeDir | 0o777, ModTime: o.modified, Owner: owner, Group: owner}
	if o.modified.IsZero() {
		info.ModTime = time.Unix(0, 0)
	}
	if !o.isDir() {
		info.Mode, info.Size, info.Version, info.Replication = 0o666, o.size, o.version, 1
	}
	info.AccessTime = info.ModTime
	return info
}

// walk gives visit each page, until it returns an error or fs.SkipAll.
func (b *bucket) walk(ctx context.Context, q listing, visit func([]object) error) error {
	for token := ""; ; {
		page, next, err := b.cloud.list(ctx, q, token)
		if err == nil {
			err = visit(page)
		}
		switch {
		case errors.Is(err, fs.SkipAll):
			return nil
		case err != nil || next == "":
			return err
		case next == token:
			return errors.New("the server keeps sending the same page of the listing")
		}
		token = next
	}
}

// probeDir finds out whether dir has a marker inside it, and whether it has anything else.
func (b *bucket) probeDir(ctx context.Context, dir store.Path) (marked, filled bool, err error) {
	q := listing{prefix: prefixOf(dir), pageSize: 2}
	err = b.walk(ctx, q, func(page []object) error {
		for _, o := range page {
			if o.key != q.prefix {
				filled = true
				return fs.SkipAll
			}
			marked = true
		}
		return nil
	})
	return marked, filled, err
}

func (b *bucket) Stat(ctx context.Context, p store.Path) (store.Info, error) {
	missing := error(syscall.ENOENT)
	if !p.IsRoot() {
		o, err := b.cloud.head(ctx, keyOf(p))
		switch {
		case err == nil:
			return o.info(p), nil
		case errors.Is(err, fs.ErrPermission): // rights to a prefix don't cover its name without the slash
			missing = err
		case !errors.Is(err, fs.ErrNotExist):
			return store.Info{}, err
		}
	}
	marked, filled, err := b.probeDir(ctx, p)
	if err != nil || !marked && !filled && !p.IsRoot() {
		return store.Info{}, cmp.Or(err, missing)
	}
	return object{isMarker: true}.info(p), nil
}

func (b *bucket) Lstat(ctx context.Context, p store.Path) (store.Info, error) { return b.Stat(ctx, p) }

func (b *bucket) List(ctx context.Context, dir store.Path) ([]store.Info, error) {
	var entries []store.Info
	subdirs := map[string]bool{} // a marker and a prefix may both stand for one
	q := listing{prefix: prefixOf(dir), delimiter: "/", pageSize: fullPage}
	err := b.walk(ctx, q, func(page []object) error {
		for _, o := range page {
			name := strings.TrimSuffix(strings.TrimPrefix(o.key, q.prefix), "/")
			if o.key == q.prefix || o.isLegacyMarker() || o.isDir() && subdirs[name] {
				continue
			}
			if name == "." || name == ".." || name != path.Base(name) {
				return fmt.Errorf(`no path can reach the key %q, which has an empty, "." or ".." name in it: rename it`, o.key)
			}
			if o.isDir() {
				subdirs[name] = true
			}
			entries = append(entries, o.info(dir.Join(name)))
		}
		return nil
	})
	if err != nil || len(entries) > 0 {
		return entries, err
	}
	self, err := b.Stat(ctx, dir)
	if err == nil && !self.IsDir() {
		err = syscall.ENOTDIR
	}
	return nil, err
}

func (b *bucket) MkdirAll(ctx context.Context, dir store.Path) error {
	old, err := b.Stat(ctx, dir)
	switch {
	case err == nil && !old.IsDir():
		return syscall.ENOTDIR
	case !errors.Is(err, fs.ErrNotExist) || dir.IsRoot():
		return err
	}
	// The caller's rights may begin below the parent.
	if err := b.MkdirAll(ctx, dir.Dir()); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return b.cloud.markDir(ctx, keyOf(dir))
}

func (b *bucket) Rename(context.Context, store.Path, store.Path) error { return store.ErrCrossStore }

func (b *bucket) Append(context.Context, store.Path) (store.Writer, error) {
	return nil, fmt.Errorf("%w: an object cannot be added to", errors.ErrUnsupported)
}

func (b *bucket) Chmod(context.Context, store.Path, fs.FileMode) error {
	return fmt.Errorf("%w: objects have no permission bits", errors.ErrUnsupported)
}

func (b *bucket) Chown(context.Context, store.Path, string, string) error {
	return fmt.Errorf("%w: objects have no owners", errors.ErrUnsupported)
}

func (b *bucket) SyncDir(context.Context, store.Path) error { return nil }
