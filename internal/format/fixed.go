package format

import (
	"fmt"

	"gostream/internal/format/scan"
	"gostream/internal/hadoop/writable"
)

// fixedFormat is FixedLengthInputFormat.
type fixedFormat struct{ cutAnywhere }

func (fixedFormat) rule(in Input) (scan.Rule, error) {
	if in.RecordLength > in.limit() {
		return scan.Rule{}, fmt.Errorf("fixedlengthinputformat.record.length: %w", &writable.LengthError{Limit: in.limit()})
	}
	return scan.Rule{Length: in.RecordLength, Limit: in.limit()}, nil
}

func (f fixedFormat) open(r *Reader, src source) (share, error) { return r.openScanned(f, src) }
