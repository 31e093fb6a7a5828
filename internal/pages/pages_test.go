package pages

import (
	"bytes"
	"testing"
	"unsafe"
)

func TestMemoryIsZeroedWritableAndAligned(t *testing.T) {
	for _, mapPages := range []func(int) ([]byte, error){Reserve, Allocate} {
		for _, n := range []int{1, 4097, Huge - 1, Huge, Huge + 1, 3*Huge + 12345} {
			b, err := mapPages(n)
			if err != nil || len(b) != n || bytes.Count(b, []byte{0}) != n {
				t.Fatalf("asked for %d zeros, and got %d bytes and %v", n, len(b), err)
			}
			if start := uintptr(unsafe.Pointer(&b[0])); n >= Huge && start%Huge != 0 {
				t.Errorf("%d bytes start at %#x", n, start)
			}
			b[n-1] = 1
			if Discard(b) && b[n-1] != 0 {
				t.Errorf("the last of %d bytes outlived Discard", n)
			}
			Release(b)
		}
	}
}

func TestTooMuchIsAnError(t *testing.T) {
	if b, err := Reserve(1 << 60); err == nil {
		t.Errorf("got %d bytes", len(b))
	}
}
