package folders

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
)

var errDamaged = errors.New("the lines that waited for their folders are damaged")

// The buffers of a bundle's runs share runBytes, within these bounds.
const leastRunBuffer, mostRunBuffer = 1 << 10, 64 << 10

// Unpack calls visit for each folder of a bundle, with the content of its file. It must read all of that before it returns.
// Each run is read once, from start to end, however the folders' lines were mixed.
func Unpack(bundle io.ReaderAt, size int64, visit func(Folder, io.Reader) error) error {
	index, err := readIndex(bundle, size)
	if err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	cursors, start := make([]cursor, len(index.RunEnds)), int64(0)
	for i, end := range index.RunEnds {
		buffer := min(max(runBytes/len(cursors), leastRunBuffer), mostRunBuffer)
		cursors[i].in, start = bufio.NewReaderSize(io.NewSectionReader(bundle, start, end-start), buffer), end
		if err := cursors[i].advance(); err != nil {
			return err
		}
	}
	for number, folder := range index.Folders {
		lines := &folderReader{folder: int64(number), cursors: cursors, left: folder.Size - int64(len(index.Header))}
		if err := visit(folder, io.MultiReader(bytes.NewReader(index.Header), lines)); err != nil {
			return err
		}
	}
	return nil
}

func readIndex(bundle io.ReaderAt, size int64) (x index, err error) {
	var length [8]byte
	end := size - int64(len(length))
	if _, err := bundle.ReadAt(length[:], end); err != nil {
		return x, err
	}
	n := int64(min(binary.BigEndian.Uint64(length[:]), uint64(end)))
	err = gob.NewDecoder(io.NewSectionReader(bundle, end-n, n)).Decode(&x)
	return x, err
}

// A cursor is a place in a run, with left bytes of a folder's lines ahead. At the run's end the folder is -1.
type cursor struct {
	in           *bufio.Reader
	folder, left int64
}

func (c *cursor) advance() error {
	folder, err := binary.ReadUvarint(c.in)
	if errors.Is(err, io.EOF) {
		c.folder = -1
		return nil
	} else if err != nil {
		return err
	}
	size, err := binary.ReadUvarint(c.in)
	if err != nil || size == 0 || size > runBytes {
		return errors.Join(errDamaged, err)
	}
	c.folder, c.left = int64(folder), int64(size)
	return nil
}

// A folderReader reads one folder's lines from run after run.
type folderReader struct {
	folder  int64
	cursors []cursor // those that may still have some
	left    int64
}

func (r *folderReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	for len(r.cursors) > 0 && r.cursors[0].folder != r.folder {
		r.cursors = r.cursors[1:]
	}
	if len(r.cursors) == 0 || r.cursors[0].left > r.left {
		return 0, errDamaged
	}
	c := &r.cursors[0]
	n, err := c.in.Read(p[:min(int64(len(p)), c.left)])
	c.left, r.left = c.left-int64(n), r.left-int64(n)
	if errors.Is(err, io.EOF) {
		err = errDamaged
	} else if err == nil && c.left == 0 {
		err = c.advance()
	}
	return n, err
}
