package group

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"

	"gostream/internal/format/scan"
)

// maxQuoted is how far a split looks back for a quote before it takes itself
// to be outside of any. Without a bound, each split of a CSV that has no quotes
// would read all that comes before it. DuckDB allows a whole row as much.
const maxQuoted = 2 << 20

// Separators returns the byte that gives the most rows at the start of a CSV
// the same number of fields, or all that do equally well.
func Separators(head []byte) (best string) {
	most := 0
	for _, separator := range ",;\t|" {
		switch rows := evenRows(head, separator); {
		case rows > most:
			best, most = string(separator), rows
		case rows == most:
			best += string(separator)
		}
	}
	return best
}

// evenRows counts the well-formed rows that have the commonest number of fields above one.
func evenRows(head []byte, separator rune) (most int) {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(head, []byte(byteOrderMark))))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	rows := map[int]int{}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return most
		} else if err == nil && len(row) > 1 {
			rows[len(row)]++
			most = max(most, rows[len(row)])
		}
	}
}

const byteOrderMark = "\xef\xbb\xbf"

// quotes tracks a CSV. A quote opens a field only as its first byte, or right
// after the quote that closed it.
type quotes struct {
	endsField [256]bool
	previous  byte
	inside    bool
	offset    int64 // of the next byte
	// lastQuote and lastClosing are offsets, or else noQuote.
	lastQuote, lastClosing int64
}

const noQuote = -2

func newQuotes(separators string, offset int64) *quotes {
	q := &quotes{previous: '\n', offset: offset, lastQuote: noQuote, lastClosing: noQuote}
	for _, b := range []byte(separators + "\r\n") {
		q.endsField[b] = true
	}
	return q
}

func (q *quotes) Starts(line []byte) bool {
	starts := !q.inside
	q.pass(line)
	q.previous = '\n'
	q.offset++
	return starts
}

func (q *quotes) pass(data []byte) {
	for at := 0; ; at++ {
		n := bytes.IndexByte(data[at:], '"')
		if n < 0 {
			break
		}
		if at += n; at > 0 {
			q.previous = data[at-1]
		}
		q.lastQuote = q.offset + int64(at)
		if q.inside {
			q.inside, q.lastClosing = false, q.lastQuote
		} else {
			q.inside = q.endsField[q.previous] || q.lastClosing == q.lastQuote-1 || q.offset == 0 && string(data[:at]) == byteOrderMark
		}
	}
	if len(data) > 0 {
		q.previous = data[len(data)-1]
		q.offset += int64(len(data))
	}
}

func (q *quotes) Write(data []byte) (int, error) {
	q.pass(data)
	return len(data), nil
}

// firstRow returns the start of the first row from the scanner's line on. It
// finds none if the bytes before that line read as well from inside a field as
// from outside.
func (f File) firstRow(s *scan.Scanner) (first int64, assumed, found bool, err error) {
	line := s.Offset()
	q, found, err := f.quotesAt(line, 64<<10)
	if err == nil && !found {
		q, found, err = f.quotesAt(line, maxQuoted)
	}
	switch {
	case err != nil:
		return 0, false, false, err
	case !found:
		return line, q.lastQuote == noQuote, q.lastQuote == noQuote, nil
	}
	tooLong := false
	_, err = s.CopyUntil(io.Discard, func(text []byte, offset int64) bool {
		q.offset = offset
		tooLong = q.inside && offset-q.lastQuote >= maxQuoted
		return tooLong || q.Starts(text)
	})
	if err == nil && tooLong {
		return line, false, true, f.checkStray(q)
	}
	return s.Offset(), false, true, err
}

// quotesAt follows the bytes within reach before an offset, once from inside a
// field and once from outside. The state is known if the two agree.
func (f File) quotesAt(offset, reach int64) (q *quotes, known bool, err error) {
	from := max(0, offset-reach)
	stream, err := f.Open(from)
	if err != nil {
		return nil, false, err
	}
	defer stream.Close()
	before := bufio.NewReaderSize(io.LimitReader(stream, offset-from), 64<<10)
	q = newQuotes(f.Separators, from)
	// What a quote does depends on the byte before it, so both start after some other byte.
	for from > 0 && (q.offset == from || q.previous == '"') {
		b, err := before.ReadByte()
		if err != nil {
			return nil, false, err
		}
		q.pass([]byte{b})
	}
	q.inside, q.lastClosing = false, noQuote
	other := *q
	other.inside = from > 0
	_, err = before.WriteTo(io.MultiWriter(q, &other))
	return q, q.inside == other.inside, err
}

// checkStray is called for a field that is still open after maxQuoted bytes.
// Its quote was a stray one, which does no harm, unless the next quote closes it properly.
func (f File) checkStray(q *quotes) error {
	stream, err := f.Open(q.offset)
	if err != nil {
		return err
	}
	defer stream.Close()
	rest := bufio.NewReaderSize(stream, 64<<10)
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		_, err = rest.ReadSlice('"')
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a cut, not an end.
		return nil
	} else if err != nil {
		return err
	}
	if next, err := rest.ReadByte(); err == nil && next != '"' && !q.endsField[next] {
		return nil
	}
	return longFieldError(q.offset)
}

func longFieldError(offset int64) error {
	return fmt.Errorf("at byte %d: a quoted field goes on for more than %d MiB, so the file cannot be cut safely; "+
		"raise mapreduce.input.fileinputformat.split.minsize to its size or, if its quotes mean nothing, add -records lines", offset, maxQuoted>>20)
}

// A quoteChecker follows a share whose end was assumed to lie outside of quotes.
type quoteChecker struct {
	io.Reader
	file File
	q    *quotes
}

func (c *quoteChecker) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.q.pass(p[:n])
	if err == io.EOF && c.q.inside { //nolint:errorlint // A wrapped EOF is a cut, not an end.
		if err := c.file.checkStray(c.q); err != nil {
			return n, err
		}
	}
	return n, err
}
