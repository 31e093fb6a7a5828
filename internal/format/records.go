package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"gostream/internal/format/scan"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
)

var batches = sync.Pool{New: func() any { return new(record.Batch) }}

// read sends a source's records to the sink that start gives for their types.
func (r *Reader) read(src source, start func(writable.Schema) (record.Sink, error)) error {
	batch := batches.Get().(*record.Batch)
	defer batches.Put(batch)
	defer batch.Reset()
	if src.sequence {
		return r.readSequence(src, batch, start)
	}
	sink, err := start(r.in.plainSchema())
	if err != nil {
		return err
	}
	return r.scan(src, func() error {
		b := batcher{kind: r.in.Kind, separator: orTab(r.in.KeyValueSeparator), lines: r.rule.IsLines(), batch: batch}
		first, err := r.leadingLine(src)
		if err == nil && first != nil {
			b.add(first[:len(first)-1], 0)
			err = batch.Flush(sink)
		}
		if err != nil {
			return err
		}
		r.scanner.MaxLine = r.in.MaxLineLength
		defer func() { r.meter.SkippedLines.Add(r.scanner.Skipped) }()
		return b.run(r.scanner, r.counting(sink))
	})
}

func (r *Reader) counting(sink record.Sink) record.Sink {
	return func(b *record.Batch) error {
		r.meter.Records.Add(b.Records())
		return sink(b)
	}
}

// A batcher gives scanned text the key and the value of its format.
type batcher struct {
	kind      InputKind
	separator []byte
	lines     bool
	batch     *record.Batch
}

func (b *batcher) run(scanner *scan.Scanner, sink record.Sink) error {
	for {
		text, offset, err := scanner.Next()
		switch {
		case err != nil && errors.Is(err, io.EOF):
			return b.batch.Flush(sink)
		case err != nil:
		case len(text) >= record.BatchBytes:
			if err = b.batch.Flush(sink); err == nil {
				err = sink(b.inPlace(scanner.WithHeadroom(), offset))
			}
		default:
			if b.add(text, offset); b.batch.Full() {
				err = b.batch.Flush(sink)
			}
		}
		if err != nil {
			return err
		}
	}
}

const offsetBytes = 8

func (b *batcher) add(text []byte, offset int64) {
	data, start := b.batch.Data, len(b.batch.Data)
	var span record.Span
	switch b.kind {
	case KeyValue:
		// Stored as a whole line, the batch can pass to a mapper as it is.
		span = b.cut(text, start)
		if data = append(data, text...); span.KeyEnd == span.ValueStart {
			data = append(data, b.separator...)
			span.ValueStart, span.End = uint32(len(data)), uint32(len(data))
		}
		data = append(data, '\n')
		if b.lines {
			b.batch.Separator = b.separator
		}
	case XML:
		data = append(data, text...)
		span = keyed(start, len(text), len(data))
	default:
		data = append(binary.BigEndian.AppendUint64(data, uint64(offset)), text...)
		span = keyed(start, offsetBytes, len(data))
	}
	b.batch.Data, b.batch.Spans = data, append(b.batch.Spans, span)
}

// inPlace makes a batch of one large record where it lies, after scan.Headroom spare bytes.
func (b *batcher) inPlace(data []byte, offset int64) *record.Batch {
	text := data[scan.Headroom:]
	var span record.Span
	switch b.kind {
	case KeyValue:
		data, span = text, b.cut(text, 0)
	case XML:
		data, span = text, keyed(0, len(text), len(text))
	default:
		binary.BigEndian.PutUint64(data, uint64(offset))
		span = keyed(0, offsetBytes, len(data))
	}
	return &record.Batch{Data: data, Spans: []record.Span{span}}
}

func (b *batcher) cut(text []byte, start int) record.Span {
	at := bytes.Index(text, b.separator)
	if at < 0 {
		return keyed(start, len(text), start+len(text))
	}
	span := keyed(start, at, start+len(text))
	span.ValueStart += uint32(len(b.separator))
	return span
}

// keyed returns the span of a key and a value that adjoin.
func keyed(start, keyBytes, end int) record.Span {
	keyEnd := uint32(start + keyBytes)
	return record.Span{Start: uint32(start), KeyEnd: keyEnd, ValueStart: keyEnd, End: uint32(end)}
}

func (r *Reader) openSequence(src source) (*seqfile.Reader, error) {
	size := src.size
	if size == unknownSize {
		size = scan.NoEnd // It does not start with SEQ, and Open will say so.
	}
	return seqfile.Open(seqfile.Opener(src.open), size, src.start, min(src.end, size), r.rule.Limit)
}

func (r *Reader) readSequence(src source, scratch *record.Batch, start func(writable.Schema) (record.Sink, error)) error {
	file, err := r.openSequence(src)
	if err != nil {
		return err
	}
	defer file.Close()
	stored, schema := file.Schema(), file.Schema()
	if r.in.Kind == SequenceFileAsText {
		schema = r.in.plainSchema()
	}
	sink, err := start(schema)
	if err != nil {
		return err
	}
	if schema != stored {
		sink = asText(stored, scratch, sink)
	}
	return file.Records(r.counting(sink))
}

// asText returns a sink that passes on the text forms of records.
func asText(schema writable.Schema, out *record.Batch, sink record.Sink) record.Sink {
	return func(b *record.Batch) (err error) {
		for i := range b.Spans {
			start := len(out.Data)
			if out.Data, err = schema.Key.AppendText(out.Data, b.Key(i)); err != nil {
				return err
			}
			keyBytes := len(out.Data) - start
			if out.Data, err = schema.Value.AppendText(out.Data, b.Value(i)); err != nil {
				return err
			}
			out.Spans = append(out.Spans, keyed(start, keyBytes, len(out.Data)))
		}
		return out.Flush(sink)
	}
}
