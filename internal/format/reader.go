package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gostream/internal/format/scan"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/store"
)

// A Reader reads one split, by one call of either Records or Feed.
type Reader struct {
	in       Input
	ctx      context.Context
	stores   *store.Stores
	split    Split
	schema   writable.Schema
	sequence bool // the first source is a SequenceFile
	rule     scan.Rule
	scanner  *scan.Scanner

	meter     *Meter
	unmetered int64  // bytes of the current piece
	header    []byte // the line that this task has been given as its header, with an LF
	outside   error  // of the caller's sink or writer, which is no fault of the file
}

// Open returns the reader of a split. It reports its progress to meter, unless that is nil.
func (in Input) Open(ctx context.Context, stores *store.Stores, split Split, meter *Meter) (*Reader, error) {
	r, err := in.newReader(ctx, stores)
	if err != nil {
		return nil, err
	}
	if in.Kind == SequenceFile || in.Kind == Auto {
		if r.schema, err = r.storedSchema(split.Pieces[0]); err != nil {
			return nil, cmp.Or(err, r.Close())
		}
	}
	r.split, r.meter = split, cmp.Or(meter, r.meter)
	return r, nil
}

func (in Input) newReader(ctx context.Context, stores *store.Stores) (*Reader, error) {
	rule := scan.Rule{Limit: in.limit()}
	var err error
	switch {
	case in.Kind == FixedLength && in.RecordLength > rule.Limit:
		err = fmt.Errorf("fixedlengthinputformat.record.length: %w", &writable.LengthError{Limit: rule.Limit})
	case in.Kind == FixedLength:
		rule.Length = in.RecordLength
	case in.Kind == XML && in.XML.Slow:
		const defaultReach = 100_000
		reach := min(cmp.Or(max(in.XML.MaxRecord, in.XML.Lookahead), defaultReach), rule.Limit/2)
		rule.Marks, err = scan.NewPatternMarks(in.XML.Begin, in.XML.End, reach)
	case in.Kind == XML:
		rule.Marks, err = scan.NewMarks(in.XML.Begin, in.XML.End)
	default:
		rule.Delimiter = in.Delimiter
	}
	if err != nil {
		return nil, err
	}
	return &Reader{
		in: in, ctx: ctx, stores: stores, schema: in.plainSchema(),
		rule: rule, scanner: scan.New(rule), meter: new(Meter),
	}, nil
}

func (in Input) limit() int { return cmp.Or(in.MaxRecord, record.MaxBytes) }

// Schema returns the types of the records.
func (r *Reader) Schema() writable.Schema { return r.schema }

// Close frees the reader's buffer for the next task.
func (r *Reader) Close() error {
	r.scanner.Release()
	return nil
}

// Records sends the split's records to sink.
func (r *Reader) Records(sink record.Sink) error {
	guarded := func(b *record.Batch) error {
		r.outside = sink(b)
		return r.outside
	}
	return r.run(func(src source) error {
		return r.read(src, func(schema writable.Schema) (record.Sink, error) {
			return guarded, sameSchema(r.schema, schema)
		})
	})
}

// Feed writes the split's records to a mapper.
func (r *Reader) Feed(w io.Writer, p Pipe) error {
	w = guardedWriter{w, r}
	return r.run(func(src source) error {
		p := r.pipeFor(p, src.sequence)
		linesAlone := p.Kind == PipeText && p.IgnoreKey && r.rule.IsLines() && r.in.Kind != KeyValue && r.in.MaxLineLength == 0
		if linesAlone && !src.sequence {
			return r.feedLines(src, w)
		}
		// Each file has its own encoder, since those of an archive may differ in their types.
		var encoder Encoder = discard{}
		err := r.read(src, func(schema writable.Schema) (record.Sink, error) {
			encoder = p.Encoder(w, schema)
			return encoder.Write, nil
		})
		return cmp.Or(err, encoder.Close())
	})
}

// Pipe returns the pipe on which the records of Records look as Feed would write them to p.
func (r *Reader) Pipe(p Pipe) Pipe { return r.pipeFor(p, r.sequence) }

// pipeFor keeps keyonlytext from sending the offsets of a file that turns out to be text, and losing its lines.
func (r *Reader) pipeFor(p Pipe, sequence bool) Pipe {
	if p.Kind == PipeKeyOnly && r.in.Kind == Auto && !sequence {
		return Pipe{IgnoreKey: true}
	}
	return p
}

// feedLines is the fast path: blocks go from the file to w, and no line is looked at.
func (r *Reader) feedLines(src source, w io.Writer) error {
	return r.scan(src, func() error {
		first, err := r.leadingLine(src)
		if err == nil && first != nil {
			_, err = w.Write(first)
		}
		if err != nil {
			return err
		}
		return r.scanner.WriteLines(func(block []byte, lines int) error {
			r.meter.Records.Add(int64(lines))
			_, err := w.Write(block)
			return err
		})
	})
}

type guardedWriter struct {
	io.Writer
	r *Reader
}

func (w guardedWriter) Write(p []byte) (n int, err error) {
	n, w.r.outside = w.Writer.Write(p)
	return n, w.r.outside
}

// run visits the sources of all pieces.
func (r *Reader) run(visit func(source) error) error {
	for _, p := range r.split.Pieces {
		r.unmetered = p.Length
		if err := r.eachSource(p, visit); err != nil {
			return cmp.Or(r.outside, fmt.Errorf("%s: %w", p.File.Path, err))
		}
		r.advance(r.unmetered)
	}
	return nil
}

// advance meters bytes, but none that a piece reads beyond its length.
func (r *Reader) advance(bytes int64) {
	bytes = min(bytes, r.unmetered)
	r.unmetered -= bytes
	r.meter.Bytes.Add(bytes)
}

// scan calls use with the scanner at the start of the source's share.
func (r *Reader) scan(src source, use func() error) (err error) {
	var stream io.Closer
	if src.aligned {
		var content io.ReadCloser
		content, err = src.open(src.start)
		r.scanner.Reset(content, src.start, src.end)
		stream = content
	} else {
		stream, err = r.scanner.Seek(src.open, src.start, src.end)
	}
	if err != nil {
		return err
	}
	defer stream.Close()
	return use()
}

func (in Input) hasHeader() bool {
	return in.Header && in.Kind != FixedLength && in.Kind != XML && !in.onlySequences()
}

// leadingLine applies -header at the start of a source, and returns the line to
// send before the rest, if any, with an LF. A task gets one header, so a later
// file's first line is dropped if it is the same.
func (r *Reader) leadingLine(src source) ([]byte, error) {
	switch {
	case !r.in.hasHeader(), src.start > 0 && r.header != nil:
		return nil, nil
	case src.start > 0:
		r.header = src.header
		return r.header, nil
	}
	text, _, err := r.scanner.Next()
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	line := append(slices.Clone(text), '\n')
	switch {
	case r.header == nil:
		r.header = line
	case bytes.Equal(line, r.header):
		return nil, nil
	default:
		r.meter.OtherHeaders.Add(1)
	}
	r.meter.Records.Add(1)
	return line, nil
}
