package testservers

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A Program stands in for the test that a server expects, in a benchmark that is a program of its own. It must be closed.
type Program struct {
	testing.TB
	cleanUps []func()
}

// Close stops the servers and removes the folders.
func (p *Program) Close() {
	for _, f := range slices.Backward(p.cleanUps) {
		f()
	}
}

// Check ends the program on an error.
func (p *Program) Check(err error) {
	if err != nil {
		p.Fatalf("%v", err)
	}
}

// FolderIn makes a folder that lasts until Close, and returns its absolute name.
func (p *Program) FolderIn(parent string) string {
	dir, err := os.MkdirTemp(parent, "gostream-bench")
	p.Check(err)
	dir, err = filepath.Abs(dir)
	p.Check(err)
	p.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// Helper implements testing.TB, as do the methods that follow.
func (p *Program) Helper()                  {}
func (p *Program) TempDir() string          { return p.FolderIn("") }
func (p *Program) Cleanup(f func())         { p.cleanUps = append(p.cleanUps, f) }
func (p *Program) Context() context.Context { return context.Background() }

func (p *Program) Fatalf(format string, args ...any) {
	p.Close()
	log.Fatalf(format, args...)
}
