package format

import (
	"gostream/internal/format/parquet"
	"gostream/internal/format/table"
)

// parquetFormat reads each row as a line of JSON.
type parquetFormat struct{}

// plan cuts between row groups. It goes by their size as text, which is what a mapper has to get through.
func (parquetFormat) plan(r *Reader, src source, whole Piece, size int64) ([]Piece, error) {
	groups, err := parquet.RowGroups(r.ctx, r.tableFile(src))
	pieces, text := []Piece{whole}, int64(0)
	for _, g := range groups {
		if last := &pieces[len(pieces)-1]; text >= size && g.Start > last.Start && g.Start < whole.Length {
			next := whole
			last.Length, next.Start, next.Length = g.Start-last.Start, g.Start, whole.Length-g.Start
			pieces, text = append(pieces, next), 0
		}
		text += g.TextBytes
	}
	return pieces, err
}

func (parquetFormat) open(r *Reader, src source) (share, error) {
	src, err := r.held(src, "a Parquet file")
	return tableShare{r, src.start, func(sink table.Sink) error {
		return parquet.Read(r.ctx, r.tableFile(src), src.start, src.end, sink)
	}}, err
}
