package format

import (
	"bytes"
	"fmt"
)

// An OutHeader is the line that every process prints first under -outheader, with its end. It is nil until one has.
type OutHeader []byte

// Match keeps the first line that it is given, and fails if a later one differs. Nil matches any.
func (h *OutHeader) Match(line []byte) error {
	if *h == nil {
		*h = bytes.Clone(line)
	} else if line != nil && !bytes.Equal(*h, line) {
		text := func(line []byte) []byte { return bytes.TrimSuffix(line, []byte("\n")) }
		return fmt.Errorf("-outheader: the tasks' headers differ: one printed %.200q first, and another %.200q", text(*h), text(line))
	}
	return nil
}
