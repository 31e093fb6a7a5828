// Package storetest holds every store to the one contract.
package storetest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"gostream/internal/store"
)

// A Fixture is a directory to test in. Its helpers fail the test on any error.
type Fixture struct {
	*testing.T
	Stores *store.Stores
	Dir    store.Path
}

// New opens the directory at url, which need not exist.
func New(t *testing.T, config store.Config, url string) Fixture {
	t.Helper()
	stores := store.New(config)
	t.Cleanup(func() { _ = stores.Close() })
	dir, err := stores.Parse(url)
	f := Fixture{t, stores, dir}
	f.Must(err)
	return f
}

// Must fails the test on an error.
func (f Fixture) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Want fails the test unless err matches target.
func (f Fixture) Want(err, target error) {
	f.Helper()
	if !errors.Is(err, target) {
		f.Fatalf("got error %v, want %v", err, target)
	}
}

// Start creates a file and writes to it, and leaves it uncommitted.
func (f Fixture) Start(name string, opts store.CreateOptions, content []byte) store.Writer {
	f.Helper()
	w, err := f.Stores.Create(f.Context(), f.Dir.Join(name), opts)
	f.Must(err)
	f.Cleanup(w.Abort)
	_, err = w.Write(content)
	f.Must(err)
	return w
}

// TryPut writes a whole file.
func (f Fixture) TryPut(name string, opts store.CreateOptions, content []byte) error {
	w, err := f.Stores.Create(f.Context(), f.Dir.Join(name), opts)
	if err != nil {
		if w != nil {
			f.Errorf("Create failed with %v, yet gave a writer", err)
		}
		return err
	}
	defer w.Abort()
	if _, err := w.Write(content); err != nil {
		return err
	}
	return w.Commit()
}

// Put writes a whole file, in place of any that has its name.
func (f Fixture) Put(name string, content []byte) store.Info {
	f.Helper()
	f.Must(f.TryPut(name, store.CreateOptions{Replace: true}, content))
	return f.Stat(name)
}

// Stat describes a file.
func (f Fixture) Stat(name string) store.Info {
	f.Helper()
	info, err := f.Stores.Stat(f.Context(), f.Dir.Join(name))
	f.Must(err)
	return info
}

// StatError returns what keeps a file from being described.
func (f Fixture) StatError(name string) error {
	_, err := f.Stores.Stat(f.Context(), f.Dir.Join(name))
	return err
}

// TryRead returns a file's bytes from offset.
func (f Fixture) TryRead(file store.Info, offset int64) ([]byte, error) {
	r, err := f.Stores.Open(f.Context(), file, offset)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// WantContent checks a file's bytes.
func (f Fixture) WantContent(name string, want []byte) {
	f.Helper()
	got, err := f.TryRead(f.Stat(name), 0)
	f.Must(err)
	f.WantBytes(got, want)
}

// WantBytes compares what may be too long to print.
func (f Fixture) WantBytes(got, want []byte) {
	f.Helper()
	if !bytes.Equal(got, want) {
		f.Fatalf("got %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}

// WantEntries checks a listing, in which a slash follows the name of a directory.
func (f Fixture) WantEntries(dir string, want ...string) {
	f.Helper()
	entries, err := f.Stores.List(f.Context(), f.Dir.Join(dir))
	f.Must(err)
	var got []string
	for _, entry := range entries {
		name := entry.Path.Base()
		if entry.IsDir() {
			name += "/"
		}
		got = append(got, name)
	}
	if !slices.Equal(got, want) {
		f.Fatalf("%q lists %d entries %q, want %d %q", dir, len(got), got[:min(20, len(got))], len(want), want[:min(20, len(want))])
	}
}

// Noise returns bytes in which no stretch repeats, the same for each size.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}
