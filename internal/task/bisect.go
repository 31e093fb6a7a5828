package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gostream/internal/format"
	"gostream/internal/record"
	"gostream/sort"
)

// bisect names the record with which the program first fails as it did.
func (a *attempt) bisect(ctx context.Context) (err error) {
	switch {
	case a.Bisect.Role == Reducer:
		a.result.Culprit, err = a.bisectReducer(ctx)
	case a.job.Input.Records == format.WholeFile:
		a.result.Culprit = a.Split.Pieces[0].File.Path.String() + ", which is one record"
	default:
		a.result.Culprit, err = a.bisectMapper(ctx)
	}
	return err
}

// noCulprit explains what a search returns in place of a record.
var noCulprit = map[int64]string{
	failsOnNothing: "no record: the program fails even with no input",
	doesNotRecur:   "none found: the program did not fail when run again on the same input",
}

func (a *attempt) bisectMapper(ctx context.Context) (string, error) {
	in, err := a.copyInput(ctx, new(format.Meter))
	if err != nil {
		return "", err
	}
	defer in.close()
	s := &search{attempt: a, input: in, lead: -1}
	failed, err := s.try(ctx, trial{to: in.records})
	if failed.failure == nil {
		return noCulprit[doesNotRecur], err
	}
	culprit, _, err := s.culprit(ctx, failed, true)
	if err != nil || culprit < 0 {
		return noCulprit[culprit], err
	}
	b, err := in.record(culprit)
	if err != nil {
		return "", err
	}
	place, err := a.host.budget.Input(a.job).Locator(a.host.stores).Locate(ctx, b)
	return fmt.Sprintf("%s: %q", place, a.withoutLineEnd(b.Data)), err
}

// bisectReducer tries only starts of the input, since a reducer needs the records before the one at fault.
func (a *attempt) bisectReducer(ctx context.Context) (string, error) {
	merge, err := a.Source.Open(ctx, a.shuffleHost())
	if err != nil {
		return "", err
	}
	defer merge.Close()
	records := func(sink record.Sink) error { return merge.Read(ctx, &sort.Reading{}, sink) }
	var total int64
	if err := records(counting(&total, func(*record.Batch) error { return nil })); err != nil {
		return "", err
	}
	schema := a.Step.Shuffled
	try := func(length int64) (*Failure, error) {
		return a.runApart(ctx, a.Spec, Reducer, input{schema: schema, records: first(length, records)})
	}
	whole, err := try(total)
	if whole == nil {
		return noCulprit[doesNotRecur], err
	}
	p := newPrefixSearch(a.Bisect, whole, total)
	for !p.done() {
		failure, err := try(p.middle())
		if err != nil {
			return "", err
		}
		p.note(p.middle(), failure)
	}
	if p.fails == 0 {
		return noCulprit[failsOnNothing], nil
	}
	var key, value []byte
	err = first(p.fails, records)(func(b *record.Batch) error {
		key, value = slices.Clone(b.Key(len(b.Spans)-1)), slices.Clone(b.Value(len(b.Spans)-1))
		return nil
	})
	return fmt.Sprintf("key %q, at the value %q (line %d of the reducer's input)", shown(schema.Key, key), shown(schema.Value, value), p.fails), err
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
