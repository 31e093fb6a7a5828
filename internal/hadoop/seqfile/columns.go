package seqfile

import "gostream/internal/hadoop/writable"

// The columns of a block are stored in the order of these indexes.
type columns [4][]byte

const (
	keySizes = iota
	keys
	valueSizes
	values
)

// cut takes the next size from one column, and that many bytes from another.
func (c *columns) cut(sizes, data int) (field []byte, ok bool) {
	size, n := writable.ParseVLong(c[sizes])
	if n == 0 || size < 0 || size > int64(len(c[data])) {
		return nil, false
	}
	field, c[sizes], c[data] = c[data][:size], c[sizes][n:], c[data][size:]
	return field, true
}

// add is the opposite of cut: it serializes a field and notes its size.
func (c *columns) add(sizes, data int, t writable.Type, content []byte) {
	start := len(c[data])
	c[data] = t.AppendSerialized(c[data], content)
	c[sizes] = writable.AppendVLong(c[sizes], int64(len(c[data])-start))
}
