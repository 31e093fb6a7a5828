package store

import (
	"errors"
	"path/filepath"
	"strings"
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

// RealPath returns one name for a file that has several: through links, the embedded store's
// folder, or another spelling of a store's URL. It is for comparing, not for reaching the file.
func (s *Stores) RealPath(p Path) Path {
	if name, ok := s.LocalName(p); ok {
		return Local(RealName(name))
	}
	switch p.Scheme {
	case "hdfs":
		p.Host = NameNodeAddress(p.Host)
	case "s3a", "s3n":
		p.Scheme = "s3"
	case "wasb", "wasbs", "abfs", "abfss":
		p.Scheme = "wasb"
		p.Host, _, _ = strings.Cut(p.Host, ".") // CONTAINER@ACCOUNT
	}
	return p
}

// WithoutNames reduces an error of the system to its cause, for a message in which the names of temporary files would mean nothing.
func WithoutNames(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
