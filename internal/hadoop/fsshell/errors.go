package fsshell

import (
	"errors"
	"io/fs"
	"syscall"
)

// A pathError is Hadoop's "`path': Reason", with the path as the user wrote it.
type pathError struct {
	name string
	err  error
}

// at blames err on a path, unless it is nil or already blames one.
func at(name string, err error) error {
	if _, blamed := errors.AsType[*pathError](err); blamed || err == nil {
		return err
	}
	return &pathError{name, err}
}

func (e *pathError) Unwrap() error { return e.err }

func (e *pathError) Error() string { return "`" + e.name + "': " + reason(e.err) }

func reason(err error) string {
	switch {
	case errors.Is(err, syscall.ENOTEMPTY): // which also matches fs.ErrExist
		return "Directory is not empty"
	case errors.Is(err, fs.ErrExist):
		return "File exists"
	case errors.Is(err, fs.ErrNotExist):
		return "No such file or directory"
	case errors.Is(err, syscall.EISDIR):
		return "Is a directory"
	case errors.Is(err, syscall.ENOTDIR):
		return "Is not a directory"
	case errors.Is(err, syscall.EACCES): // a remote store's refusal says more
		return "Permission denied"
	}
	if inStore, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost repeats the path
		err = inStore.Err
	}
	return err.Error()
}
