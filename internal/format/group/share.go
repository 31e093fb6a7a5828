package group

import (
	"io"

	"gostream/internal/format/scan"
)

// A File is a stored file whose splits find their own first records.
type File struct {
	Rule
	Open  scan.Opener
	Size  int64
	Limit int // the longest line
	// ID tells this content from all other, so that what one task learns of it serves the next.
	ID string
	// HeaderEnd is the offset of the first line after the header.
	HeaderEnd int64
}

// A Share is the bytes of the records that belong to one split. A record
// belongs where Hadoop puts its first line, so shares adjoin.
type Share struct {
	From, To int64
	file     File
	// assumed means that To is a record's start only if no quoted field is open there.
	assumed bool
}

// Share returns the share of the split [start, end).
func (f File) Share(start, end int64) (share Share, err error) {
	share = Share{To: f.Size, file: f}
	if start > 0 {
		if share.From, _, err = f.firstAfter(start); err != nil {
			return share, err
		}
	}
	if end < f.Size {
		share.To, share.assumed, err = f.firstAfter(end)
	}
	if err == nil && share.From > share.To {
		err = longFieldError(share.To)
	}
	return share, err
}

// Read returns the share's bytes, given those of the file from its From on.
// They end in an error if the next split was wrong about where it starts.
func (s Share) Read(content io.Reader) io.Reader {
	content = io.LimitReader(content, s.To-s.From)
	if !s.assumed {
		return content
	}
	return &quoteChecker{content, s.file, newQuotes(s.file.Separators, s.From)}
}

// firstAfter returns the offset of the first record that starts after a line end at or past offset, or else the file's size.
func (f File) firstAfter(offset int64) (first int64, assumed bool, err error) {
	s := scan.New(scan.Rule{Limit: f.Limit})
	defer s.Release()
	stream, err := s.Seek(f.Open, offset, scan.NoEnd)
	if err != nil {
		return 0, false, err
	}
	defer stream.Close()
	line, found := s.Offset(), false
	if line >= f.Size {
		return f.Size, false, nil
	}
	switch f.Kind {
	case CSV:
		first, assumed, found, err = f.firstRow(s)
	case FASTQ:
		first, found, err = firstRead(s)
	case FASTA:
		first, err = nextStart(s, sequences{}, line)
		found = true
	case Single, VCF, SAM:
		first, found = max(line, f.HeaderEnd), true
	}
	if !found && err == nil {
		first, err = f.firstInOrder(line)
	}
	return first, assumed, err
}

// firstInOrder returns the first record's start at or past an offset, by following the file's lines from an earlier one.
func (f File) firstInOrder(offset int64) (int64, error) {
	key := struct {
		string
		Rule
	}{f.ID, f.Rule}
	return scan.IndexOf(key).First(offset, f.Size, func(from, target int64) (int64, error) {
		stream, err := f.Open(from)
		if err != nil {
			return 0, err
		}
		defer stream.Close()
		s := scan.New(scan.Rule{Limit: f.Limit})
		defer s.Release()
		s.Reset(stream, from, scan.NoEnd)
		return nextStart(s, f.Tracker(from == 0), target)
	})
}

// nextStart returns the offset of the first record that starts at or past target, or else of the end.
func nextStart(s *scan.Scanner, t Tracker, target int64) (int64, error) {
	_, err := s.CopyUntil(io.Discard, func(line []byte, offset int64) bool { return t.Starts(line) && offset >= target })
	return s.Offset(), err
}
