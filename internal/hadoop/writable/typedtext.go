package writable

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"

	"gostream/internal/hadoop/java"
)

// appendItemText appends the text form of the valid item that starts data, and
// returns what follows that item.
func appendItemText(dst, data []byte) (text, rest []byte) {
	code, data := data[0], data[1:]
	if size := scalarSize(code); size > 0 {
		return appendScalarText(dst, code, data[:size]), data[size:]
	}
	count := -1
	if code != codeList {
		count, data = int(signed(data[:4])), data[4:]
	}
	switch code {
	case codeString:
		return append(dst, data[:count]...), data[count:]
	case codeMap:
		return appendMapText(dst, data, count)
	case codeVector, codeList:
		dst = append(dst, '[')
		for i := 0; i != count; i++ {
			if data[0] == codeListEnd {
				data = data[1:]
				break
			}
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst, data = appendItemText(dst, data)
		}
		return append(dst, ']'), data
	}
	return hex.AppendEncode(dst, data[:count]), data[count:]
}

// appendMapText prints as Java's TreeMap does: by key, and with the last value
// of a key that is repeated.
func appendMapText(dst, data []byte, count int) (text, rest []byte) {
	type entry struct{ key, value []byte }
	entries := make([]entry, count)
	for i := range entries {
		keyEnd, _ := itemEnd(data, 0, 0)
		end, _ := itemEnd(data, keyEnd, 0)
		entries[i], data = entry{data[:keyEnd], data[keyEnd:end]}, data[end:]
	}
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b entry) int { return compareItems(a.key, b.key) })
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return bytes.Equal(a.key, b.key) })
	dst = append(dst, '{')
	for i, e := range entries {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst, _ = appendItemText(dst, e.key)
		dst, _ = appendItemText(append(dst, '='), e.value)
	}
	return append(dst, '}'), data
}

// compareItems orders as Java does. What Java cannot compare goes by its bytes.
func compareItems(a, b []byte) int {
	if a[0] == b[0] {
		switch a[0] {
		case codeByte, codeInt, codeLong:
			return cmp.Compare(signed(a[1:]), signed(b[1:]))
		case codeFloat, codeDouble:
			return cmp.Compare(floatingOrder(a[1:]), floatingOrder(b[1:]))
		case codeString:
			return java.CompareUTF16(a[5:], b[5:])
		case codeBytes:
			return bytes.Compare(a[5:], b[5:])
		}
	}
	return bytes.Compare(a, b)
}
