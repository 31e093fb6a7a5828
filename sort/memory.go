package sort

import (
	"unsafe"

	"gostream/internal/pages"
)

func reserve(n int) ([]byte, error) { return mapWith(pages.Reserve, n) }

func allocate(n int) ([]byte, error) { return mapWith(pages.Allocate, n) }

func mapWith(mapPages func(int) ([]byte, error), n int) ([]byte, error) {
	b, err := mapPages(n)
	if err != nil {
		return nil, &MemoryError{n, err}
	}
	return b, nil
}

// view reads aligned memory as n values of a type without pointers.
func view[T any](b []byte, n int) []T {
	b = b[:n*int(unsafe.Sizeof(*new(T)))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}
