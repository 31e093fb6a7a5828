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

// A finisher emits what an aggregator has made of out.key's values.
type finisher func(a aggregator, out *output) error

func partials(a aggregator, out *output) error {
	a.summarize(out)
	return out.err
}

// results emits each result under the key that rename gives it.
func results(rename func(key []byte) []byte) finisher {
	return func(a aggregator, out *output) error {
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

// fold feeds each run of equal keys to the aggregator that choose finds for it.
func fold(source record.Source, sink record.Sink, choose func(key []byte) (aggregator, error), finish finisher) error {
	out := &output{sink: sink}
	var current aggregator
	err := source(func(b *record.Batch) (err error) {
		for i, span := range b.Spans {
			key := b.Data[span.Start:span.KeyEnd]
			if current == nil || !bytes.Equal(key, out.key) {
				if current != nil {
					if err := finish(current, out); err != nil {
						return err
					}
				}
				if current, err = choose(key); err != nil {
					return keyError(key, err)
				}
				current.reset()
				out.key = append(out.key[:0], key...)
			}
			if err := current.add(b.Data[span.ValueStart:span.End], b.Count(i)); err != nil {
				return keyError(key, err)
			}
		}
		return nil
	})
	if err != nil || current == nil {
		return err
	}
	if err := finish(current, out); err != nil {
		return err
	}
	return out.batch.Flush(sink)
}

func keyError(key []byte, err error) error { return fmt.Errorf("key %.200q: %w", key, err) }
