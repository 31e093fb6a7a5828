package sort

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardFile only saves room, so a failure changes nothing.
func discardFile(f *os.File, from, to int64) {
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, from, to-from)
}
