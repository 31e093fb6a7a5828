package format

import (
	"cmp"
	"fmt"
	"io"

	"gostream/internal/codec"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
)

// An OutputKind is one of Hadoop's output formats.
type OutputKind int

// The output formats.
const (
	OutputText OutputKind = iota
	OutputSequenceFile
	OutputNull
)

// An Output describes a job's part files.
type Output struct {
	Kind        OutputKind
	Separator   []byte // a tab if empty
	Codec       codec.Codec
	Compression seqfile.Compression
	BlockSize   int  // of a block-compressed SequenceFile
	Lazy        bool // the caller creates no part for a task without records
}

// PartName returns the name of a task's part file.
func (o Output) PartName(task int) string {
	name := fmt.Sprintf("part-%05d", task)
	if o.Kind == OutputText {
		name += o.Codec.Extension()
	}
	return name
}

// Encoder returns the encoder of one part file.
func (o Output) Encoder(w io.Writer, schema writable.Schema) Encoder {
	switch {
	case o.Kind == OutputSequenceFile:
		return seqfile.NewWriter(w, schema, o.Codec, o.Compression, o.BlockSize)
	case o.Kind == OutputNull, schema.Key == writable.Null && schema.Value == writable.Null:
		return o.compress(w, func(io.Writer) Encoder { return discard{} })
	}
	l := textLayout(partText(schema.Key), o.Separator, partText(schema.Value))
	return o.compress(w, func(w io.Writer) Encoder { return newEncoder(w, l) })
}

func (o Output) compress(w io.Writer, encoder func(io.Writer) Encoder) Encoder {
	if o.Codec == "" || o.Kind == OutputNull {
		return encoder(w)
	}
	stream := o.Codec.NewWriter(w)
	return compressed{encoder(stream), stream}
}

func partText(t writable.Type) field {
	switch t {
	case writable.Text:
		return field{}
	case writable.Null:
		return field{omit: true}
	}
	return field{convert: t.AppendText}
}

type compressed struct {
	Encoder
	stream io.Closer
}

func (c compressed) Close() error { return cmp.Or(c.Encoder.Close(), c.stream.Close()) }

type discard struct{}

func (discard) Write(*record.Batch) error { return nil }
func (discard) Close() error              { return nil }
