//go:build amd64 || arm64

package sort

// prefetch asks the processor for the cache lines at these offsets of data, and does not wait for them.
// It reads nothing, so any offset is safe. Go has no way to write that one instruction but its assembler.
//
//go:noescape
func prefetch(data []byte, offsets []uint32)
