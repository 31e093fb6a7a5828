// Package report writes the account of a finished job to a file: JSON for
// programs, or one self-contained HTML page for people.
//
// The JSON has an entry for every attempt. The page groups and cuts what it
// shows, so that its size does not depend on the number of tasks.
package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gostream/internal/status"
)

// Check tells, before a job starts, whether Write could write to path. It leaves nothing behind.
func Check(path string) error {
	d, err := newDraft(path)
	if err == nil {
		d.discard()
	}
	return explain(path, err)
}

// Write replaces path with a report in the format that its extension names. Readers see all of it or none.
func Write(path string, s status.Summary) error {
	d, err := newDraft(path)
	if err == nil {
		defer d.discard()
		err = d.publish(s)
	}
	return explain(path, err)
}

// explain names the report in place of the draft, which the user never heard of.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if onDraft, ok := errors.AsType[*fs.PathError](err); ok {
		err = onDraft.Err
	}
	return fmt.Errorf("cannot write -report %s: %w", path, err)
}

// A draft is a hidden file beside the report that it will become.
type draft struct {
	file   *os.File
	target string
	encode func(io.Writer, status.Summary) error
}

func newDraft(path string) (*draft, error) {
	d := &draft{target: path}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		d.encode = writeJSON
	case ".html", ".htm":
		d.encode = writeHTML
	default:
		return nil, errors.New("the name must end in .html or .json")
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		d.target = linked
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(d.target); err == nil {
		if !info.Mode().IsRegular() {
			return nil, errors.New("it exists and is not a regular file")
		}
		mode = info.Mode().Perm() // a report holds data, so a private one stays private
	}
	folder := filepath.Dir(d.target)
	// os.CreateTemp would make the report private, whatever the umask.
	file, err := os.OpenFile(filepath.Join(folder, ".gostream-report-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no local folder %s; create it first", folder)
	}
	d.file = file
	return d, err
}

func (d *draft) publish(s status.Summary) error {
	w := bufio.NewWriter(d.file)
	if err := cmp.Or(d.encode(w, s), w.Flush(), d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.target)
}

// discard does nothing after publish.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}
