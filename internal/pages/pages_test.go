package pages

import (
	"bytes"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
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
			if Discard(b); runtime.GOOS == "linux" && b[n-1] != 0 {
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

func TestPageThatStaysIsNotRenewed(t *testing.T) {
	b, ok := AllocateHuge()
	defer Release(b)
	if !ok || unix.Mlock(b) != nil { // a locked page cannot be discarded
		t.Skip("there is no huge page to lock")
	}
	if b[0] = 1; RenewHuge(b) || b[0] != 1 {
		t.Error("the old page was written")
	}
}
