// Package archive reads the files in a tar or zip archive, in order, without unpacking it.
//
// An archive gives what its folder would: hidden files and folders, whose names
// start with _ or ., are left out. So are symbolic links.
package archive

import (
	"io"
	"strings"

	"gostream/internal/store"
)

// A Visitor is given each file in turn. Its error ends the walk, and is returned as it is.
type Visitor func(name string, content io.Reader, size int64) error

// isData reports whether no part of a member's path is hidden.
func isData(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part != "." && part != ".." && store.IsHidden(part) {
			return false
		}
	}
	return true
}
