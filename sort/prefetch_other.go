//go:build !amd64 && !arm64

package sort

func prefetch([]byte, []uint32) {}
