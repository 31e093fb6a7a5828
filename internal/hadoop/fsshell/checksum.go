package fsshell

import (
	"io"
	"strings"

	"gostream/internal/store"
)

// isChecksum recognises the .NAME.crc files that Hadoop leaves on local disks.
// They start with "crc" and a control byte; any other file of such a name is the user's.
func (s *shell) isChecksum(file store.Info) bool {
	name := file.Path.Base()
	if !file.Path.OnDisk() || !file.Mode.IsRegular() || !strings.HasPrefix(name, ".") || !strings.HasSuffix(name[1:], ".crc") {
		return false
	}
	var head [4]byte
	err := s.read(item{Info: file}, func(r io.Reader) error {
		_, err := io.ReadFull(r, head[:])
		return err
	})
	return err == nil && string(head[:3]) == "crc" && head[3] < ' '
}

func checksumOf(p store.Path) store.Path { return p.Dir().Join("." + p.Base() + ".crc") }

func (s *shell) hasChecksum(p store.Path) bool {
	if !p.OnDisk() {
		return false
	}
	file, err := s.stores.Stat(s.ctx, checksumOf(p))
	return err == nil && s.isChecksum(file)
}

// dropChecksum removes a checksum that no longer fits, for which Hadoop would refuse the file.
func (s *shell) dropChecksum(p store.Path) {
	if s.hasChecksum(p) {
		_ = s.stores.Remove(s.ctx, checksumOf(p)) // the command itself has succeeded
	}
}

// moveChecksum follows a file that has been renamed.
func (s *shell) moveChecksum(from, to store.Path) {
	if s.hasChecksum(from) {
		_ = s.stores.Rename(s.ctx, checksumOf(from), checksumOf(to)) // the command itself has succeeded
	}
}
