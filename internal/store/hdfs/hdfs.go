// Package hdfs is the store for real HDFS clusters, with or without high availability.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/colinmarc/hdfs/v2"

	"gostream/internal/store"
)

func describe(p store.Path, file fs.FileInfo) store.Info {
	f := file.(*hdfs.FileInfo)
	return store.Info{
		Path: p, Size: f.Size(), Mode: f.Mode(), ModTime: f.ModTime(), AccessTime: f.AccessTime(),
		Owner: f.Owner(), Group: f.OwnerGroup(), BlockSize: f.BlockSize(), Replication: f.Replication(),
		Version: fmt.Sprintf("%d.%d.%d", f.Sys().(*hdfs.FileStatus).GetFileId(), f.ModTime().UnixMilli(), f.Size()),
	}
}

// sameInode is true of one file before and after an append or a rename.
func sameInode(a, b store.Info) bool {
	inode, _, _ := strings.Cut(a.Version, ".")
	return strings.HasPrefix(b.Version, inode+".")
}

// checkReplicated refuses erasure-coded files, whose stripes the client would take for whole blocks.
func checkReplicated(file fs.FileInfo) error {
	if file.Sys().(*hdfs.FileStatus).GetEcPolicy() != nil {
		return fmt.Errorf("%w: the file is erasure-coded; use a directory with the REPLICATION policy", errors.ErrUnsupported)
	}
	return nil
}

// stat gives syscall.ENOTDIR for a path that leads through a file.
func (c *cluster) stat(ctx context.Context, p store.Path) (info store.Info, err error) {
	err = c.call(ctx, func(client *hdfs.Client) error {
		file, err := client.Stat(p.Name)
		if err == nil {
			info = describe(p, file)
		}
		return err
	})
	return info, c.notDirIfThroughFile(ctx, p, err)
}

// notDirIfThroughFile corrects the name node, which denies access to a path that leads through a file.
func (c *cluster) notDirIfThroughFile(ctx context.Context, p store.Path, err error) error {
	if errors.Is(err, fs.ErrPermission) && !p.IsRoot() {
		if parent, err := c.stat(ctx, p.Dir()); errors.Is(err, syscall.ENOTDIR) || err == nil && !parent.IsDir() {
			return syscall.ENOTDIR
		}
	}
	return err
}

func (c *cluster) Stat(ctx context.Context, p store.Path) (store.Info, error) {
	info, err := c.stat(ctx, p)
	if errors.Is(err, syscall.ENOTDIR) {
		err = syscall.ENOENT
	}
	return info, err
}

func (c *cluster) Lstat(ctx context.Context, p store.Path) (store.Info, error) { return c.Stat(ctx, p) }

func (c *cluster) List(ctx context.Context, dir store.Path) (entries []store.Info, err error) {
	self, err := c.Stat(ctx, dir)
	if err != nil {
		return nil, err
	}
	if !self.IsDir() {
		return nil, syscall.ENOTDIR
	}
	err = c.call(ctx, func(client *hdfs.Client) error {
		files, err := client.ReadDir(dir.Name)
		for _, file := range files {
			entries = append(entries, describe(dir.Join(file.Name()), file))
		}
		return err
	})
	return entries, err
}

// umaskIn returns the umask for what is made in dir, which need not exist yet.
// A default ACL takes the umask's place. Java's client leaves that choice to the
// name node, by sending the mode both masked and not; this one sends only one.
func (c *cluster) umaskIn(client *hdfs.Client, dir store.Path) (fs.FileMode, error) {
	for ; c.aclBeatsUmask; dir = dir.Dir() {
		acl, err := client.GetAclStatus(dir.Name)
		_, refused := errors.AsType[exception](err) // as when ACLs are switched off
		switch {
		case errors.Is(err, fs.ErrNotExist) && !dir.IsRoot():
		case err == nil && slices.ContainsFunc(acl.Entries, func(e hdfs.AclEntry) bool { return e.Scope == hdfs.AclDefaultScope }):
			return 0, nil
		case err == nil, refused, errors.Is(err, fs.ErrPermission):
			return c.umask, nil
		default:
			return 0, err
		}
	}
	return c.umask, nil
}

func (c *cluster) MkdirAll(ctx context.Context, dir store.Path) error {
	err := c.call(ctx, func(client *hdfs.Client) error {
		umask, err := c.umaskIn(client, dir.Dir())
		if err != nil {
			return err
		}
		return client.MkdirAll(dir.Name, 0o777&^umask)
	})
	if errors.Is(err, fs.ErrExist) {
		return syscall.ENOTDIR
	}
	return c.notDirIfThroughFile(ctx, dir, err)
}

// Rename works around a client that can only ask for the target to be
// overwritten. A file first claims its new name with an empty one, which only
// one creator can do. A directory relies on HDFS, which overwrites no file with
// it, and no directory that holds anything.
func (c *cluster) Rename(ctx context.Context, from, to store.Path) error {
	source, err := c.Stat(ctx, from)
	if err != nil {
		return err
	}
	if _, err := c.Stat(ctx, to); err == nil {
		return syscall.EEXIST
	}
	if !source.IsDir() {
		if _, err := c.createFile(ctx, to, source.Mode.Perm()); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // a claim must not be left standing
	if err = c.overwrite(ctx, from, to); err == nil {
		return nil
	}
	switch target, statErr := c.Stat(ctx, to); {
	case statErr != nil:
	case sameInode(source, target): // it was only the reply that was lost
		return nil
	case source.IsDir():
		return syscall.EEXIST
	case target.Size == 0:
		_ = c.Remove(ctx, to)
	}
	return err
}

func (c *cluster) overwrite(ctx context.Context, from, to store.Path) error {
	return c.call(ctx, func(client *hdfs.Client) error { return client.Rename(from.Name, to.Name) })
}

func (c *cluster) Remove(ctx context.Context, p store.Path) error {
	return c.call(ctx, func(client *hdfs.Client) error { return client.Remove(p.Name) })
}

func (c *cluster) RemoveAll(ctx context.Context, p store.Path) error {
	return c.call(ctx, func(client *hdfs.Client) error { return client.RemoveAll(p.Name) })
}

func (c *cluster) Chmod(ctx context.Context, p store.Path, mode fs.FileMode) error {
	bits := mode.Perm()
	if mode&fs.ModeSticky != 0 {
		bits |= syscall.S_ISVTX
	}
	return c.call(ctx, func(client *hdfs.Client) error { return client.Chmod(p.Name, bits) })
}

func (c *cluster) Chown(ctx context.Context, p store.Path, owner, group string) error {
	return c.call(ctx, func(client *hdfs.Client) error { return client.Chown(p.Name, owner, group) })
}

func (c *cluster) SyncDir(context.Context, store.Path) error { return nil }
