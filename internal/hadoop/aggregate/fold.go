package aggregate

import (
	"bytes"
	"fmt"

	"gostream/internal/record"
)

// An output collects records under the current key, and keeps the sink's error.
type output struct {
	key   []byte
	value []byte // scratch space for building a value
	batch record.Batch
	sink  record.Sink
	err   error
}

func (o *output) emit(value []byte, count uint64) {
	if o.err != nil {
		return
	}
	o.value = value[:0]
	o.batch.Append(o.key, value)
	o.batch.Repeat(count)
	if o.batch.Full() {
		o.err = o.batch.Flush(o.sink)
	}
}

// A finisher emits what an accumulator has made of out.key's values.
type finisher[A accumulator] func(a A, out *output) error

func partials(a aggregator, out *output) error {
	a.summarize(out)
	return out.err
}

// results emits each result under the key that rename gives it.
func results[A accumulator](rename func(key []byte) []byte) finisher[A] {
	return func(a A, out *output) error {
		key := out.key
		result, err := a.appendResult(out.value)
		if err != nil {
			return keyError(key, err)
		}
		out.key = rename(key)
		out.emit(result, 1)
		out.key = key
		return out.err
	}
}

func sameKey(key []byte) []byte { return key }

// fold feeds each run of equal keys to the accumulator that choose finds for it.
func fold[A accumulator](source record.Source, sink record.Sink, choose func(key []byte) (A, error), finish finisher[A]) error {
	out := &output{sink: sink}
	var current A
	started := false
	err := source(func(b *record.Batch) (err error) {
		for i, span := range b.Spans {
			key := b.Data[span.Start:span.KeyEnd]
			if !started || !bytes.Equal(key, out.key) {
				if started {
					if err := finish(current, out); err != nil {
						return err
					}
				}
				if current, err = choose(key); err != nil {
					return keyError(key, err)
				}
				current.reset()
				out.key, started = append(out.key[:0], key...), true
			}
			if err := current.add(b.Data[span.ValueStart:span.End], b.Count(i)); err != nil {
				return keyError(key, err)
			}
		}
		return nil
	})
	if err != nil || !started {
		return err
	}
	if err := finish(current, out); err != nil {
		return err
	}
	return out.batch.Flush(sink)
}

func keyError(key []byte, err error) error { return fmt.Errorf("key %.200q: %w", key, err) }
