package parquet

import "gostream/internal/format/jsonvalue"

var errLevels = damaged("its levels do not fit the schema or the other columns")

// appendValue appends the next value of a node, whose entries must start at the given repetition level.
func (r *reader) appendValue(dst []byte, n *node, repetition int32) []byte {
	if n.shape == leafShape {
		return n.columns[0].appendNext(dst, n.optional, repetition)
	}
	if n.optional && n.columns[0].peek().definition < n.definition {
		n.skip(levels{n.definition - 1, repetition})
		return append(dst, "null"...)
	}
	if n.shape != structShape {
		return r.appendItems(dst, n, repetition)
	}
	for _, child := range n.children {
		if dst = append(dst, child.key...); child.shape == leafShape {
			dst = child.columns[0].appendNext(dst, child.optional, repetition)
		} else {
			dst = r.appendValue(dst, child, repetition)
		}
	}
	return append(dst, '}')
}

// appendItems appends a list or a map that is not null.
func (r *reader) appendItems(dst []byte, n *node, repetition int32) []byte {
	brackets := "[]"
	if n.shape == mapShape {
		brackets = "{}"
	}
	first := n.columns[0]
	if first.peek().definition <= n.definition {
		n.skip(levels{n.definition, repetition})
		return append(dst, brackets...)
	}
	for before := brackets[0]; ; before, repetition = ',', n.repetition {
		if dst = append(dst, before); n.shape == mapShape {
			dst = r.appendEntry(dst, n, repetition)
		} else {
			dst = r.appendValue(dst, n.children[0], repetition)
		}
		if r.fail(r.out.Check(dst)); r.err != nil || first.peek().repetition != n.repetition {
			return append(dst, brackets[1])
		}
	}
}

// appendEntry appends a key and its value. A key that is no string becomes a string that holds its JSON.
func (r *reader) appendEntry(dst []byte, n *node, repetition int32) []byte {
	start := len(dst)
	if dst = r.appendValue(dst, n.children[0], repetition); r.err == nil && dst[start] != '"' {
		end := len(dst)
		dst = jsonvalue.AppendString(dst, dst[start:end])
		dst = append(dst[:start], dst[end:]...)
	}
	if len(n.children) == 1 {
		return append(dst, ":null"...)
	}
	return r.appendValue(append(dst, ':'), n.children[1], repetition)
}

// skip takes the entry that stands for a null or an empty list from each column below the node.
func (n *node) skip(want levels) {
	for _, c := range n.columns {
		if c.take() != want {
			c.fail(errLevels)
		}
	}
}
