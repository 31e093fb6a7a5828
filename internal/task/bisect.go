package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gostream/internal/format"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/sort"
)

// bisect finds the shortest start of the input on which the program fails as
// it did. Starts, unlike halves, keep whatever state the program builds up.
func (a *attempt) bisect(ctx context.Context) error {
	if a.Bisect.Role == Mapper && a.job.Input.Records == format.WholeFile {
		a.result.Culprit = a.Split.Pieces[0].File.Path.String() + ", which is one record"
		return nil
	}
	in, err := a.replayable(ctx)
	if err != nil {
		return err
	}
	defer in.merge.Close()
	var total int64
	if err := in.records(counting(&total, drop)); err != nil {
		return err
	}
	try := func(records int64) (*Failure, error) {
		start := input{schema: in.schema, records: first(records, in.records)}
		err := a.apply(ctx, a.Bisect.Role, input{feed: func(w io.Writer, _ format.Pipe) error { return start.writeTo(w, in.pipe) }}, drop)
		if failure, ok := errors.AsType[*Failure](err); ok && ctx.Err() == nil {
			return failure, nil
		}
		return nil, err
	}
	whole, err := try(total)
	if whole == nil {
		a.result.Culprit = "none found: the program did not fail when run again on the same input"
		return err
	}
	// Many scripts also fail, in another way, when their input is cut short.
	steady := bytes.Equal(lastLine(whole.StderrTail), lastLine(a.Bisect.StderrTail))
	passes, fails := int64(-1), total
	for fails-passes > 1 {
		middle := passes + (fails-passes)/2
		f, err := try(middle)
		if err != nil {
			return err
		}
		if f != nil && f.Message == whole.Message && (!steady || bytes.Equal(lastLine(f.StderrTail), lastLine(whole.StderrTail))) {
			fails = middle
		} else {
			passes = middle
		}
	}
	a.result.Culprit, err = a.describe(ctx, in, fails-1)
	return err
}

func drop(*record.Batch) error { return nil }

func lastLine(text []byte) []byte {
	text = bytes.TrimSpace(text)
	return text[bytes.LastIndexByte(text, '\n')+1:]
}

// A replay is a program's input in a form that can be read many times.
type replay struct {
	schema  writable.Schema
	pipe    format.Pipe
	records record.Source
	merge   *sort.Merge // behind a reducer's records
}

func (a *attempt) replayable(ctx context.Context) (replay, error) {
	if a.Bisect.Role == Reducer {
		merge, err := a.Source.Open(ctx, a.shuffleHost())
		return replay{merge: merge, schema: a.Step.Shuffled, pipe: a.job.ReduceIn, records: func(sink record.Sink) error {
			return merge.Read(ctx, &sort.Reading{}, sink)
		}}, err
	}
	with := func(use func(*format.Reader) error) error {
		reader, err := a.host.budget.Input(a.job).Open(ctx, a.host.stores, a.Split, new(format.Meter))
		if err != nil {
			return err
		}
		defer reader.Close()
		return use(reader)
	}
	in := replay{records: func(sink record.Sink) error {
		return with(func(r *format.Reader) error { return r.Records(sink) })
	}}
	err := with(func(r *format.Reader) error {
		in.schema, in.pipe = r.Schema(), r.Pipe(a.job.MapIn)
		return nil
	})
	return in, err
}

// first is the source's first n records.
func first(n int64, source record.Source) record.Source {
	return func(sink record.Sink) error {
		left := n
		err := source(func(b *record.Batch) error {
			if records := b.Records(); records < left {
				left -= records
				return sink(b)
			}
			start := record.Batch{Data: b.Data}
			for i := 0; left > 0; i++ {
				start.Spans = append(start.Spans, b.Spans[i])
				start.Repeat(min(b.Count(i), uint64(left)))
				left -= int64(start.Count(i))
			}
			if err := start.Flush(sink); err != nil {
				return err
			}
			return errStop
		})
		if errors.Is(err, errStop) {
			return nil
		}
		return err
	}
}

// describe names the record at index for a person.
func (a *attempt) describe(ctx context.Context, in replay, index int64) (string, error) {
	if index < 0 {
		return "no record: the program fails even with no input", nil
	}
	var key, value []byte
	err := first(index+1, in.records)(func(b *record.Batch) error {
		key, value = slices.Clone(b.Key(len(b.Spans)-1)), slices.Clone(b.Value(len(b.Spans)-1))
		return nil
	})
	if err != nil {
		return "", err
	}
	key, value = shown(in.schema.Key, key), shown(in.schema.Value, value)
	if a.Bisect.Role == Reducer {
		return fmt.Sprintf("key %q, at the value %q (line %d of the reducer's input)", key, value, index+1), nil
	}
	if !in.pipe.IgnoreKey {
		value = slices.Concat(key, []byte("\t"), value)
	}
	place, err := a.host.budget.Input(a.job).Locate(ctx, a.host.stores, a.Split, index)
	return fmt.Sprintf("%s: %q", place, value), err
}
