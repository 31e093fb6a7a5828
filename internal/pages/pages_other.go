//go:build !linux

package pages

func preferHuge([]byte) {}
func populate([]byte)   {}

// Discard reports that it could not give the pages back.
func Discard([]byte) bool { return false }

// TouchHuge reports that there are no huge pages.
func TouchHuge([]byte) bool { return false }
