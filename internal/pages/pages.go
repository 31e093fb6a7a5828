// Package pages maps memory outside the garbage collector's heap, in huge pages where the system has them.
// Beside small pages, those take a seventh of the time to get and to free, and spare random reads a walk of the page tables.
package pages

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Huge is the size of a huge page on common machines. Memory of that size or more starts at a multiple of it.
const Huge = 2 << 20

// smallEnd is the least that has small pages at the end of reserved memory.
const smallEnd = 64 << 10

// Reserve maps n zeroed bytes, which cost nothing until they are touched. Both ends have small pages, so that a
// small job touches little: a virtual machine gives its free huge pages back to the host, and takes milliseconds to get one.
func Reserve(n int) ([]byte, error) {
	b, err := mapAligned(n)
	if end := WholeHuge(n - smallEnd); err == nil && end > Huge {
		preferHuge(b[Huge:end])
	}
	return b, err
}

// Allocate maps n zeroed bytes that will be filled at once, with as few faults as it can.
func Allocate(n int) ([]byte, error) {
	b, err := mapAligned(n)
	if err != nil {
		return nil, err
	}
	small := b
	if huge := b[:WholeHuge(n)]; len(huge) > 0 {
		if preferHuge(huge); touchHuge(huge) {
			small = b[len(huge):]
		}
	}
	populate(small)
	return b, nil
}

// AllocateHuge maps Huge zeroed bytes, and reports whether they are one page. If not, they must still be released.
func AllocateHuge() (b []byte, ok bool) {
	b, err := mapAligned(Huge)
	if err != nil {
		return nil, false
	}
	preferHuge(b)
	return b, touchHuge(b)
}

// RenewHuge puts a fresh huge page in the place of the one from AllocateHuge, and reports whether it could. The old one
// is not written, so a pipe may still hold it. If it could not, b is good only for Release.
func RenewHuge(b []byte) bool {
	Discard(b)
	// An emulator may report success and keep the page.
	return !endsInMemory(b) && touchHuge(b)
}

// touchHuge writes to the start of fresh memory, and reports whether that has brought in a huge page.
func touchHuge(b []byte) bool {
	b[0] = 0
	return endsInMemory(b)
}

// WholeHuge rounds a length down to whole huge pages.
func WholeHuge(n int) int { return n &^ (Huge - 1) }

// Release unmaps what Reserve or Allocate returned, if anything.
func Release(b []byte) { unmap(b[:cap(b)]) }

func mapAligned(n int) ([]byte, error) {
	spare, page := 0, unix.Getpagesize()
	if n >= Huge {
		spare = Huge
	}
	size := (n + page - 1) / page * page
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size+spare), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	all, skip := unsafe.Slice((*byte)(start), size+spare), min(int(-uintptr(start)%Huge), spare)
	unmap(all[:skip])
	unmap(all[skip+size:])
	return all[skip : skip+n : skip+n], nil
}

func unmap(b []byte) {
	if len(b) > 0 {
		_ = unix.MunmapPtr(unsafe.Pointer(&b[0]), uintptr(len(b))) // fails only for memory that was never mapped
	}
}
