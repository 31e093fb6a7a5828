package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// partialMark, in a directory of the snapshot, says that the directory was not
// shipped: it holds only some scripts of its namesake in the launch directory.
const partialMark = ".gostream-partial"

// AddScripts copies scripts, which are relative to launchDir, to the same
// places in the snapshot dir. What the snapshot already holds stays.
func AddScripts(launchDir string, scripts []string, dir string) error {
	for _, name := range scripts {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			continue
		}
		script, err := os.Open(filepath.Join(launchDir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(putScript(dir, name, script), script.Close()); err != nil {
			return fmt.Errorf("copy %s for the tasks: %w", name, err)
		}
	}
	return nil
}

// PutScript gives the snapshot dir a script with this text, in place of any of that name.
func PutScript(dir, name string, text []byte) error {
	return putScript(dir, name, bytes.NewReader(text))
}

func putScript(dir, name string, content io.Reader) error {
	// An unpacked archive may hold links to the user's own files.
	root, err := makeRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := makePartial(root, filepath.Dir(name)); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f, err := root.OpenFile(name, createNew, 0o600)
	if err != nil {
		return err
	}
	return fill(f, 0o555, content)
}

// makePartial makes and marks those of dir and its parents that are missing.
func makePartial(root *os.Root, dir string) error {
	if _, err := root.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePartial(root, filepath.Dir(dir)); err != nil {
		return err
	}
	if err := root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	return root.WriteFile(filepath.Join(dir, partialMark), nil, 0o444)
}
