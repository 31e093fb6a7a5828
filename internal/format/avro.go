package format

import (
	"gostream/internal/format/avro"
	"gostream/internal/format/table"
)

// avroFormat reads each record of a container file as a line of JSON, or as AvroAsTextInputFormat prints it.
type avroFormat struct{ cutAnywhere }

func (avroFormat) open(r *Reader, src source) (share, error) {
	style := avro.JSON
	if r.in.Kind == AvroAsText {
		style = avro.AsText
	}
	return tableShare{r, src.start, func(sink table.Sink) error {
		return avro.Read(r.ctx, r.tableFile(src), src.start, src.end, style, sink)
	}}, nil
}
