package format

import (
	"cmp"
	"errors"
	"io"

	"gostream/internal/format/scan"
)

// xmlFormat is StreamXmlRecordReader: a record is the text from one mark through another.
type xmlFormat struct{}

func (xmlFormat) rule(in Input) (rule scan.Rule, err error) {
	rule.Limit = in.limit()
	if in.XML.Slow {
		const defaultReach = 100_000
		reach := min(cmp.Or(max(in.XML.MaxRecord, in.XML.Lookahead), defaultReach), rule.Limit/2)
		rule.Marks, err = scan.NewPatternMarks(in.XML.Begin, in.XML.End, reach)
	} else {
		rule.Marks, err = scan.NewMarks(in.XML.Begin, in.XML.End)
	}
	return rule, err
}

func (f xmlFormat) open(r *Reader, src source) (share, error) { return r.openScanned(f, src) }

// plan sets First by one scan of the file, if the marks are such that no task could find it alone.
func (f xmlFormat) plan(r *Reader, src source, whole Piece, size int64) ([]Piece, error) {
	pieces, err := r.in.cutByBytes(whole, size)
	if err != nil {
		return nil, err
	}
	s, err := r.openScanned(f, src)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for rest := pieces[1:]; len(rest) > 0 && !s.rule.CanSeek(); {
		_, offset, err := s.scanner.Next()
		if errors.Is(err, io.EOF) {
			offset = whole.Length
		} else if err != nil {
			return nil, err
		}
		for ; len(rest) > 0 && rest[0].Start <= offset; rest = rest[1:] {
			rest[0].First = offset
		}
	}
	return pieces, nil
}
