package keyfield

import "bytes"

// A Cursor finds the fields of one key. It remembers the last one found, so
// specs that go from left to right read the key only once.
type Cursor struct {
	Key, Separator []byte

	field, start, end int // field number field is Key[start:end]
}

// Select returns the offsets of the bytes that spec names, or false if the key
// lacks them. A spec that ends before it starts gives to < from.
func (c *Cursor) Select(spec *Spec) (from, to int, found bool) {
	if !c.seek(spec.StartField) {
		return 0, 0, false
	}
	from = c.start + spec.StartChar - 1
	switch {
	case from < 0 || from >= len(c.Key):
		return 0, 0, false
	case spec.EndField == 0 || spec.EndField != c.field && !c.seek(spec.EndField):
		return from, len(c.Key), true
	case spec.EndChar == 0:
		return from, c.end, true
	}
	return from, min(c.start+spec.EndChar, len(c.Key)), true
}

func (c *Cursor) seek(field int) bool {
	if c.field == 0 || field < c.field {
		c.field, c.end = 0, -len(c.Separator)
	}
	for c.field < field {
		if c.end == len(c.Key) {
			return false
		}
		c.field++
		c.start = c.end + len(c.Separator)
		var length int
		if len(c.Separator) == 1 {
			length = bytes.IndexByte(c.Key[c.start:], c.Separator[0])
		} else {
			length = bytes.Index(c.Key[c.start:], c.Separator)
		}
		c.end = c.start + length
		if length < 0 {
			c.end = len(c.Key)
		}
	}
	return true
}
