// Package checkpoint keeps finished tasks, and gives them back to a later run.
//
// An entry's name is the fingerprint of its task's settings, commands, variables
// and input. The entry holds the states of the files that the task depended on:
// those that package named finds, and those that the task was seen to read. It
// is used only while they are the same. Where a state cannot be known with
// certainty, the task runs and is not kept.
//
// Every byte of an entry is checked before it is used. That is why nothing
// here is synced: what a power cut tears is merely computed again.
package checkpoint

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gostream/internal/scratch"
)

const (
	// homeName is all that a checkpoint adds to the user's folder. Jobs skip a name with an underscore.
	homeName    = "_gostream"
	lockName    = "lock"
	draftPrefix = "draft-"
)

// A Folder is a checkpoint on disk, held by one job. It is safe for concurrent use.
//
// Should a second job get past the lock, the two can only remove each other's
// entries: an entry appears whole, and each of its files is checked.
type Folder struct {
	Home string // holds the entries
	lock *scratch.Lock
	used sync.Map // by entry name
}

// Open makes dir if need be, and locks it. The error is scratch.ErrInUse if another job has.
func Open(dir string) (*Folder, error) {
	f := &Folder{Home: filepath.Join(dir, homeName)}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	err := os.Mkdir(f.Home, 0o700)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if f.lock, err = scratch.Acquire(filepath.Join(f.Home, lockName)); err != nil {
		return nil, err
	}
	if err := f.remove(func(name string) bool { return strings.HasPrefix(name, draftPrefix) }); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close lets the next job in.
func (f *Folder) Close() { f.lock.Release() }

// Prune removes the entries that this job has neither made nor asked for.
func (f *Folder) Prune() error {
	return f.remove(func(name string) bool {
		_, used := f.used.Load(name)
		key, err := hex.DecodeString(name)
		return !used && err == nil && len(key) == len(digest{})
	})
}

func (f *Folder) remove(unwanted func(name string) bool) error {
	entries, err := os.ReadDir(f.Home)
	for _, entry := range entries {
		if unwanted(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.Home, entry.Name())))
		}
	}
	return err
}

// place returns the directory of an entry, which then counts as used.
func (f *Folder) place(key digest) string {
	name := hex.EncodeToString(key[:])
	f.used.Store(name, true)
	return filepath.Join(f.Home, name)
}
