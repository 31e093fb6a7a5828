package format

import (
	"slices"
	"strings"

	"gostream/internal/format/avro"
	"gostream/internal/format/table"
	"gostream/internal/store"
)

// avroFormat reads each record of a container file as a line of JSON, or as AvroAsTextInputFormat prints it.
type avroFormat struct{ cutAnywhere }

func (avroFormat) open(r *Reader, src source) (share, error) {
	style := avro.JSON
	if r.in.Kind == AvroAsText {
		style = avro.AsText
	}
	return r.openTable(src, func(sink table.Sink) error {
		return avro.Read(r.ctx, r.tableFile(src), src.start, src.end, style, sink)
	})
}

// SkipOtherNames applies OnlyAvroNames to listed files, and returns a warning if it drops any.
// Where Hadoop would drop them all and read nothing, they are kept.
func (in Input) SkipOtherNames(files []store.Info) (kept []store.Info, warning string) {
	isAvro := func(file store.Info) bool { return strings.HasSuffix(file.Path.Base(), ".avro") }
	if !in.OnlyAvroNames || !slices.ContainsFunc(files, isAvro) {
		return files, ""
	}
	isOther := func(file store.Info) bool { return !isAvro(file) && !IsStream(file) }
	if first := slices.IndexFunc(files, isOther); first >= 0 {
		warning = "AvroAsTextInputFormat skips files whose names do not end in .avro, such as " + displayName(files[first].Path) +
			"; to read them, add -D avro.mapred.ignore.inputs.without.extension=false"
	}
	return slices.DeleteFunc(files, isOther), warning
}
