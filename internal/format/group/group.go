// Package group finds the records that span several lines: a CSV's rows, a
// FASTQ's reads, a FASTA's sequences, a block of header lines, and groups of N lines.
//
// It only says where a file may be cut. The lines themselves pass as any others do.
package group

import (
	"errors"
	"io"

	"gostream/internal/format/scan"
)

// A Kind is a way in which lines form records.
type Kind string

// The kinds, by the names that -records gives them.
const (
	Single Kind = "" // each line is a record
	CSV    Kind = "csv"
	VCF    Kind = "vcf"
	SAM    Kind = "sam"
	FASTQ  Kind = "fastq"
	FASTA  Kind = "fasta"
	Count  Kind = "count"
)

// A Rule says how one file's lines form records.
type Rule struct {
	Kind       Kind
	Lines      int64  // in each record, for Count
	Separators string // the bytes that end a field, for CSV
	// Header makes the file's header, if its kind can have one, a record of its own.
	Header bool
}

// A Tracker follows lines from the start of a record on.
type Tracker interface {
	// Starts is given each line in turn, without its end, and reports whether a record starts with it.
	Starts(line []byte) bool
}

// Tracker returns nil if every line is a record. atStart says that the first line will be the file's.
func (r Rule) Tracker(atStart bool) Tracker {
	switch r.Kind {
	case CSV:
		return newQuotes(r.Separators, 0)
	case FASTQ:
		return new(reads)
	case FASTA:
		return sequences{}
	case Count:
		return &counter{size: r.Lines, header: r.Header && atStart}
	case VCF, SAM:
		if r.Header && atStart {
			return &headerBlock{mark: r.headerMark()}
		}
	}
	return nil
}

// MayHaveHeader reports whether scripts commonly expect such a file to start with a header.
func (r Rule) MayHaveHeader() bool { return r.Kind == CSV || r.Kind == VCF || r.Kind == SAM }

// HasHeader reports whether every task starts with the file's header.
func (r Rule) HasHeader() bool { return r.Header && r.Kind != FASTQ && r.Kind != FASTA }

// headerMark returns the byte that starts each line of a header block, or 0 if the header is one record.
func (r Rule) headerMark() byte {
	switch r.Kind {
	case VCF:
		return '#'
	case SAM:
		return '@'
	}
	return 0
}

// ReadHeader takes the header from a scanner at the start of a file, and returns its lines.
func (r Rule) ReadHeader(s *scan.Scanner) (lines [][]byte, err error) {
	mark, row, size := r.headerMark(), newQuotes(r.Separators, 0), 0
	for {
		line, offset, err := s.Next()
		switch {
		case errors.Is(err, io.EOF) && r.Kind == CSV && row.inside:
			return nil, errors.New("a quote in the header is never closed; if its quotes mean nothing, add -records lines")
		case errors.Is(err, io.EOF):
			return lines, nil
		case err != nil:
			return nil, err
		case mark != 0 && !startsWith(line, mark):
			s.Unread(offset)
			return lines, nil
		}
		if size += len(line) + 1; len(lines) > 0 && size > s.Limit() {
			return nil, s.TooLong(0)
		}
		lines = append(lines, append([]byte(nil), line...))
		if row.Starts(line); mark == 0 && (r.Kind != CSV || !row.inside) {
			return lines, nil
		}
	}
}

func startsWith(line []byte, mark byte) bool { return len(line) > 0 && line[0] == mark }

// sequences tracks a FASTA.
type sequences struct{}

func (sequences) Starts(line []byte) bool { return startsWith(line, '>') }

// A counter tracks records of a fixed number of lines.
type counter struct {
	size, seen int64
	header     bool // the next line is not one of a group
}

func (c *counter) Starts([]byte) bool {
	if c.header {
		c.header = false
		return true
	}
	c.seen++
	return (c.seen-1)%c.size == 0
}

// A headerBlock tracks a VCF or SAM, whose leading lines with the mark are one record.
type headerBlock struct {
	mark           byte
	started, ended bool
}

func (h *headerBlock) Starts(line []byte) bool {
	first := !h.started
	h.started, h.ended = true, h.ended || !startsWith(line, h.mark)
	return first || h.ended
}
