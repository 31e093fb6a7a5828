package group

import (
	"bytes"
	"errors"
	"io"

	"gostream/internal/format/scan"
)

// reads tracks a FASTQ. Qualities may start with @ or +, so where a read is
// wrapped over many lines, only their length tells where they end.
type reads struct {
	part             readPart
	baseLines        int
	missingQualities int
}

// A readPart is what the next line of a FASTQ is expected to be.
type readPart int

const (
	title readPart = iota
	bases
	qualities
)

func (r *reads) Starts(line []byte) bool {
	switch {
	case r.part == title && startsWith(line, '@'):
		*r = reads{part: bases}
		return true
	case r.part == bases && startsWith(line, '+'):
		r.part = qualities
	case r.part == bases:
		r.baseLines++
		r.missingQualities += len(line)
	case r.part == qualities:
		if r.missingQualities -= len(line); r.missingQualities <= 0 || r.baseLines == 1 {
			r.part = title
		}
	}
	return false
}

// readLines make one read: its name, its bases, a plus sign and its qualities.
const readLines = 4

// firstRead looks among the next four lines for the start of a read of four
// lines, or for the end of the file. It finds neither where reads are wrapped.
func firstRead(s *scan.Scanner) (first int64, found bool, err error) {
	var lines [][]byte
	var offsets []int64
	for len(lines) < 2*readLines {
		line, offset, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, false, err
		}
		lines, offsets = append(lines, bytes.Clone(line)), append(offsets, offset)
	}
	for i := range min(readLines, len(lines)) {
		if isRead(lines[i:]) {
			return offsets[i], true, nil
		}
	}
	return s.Offset(), len(lines) < readLines, nil
}

// isRead cannot be misled by qualities that start with @: two lines on come bases, which never start with +.
func isRead(lines [][]byte) bool {
	if len(lines) < readLines || len(lines) > readLines && !startsWith(lines[readLines], '@') {
		return false
	}
	name, isTitle := bytes.CutPrefix(lines[0], []byte("@"))
	again, isPlus := bytes.CutPrefix(lines[2], []byte("+"))
	return isTitle && isPlus && (len(again) == 0 || bytes.Equal(again, name)) &&
		len(lines[1]) == len(lines[3]) && !startsWith(lines[1], '@') && !startsWith(lines[1], '+')
}
