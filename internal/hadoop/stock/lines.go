package stock

import (
	"gostream/internal/record"
)

// Lines describes records that hold a mapper's lines unchanged, as under -group and -order:
// the key and the value, joined with nothing between them, are the line.
type Lines struct {
	Cutter      record.Cutter // made the records; the zero value means that they are not such lines
	GroupFields int
}

// around gives a class that is a combiner or reducer the lines cut after the fields of their group.
func (l Lines) around(c Class, role Role, run step) step {
	switch {
	case l.Cutter.Fields == 0 || role == AsMapper || c == IdentityReducer && role == AsCombiner:
		return run
	case c == IdentityReducer:
		return recut(nil, record.Cutter{Separator: []byte("\t")}) // as if cat were the reducer
	}
	run = chain(recut(nil, record.Cutter{Separator: l.Cutter.Separator, Fields: l.GroupFields}), run)
	if role == AsCombiner {
		run = chain(run, recut(l.Cutter.Separator, l.Cutter))
	}
	return run
}

// recut joins each key and any value with a separator, and cuts the line anew.
func recut(separator []byte, cutter record.Cutter) step {
	return func(source record.Source, sink record.Sink) error {
		var lines record.Batch
		return source(func(b *record.Batch) error {
			lines.Reset()
			for _, s := range b.Spans {
				start := len(lines.Data)
				lines.Data = append(lines.Data, b.Data[s.Start:s.KeyEnd]...)
				if s.ValueStart < s.End {
					lines.Data = append(append(lines.Data, separator...), b.Data[s.ValueStart:s.End]...)
				}
				lines.Spans = append(lines.Spans, cutter.CutLast(lines.Data, start))
			}
			lines.Counts = append(lines.Counts, b.Counts...)
			return sink(&lines)
		})
	}
}

// chain feeds the second step with what the first emits.
func chain(first, second step) step {
	return func(source record.Source, sink record.Sink) error {
		return second(func(next record.Sink) error { return first(source, next) }, sink)
	}
}
