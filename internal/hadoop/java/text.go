// Package java does with text and numbers what Java does, wherever that shows
// in a Hadoop job's bytes.
package java

import (
	"cmp"
	"unicode/utf8"
)

// AppendText appends raw as Java would decode and encode it again: each
// malformed UTF-8 sequence becomes one U+FFFD.
func AppendText(dst, raw []byte) []byte {
	if utf8.Valid(raw) {
		return append(dst, raw...)
	}
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(raw)
		}
		dst, raw = utf8.AppendRune(dst, r), raw[size:]
	}
	return dst
}

// Text returns raw itself if it is valid UTF-8, and otherwise a copy in
// *scratch, repaired as by AppendText.
func Text(raw []byte, scratch *[]byte) []byte {
	if utf8.Valid(raw) {
		return raw
	}
	*scratch = AppendText((*scratch)[:0], raw)
	return *scratch
}

// malformedLength measures the bad sequence that starts raw. Unlike Go, Java
// takes an unfinished character, or an encoded surrogate, as a single one.
func malformedLength(raw []byte) int {
	size := 1
	if raw[0] == 0xed {
		for size < min(3, len(raw)) && !utf8.RuneStart(raw[size]) {
			size++
		}
		return size
	}
	for size < len(raw) && !utf8.FullRune(raw[:size+1]) {
		size++
	}
	return size
}

// CompareUTF16 orders two valid UTF-8 texts as String.compareTo does.
func CompareUTF16(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(utf16Order(a[i]), utf16Order(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}

// utf16Order lifts the lead bytes of U+E000 to U+FFFF above those of the
// characters that UTF-16 writes as surrogates. The orders differ nowhere else.
func utf16Order(b byte) int {
	if b == 0xee || b == 0xef {
		return int(b) + 0x100
	}
	return int(b)
}
