package store

import (
	"errors"
	"path/filepath"
	"syscall"
)

// RealName follows the links in as much of a local, absolute name as exists.
func RealName(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	} else if dir := filepath.Dir(name); dir != name {
		return filepath.Join(RealName(dir), filepath.Base(name))
	}
	return name
}

// WithoutNames reduces an error of the system to its cause, for a message in which the names of temporary files would mean nothing.
func WithoutNames(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
