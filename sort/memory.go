package sort

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	cacheLine = 64
	// hugeFrom is the size from which huge pages pay. A virtual machine gives
	// its free ones back to the host, so their first touch can cost ten times as much.
	hugeFrom = 64 << 20
)

// reserve maps n zeroed bytes outside the garbage collector's sight. They cost
// nothing until touched, and release gives them back at once.
func reserve(n int) ([]byte, error) {
	b, err := mapMemory(n, 0)
	if err == nil && n >= hugeFrom {
		preferHugePages(b)
	}
	return b, err
}

// allocate is reserve for memory that is filled at once. It saves a fault for each page.
func allocate(n int) ([]byte, error) { return mapMemory(n, populate) }

func mapMemory(n, flags int) ([]byte, error) {
	b, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|flags)
	if err != nil {
		return nil, &MemoryError{n, err}
	}
	return b, nil
}

// release unmaps what reserve returned, if anything.
func release(b []byte) {
	if b != nil {
		_ = unix.Munmap(b[:cap(b)]) // fails only for a slice that was never mapped
	}
}

// view reads aligned memory as n values of a type without pointers.
func view[T any](b []byte, n int) []T {
	b = b[:n*int(unsafe.Sizeof(*new(T)))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// warm reads one byte of each cache line in b. Go has no prefetch, but loads
// that nothing waits for overlap, so a burst of them costs about one miss.
// The caller must store the result, or the compiler drops the loads.
func warm(b []byte) (sum byte) {
	for i := 0; i < len(b); i += cacheLine {
		sum += b[i]
	}
	return sum
}
