package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sort"

	"github.com/colinmarc/hdfs/v2"

	"gostream/internal/store"
)

func (c *cluster) Open(ctx context.Context, file store.Info, offset int64) (io.ReadCloser, error) {
	return c.caller.Read(ctx, file, offset, func(offset int64) (io.ReadCloser, error) {
		client, err := c.connect()
		if err != nil {
			return nil, c.explain(err)
		}
		r, _, err := openFile(client, file)
		if err == nil {
			_, err = r.Seek(offset, io.SeekStart)
		}
		return r, c.explain(err)
	})
}

func (c *cluster) Measure(ctx context.Context, file store.Info) (measured store.Info, err error) {
	err = c.call(ctx, func(client *hdfs.Client) (err error) {
		_, measured, err = openFile(client, file) // the reader holds nothing until it reads a byte
		return err
	})
	return measured, err
}

// openFile returns a reader, and file with the size that it can reach. It fails
// with store.ErrChanged unless that is the same file, and no shorter.
func openFile(client *hdfs.Client, file store.Info) (*hdfs.FileReader, store.Info, error) {
	r, err := client.Open(file.Path.Name)
	if err != nil {
		return nil, file, err
	}
	if file.Version != "" && !sameInode(file, describe(file.Path, r.Stat())) {
		return nil, file, fmt.Errorf("%w: it has been replaced", store.ErrChanged)
	}
	if err := checkReplicated(r.Stat()); err != nil {
		return nil, file, err
	}
	openLength, err := locateBlocks(r)
	if err != nil {
		return nil, file, err
	}
	size := max(r.Stat().Size(), openLength)
	if size < file.Size {
		return nil, file, fmt.Errorf("%w: it has shrunk from %d bytes", store.ErrChanged, file.Size)
	}
	file.Size, file.StillOpen = size, openLength > 0
	return r, file, nil
}

// locateBlocks makes r fetch its block locations, which is when permissions are
// checked. For a file that is still open it returns the length that the data
// nodes report, and otherwise 0.
//
// The client learns that length but has no method for it. It shows as the
// furthest offset that Seek accepts, once the name node's length is out of the way.
func locateBlocks(r *hdfs.FileReader) (openLength int64, err error) {
	status := r.Stat().Sys().(*hdfs.FileStatus)
	listed := status.Length
	defer func() { status.Length = listed }()

	// The client asks only for blocks within the length, and the name node may count no byte of the last.
	status.Length = new(uint64(math.MaxInt64))
	if _, err = r.Read(nil); isUnwritten(err) {
		status.Length = listed
		if _, err = r.Read(nil); isUnwritten(err) && *listed == 0 {
			return 0, nil
		}
	}
	if err != nil {
		return 0, err
	}
	status.Length = new(uint64(0))
	beyondEnd := func(last int) bool {
		_, err := r.Seek(int64(last)+1, io.SeekStart)
		return err != nil
	}
	if beyondEnd(0) {
		return 0, nil
	}
	return int64(sort.Search(math.MaxInt, beyondEnd)), nil
}

// isUnwritten recognises a block that has been allocated, and has not yet reached the data nodes.
func isUnwritten(err error) bool {
	remote, ok := errors.AsType[exception](err)
	return ok && className(remote) == "ReplicaNotFoundException"
}
