package folders

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"sync"
)

const (
	// MaxFolders is the most that one job may write. More are nearly always a wrong field, and would swamp a file system.
	MaxFolders = 100_000
	// Memory is what a Writer takes with 10,000 folders, and later the unpacking of its bundle.
	Memory = 6 << 20

	runBytes  = 2 << 20
	runChunks = 128 << 10
)

// ErrTooMany refuses more than MaxFolders.
var ErrTooMany = fmt.Errorf("the output needs more than %d folders; name them by fields that have fewer values", MaxFolders)

// A bundle is a series of runs, an index, and the index's length in 8 bytes. A run holds, for
// each folder that has lines in it and by rising number: that number, a length, and those lines.
type index struct {
	Header  []byte
	Folders []Folder // by number
	RunEnds []int64
}

// A Folder is one folder's share of a bundle.
type Folder struct {
	Name string
	Size int64
}

// A Writer writes a bundle. Each folder's lines keep their order.
type Writer struct {
	out     *bufio.Writer
	written int64
	index   index
	name    func(label string) (string, error)
	// Several labels may have one name.
	byLabel, byName map[string]int32
	firstLabels     []string // by folder

	*run
	chains  []chain // by folder
	present []int32 // the folders in the run
	// The folder of the last chunk, and a label of it. Lines that come grouped are spared the lookup.
	label  string
	folder int32
}

// A run is text as it came, in chunks that each belong to one folder.
type run struct {
	text   []byte
	chunks []chunk
}

// A chunk ends where the one after it starts. next is the following chunk of its folder.
type chunk struct{ start, next int32 }

// A chain is a folder's chunks in the run. It is empty while its size is zero.
type chain struct{ first, last, size int32 }

var runs = sync.Pool{New: func() any { return &run{make([]byte, 0, runBytes), make([]chunk, 0, runChunks+1)} }}

// NewWriter starts a bundle in which every folder's file begins with header. It asks name once for the folder of each label.
func NewWriter(w io.Writer, header []byte, name func(label string) (string, error)) *Writer {
	return &Writer{
		out: bufio.NewWriterSize(w, 256<<10), index: index{Header: header}, name: name,
		byLabel: map[string]int32{}, byName: map[string]int32{}, run: runs.Get().(*run),
	}
}

// Add appends text to the folder of a label.
func (w *Writer) Add(label, text []byte) error {
	for len(text) > 0 {
		if len(w.chunks) == 0 || string(label) != w.label {
			if err := w.startChunk(label); err != nil {
				return err
			}
		}
		n := min(len(text), runBytes-len(w.text))
		w.text, text = append(w.text, text[:n]...), text[n:]
		w.chains[w.folder].size += int32(n)
		if len(w.text) == runBytes || len(w.chunks) == runChunks {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) startChunk(label []byte) (err error) {
	folder, known := w.byLabel[string(label)]
	if !known {
		if folder, err = w.addLabel(string(label)); err != nil {
			return err
		}
	}
	c, number := &w.chains[folder], int32(len(w.chunks))
	if c.size == 0 {
		c.first, w.present = number, append(w.present, folder)
	} else {
		w.chunks[c.last].next = number
	}
	c.last, w.chunks = number, append(w.chunks, chunk{start: int32(len(w.text))})
	w.folder, w.label = folder, w.firstLabels[folder]
	return nil
}

func (w *Writer) addLabel(label string) (int32, error) {
	if len(w.byLabel) == MaxFolders {
		return 0, ErrTooMany
	}
	name, err := w.name(label)
	if err = cmp.Or(err, checkLength(name)); err != nil {
		return 0, err
	}
	folder, known := w.byName[name]
	if !known {
		folder = int32(len(w.chains))
		w.byName[name], w.chains, w.firstLabels = folder, append(w.chains, chain{}), append(w.firstLabels, label)
		w.index.Folders = append(w.index.Folders, Folder{Name: name, Size: int64(len(w.index.Header))})
	}
	w.byLabel[label] = folder
	return folder, nil
}

// flush writes the run. A bufio.Writer keeps its first error, so only the last call is checked.
func (w *Writer) flush() error {
	slices.Sort(w.present)
	chunks := append(w.chunks, chunk{start: int32(len(w.text))}) //nolint:gocritic // the extra one only marks the end
	for _, folder := range w.present {
		c := &w.chains[folder]
		n, _ := w.out.Write(binary.AppendUvarint(binary.AppendUvarint(w.out.AvailableBuffer(), uint64(folder)), uint64(c.size)))
		for i := c.first; ; i = chunks[i].next {
			if _, _ = w.out.Write(w.text[chunks[i].start:chunks[i+1].start]); i == c.last {
				break
			}
		}
		w.written += int64(n) + int64(c.size)
		w.index.Folders[folder].Size += int64(c.size)
		c.size = 0
	}
	w.index.RunEnds = append(w.index.RunEnds, w.written)
	w.text, w.chunks, w.present = w.text[:0], w.chunks[:0], w.present[:0]
	return w.out.Flush()
}

// Close completes the bundle. It must be called once, and does not close the underlying writer.
func (w *Writer) Close() error {
	err := w.flush()
	runs.Put(w.run)
	w.run = nil
	var end bytes.Buffer
	if err = cmp.Or(err, gob.NewEncoder(&end).Encode(w.index)); err != nil {
		return err
	}
	_, _ = w.out.Write(binary.BigEndian.AppendUint64(end.Bytes(), uint64(end.Len())))
	return w.out.Flush()
}
