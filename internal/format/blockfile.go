package format

import (
	"bufio"
	"io"

	"gostream/internal/record"
)

// blockTags are the fields of a Block that have a fixed size.
type blockTags struct {
	records, lines, headerLines, memberBytes int
	firstRecord, firstLine                   int64
	base                                     recordEnd
	startsFile, inLines                      bool
}

// Write adds the block to a temporary file, for ReadBlocks in the same build.
func (b Block) Write(w *bufio.Writer) error {
	tags := []blockTags{{b.Records, b.Lines, b.headerLines, len(b.Member), b.FirstRecord, b.FirstLine, b.base, b.StartsFile, b.inLines}}
	return (&record.Frame{b.Data, record.AsBytes(tags), record.AsBytes(b.ends), append([]byte(b.Member), b.Header...)}).Write(w)
}

// ReadBlocks calls emit with the blocks of a piece that were written to r. Each is valid only during the call.
func ReadBlocks(r io.Reader, piece *Piece, emit func(Block) error) error {
	return record.ReadFrames(r, func(f *record.Frame) error {
		t := record.FromBytes[blockTags](f[1])[0]
		b := Block{
			Data: f[0], Records: t.records, Lines: t.lines, Piece: piece, Member: string(f[3][:t.memberBytes]),
			FirstRecord: t.firstRecord, FirstLine: t.firstLine, StartsFile: t.startsFile, headerLines: t.headerLines, base: t.base,
			inLines: t.inLines,
		}
		if header := f[3][t.memberBytes:]; len(header) > 0 {
			b.Header = append([]byte(nil), header...) // a Feeder keeps it
		}
		if len(f[2]) > 0 {
			b.ends = record.FromBytes[recordEnd](f[2])
		}
		return emit(b)
	})
}
