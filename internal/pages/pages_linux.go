package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These only save time, so a failure changes nothing.

func preferHuge(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

func populate(b []byte) { _ = unix.Madvise(b, unix.MADV_POPULATE_WRITE) }

// Discard gives whole pages back to the system, if it takes them.
func Discard(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTNEED) }

// endsInMemory reports whether the end of b's first Huge bytes is in memory.
func endsInMemory(b []byte) bool {
	var resident byte
	lastPage := &b[Huge-unix.Getpagesize()]
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(lastPage)), 1, uintptr(unsafe.Pointer(&resident)))
	return errno == 0 && resident&1 != 0
}
