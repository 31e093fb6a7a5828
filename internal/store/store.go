// Package store reaches bytes by URL: on local disks, in the embedded stand-in
// for HDFS, and in the remote stores that other packages register.
//
// Every store keeps one contract, which package storetest checks. A file being
// written is invisible until it is committed, and nothing is replaced unasked.
// A failed operation returns an *fs.PathError, whose cause matches
// fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, syscall.ENOTDIR,
// syscall.EISDIR or syscall.ENOTEMPTY where one of them applies.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

var (
	// ErrBadPattern means that a glob is malformed.
	ErrBadPattern = errors.New("Illegal file pattern")
	// ErrCrossStore means that a move needs a copy.
	ErrCrossStore = errors.New("cannot rename from one store or device to another")
	// ErrChanged means that a file is no longer the one that was listed.
	ErrChanged = errors.New("the file changed while it was being read")
	// ErrRoot is the refusal to remove a whole store.
	ErrRoot = errors.New("refusing to remove the root of a store")
)

// ManifestName is the file in which a job lists what else it wrote in its output. It holds no data, so listings, wildcards and merges pass it over.
const ManifestName = ".output-manifest"

// Info describes a file or directory.
type Info struct {
	Path                Path
	Size                int64
	Mode                fs.FileMode
	StillOpen           bool // a writer has it open on real HDFS; only Stores.Measure knows
	ModTime, AccessTime time.Time
	Owner, Group        string // names, or numeric ids that have none
	BlockSize           int64  // of a file on HDFS, real or embedded; else 0
	Replication         int
	Version             string // changes whenever the content may have
	Sample              uint32 // a checksum of some of the content, from Stores.Sample; else 0
}

// IsDir reports whether i describes a directory.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// CreateOptions say how a file comes to be.
type CreateOptions struct {
	// Without Replace, an existing file gives fs.ErrExist, from Commit at the latest.
	Replace bool
	// Private means that nobody looks at this name yet. The file may be
	// written in place, and syncing its directory is left to the caller.
	Private bool
	// Temporary means that the file need not survive a crash, so a local disk is never made to write it.
	Temporary bool
	// Mode holds the permissions, before the umask. Zero is the store's default.
	Mode fs.FileMode
}

// A Writer writes one file. It is for one goroutine, and must end in Commit or Abort.
type Writer interface {
	io.Writer
	// Commit makes all that was written durable and visible, or fails and leaves nothing.
	Commit() error
	// Abort leaves nothing, even if the context has ended. After Commit it does nothing.
	Abort()
}

// A Store is one file system, bucket or container. Its methods are safe for
// concurrent use; those of Stores say what they promise.
type Store interface {
	Stat(ctx context.Context, p Path) (Info, error)
	Lstat(ctx context.Context, p Path) (Info, error)
	List(ctx context.Context, dir Path) ([]Info, error) // in any order
	Open(ctx context.Context, file Info, offset int64) (io.ReadCloser, error)
	Create(ctx context.Context, p Path, opts CreateOptions) (Writer, error)
	Append(ctx context.Context, p Path) (Writer, error)
	MkdirAll(ctx context.Context, dir Path) error
	Rename(ctx context.Context, from, to Path) error
	Remove(ctx context.Context, p Path) error
	RemoveAll(ctx context.Context, p Path) error
	Chmod(ctx context.Context, p Path, mode fs.FileMode) error
	Chown(ctx context.Context, p Path, owner, group string) error
	SyncDir(ctx context.Context, dir Path) error
	Close() error
}

// Fail returns err as an *fs.PathError about p, in place of any such wrapper
// that it has. It returns nil for nil.
func Fail(op string, p Path, err error) error {
	if err == nil {
		return nil
	}
	if outer, ok := err.(*fs.PathError); ok { //nolint:errorlint // a deeper one is about another file
		err = outer.Err
	}
	name := p.String()
	if p.IsLocal() {
		name = p.Name
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
