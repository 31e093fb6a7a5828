package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gostream/internal/cluster"
	"gostream/internal/stage"
	"gostream/internal/store"
)

// A binary is this program, as the nodes come by it. It is opened before the
// queue, where gostream may wait until its file has been replaced.
type binary interface {
	// place returns where the node has the binary for one worker. A private copy is the worker's to remove.
	place(ctx context.Context, a *allocation, node string) (path string, private bool, err error)
	io.Closer
}

// openBinary puts the binary in the work folder if that is on a shared disk. Otherwise each worker gets a copy.
func openBinary(workDir store.Path) (binary, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	if !workDir.IsLocal() {
		file, err := os.Open(self)
		return copiedBinary{file}, err
	}
	path := workDir.Join("gostream").Name
	if err := stage.LinkOrCopy(self, path); err != nil {
		return nil, fmt.Errorf("copy gostream to the work folder: %w", err)
	}
	return sharedBinary(path), nil
}

type sharedBinary string

func (b sharedBinary) place(context.Context, *allocation, string) (string, bool, error) {
	return string(b), false, nil
}

func (sharedBinary) Close() error { return nil }

const (
	// copyTimeout is as long as a first worker may take, since the copy is the step that waits for the site's prolog.
	copyTimeout = 5 * time.Minute
	copyMarker  = "gostream copied to "
	copyScript  = `dir=$(mktemp -d) || exit; f=$dir/gostream
cat >"$f" && chmod 700 "$f" && [ "$(wc -c <"$f")" -eq "$0" ] && echo "` + copyMarker + `$f" || rm -r "$dir"`
)

// A copiedBinary reaches a node's temporary folder through the standard input of a step.
type copiedBinary struct{ *os.File }

func (b copiedBinary) place(ctx context.Context, a *allocation, node string) (string, bool, error) {
	info, err := b.Stat()
	if err != nil {
		return "", false, err
	}
	cmd := a.srun(node, "/bin/sh", "-c", copyScript, fmt.Sprint(info.Size()))
	cmd.Stdin = io.NewSectionReader(b, 0, info.Size())
	out, err := cluster.Output(ctx, cmd, copyTimeout)
	_, rest, copied := strings.Cut(string(out), copyMarker)
	if !copied {
		return "", false, errors.Join(errors.New("gostream could not be copied to the node's temporary folder"), err)
	}
	path, _, _ := strings.Cut(rest, "\n")
	return path, true, nil
}
