package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These only save time, so a failure changes nothing.

func preferHuge(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

func populate(b []byte) { _ = unix.Madvise(b, unix.MADV_POPULATE_WRITE) }

// Discard gives whole pages back to the system, and reports whether it could. They are never written again: the next touch gets fresh ones.
func Discard(b []byte) bool { return unix.Madvise(b, unix.MADV_DONTNEED) == nil }

// TouchHuge writes a zero to the start of b, and reports whether its first Huge bytes are then all in memory. If they were
// fresh, that means that they are one page.
func TouchHuge(b []byte) bool {
	b[0] = 0
	var resident byte
	lastPage := &b[Huge-unix.Getpagesize()]
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(lastPage)), 1, uintptr(unsafe.Pointer(&resident)))
	return errno == 0 && resident&1 != 0
}
