package group

import (
	"bytes"
	"encoding/csv"
	"strings"
)

const commonSeparators = ",;\t|"

// Separators returns the byte that puts the most of a CSV's start into rows with
// the same number of fields, or all that do equally well. It weighs rows by their
// bytes, since the many lines inside a few quoted fields may look like rows too.
func Separators(head []byte) (best string) {
	var most int64
	for _, separator := range commonSeparators {
		switch size := evenRowBytes(head, separator); {
		case size > most:
			best, most = string(separator), size
		case size == most:
			best += string(separator)
		}
	}
	return best
}

// evenRowBytes returns the most bytes that rows of one number of fields, above
// one, have together. The last row may be cut short, so it suits any number.
func evenRowBytes(head []byte, separator rune) (most int64) {
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	reader := csv.NewReader(bytes.NewReader(head))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.LazyQuotes = separator, -1, true, true
	sizes := map[int]int64{}
	for {
		start := reader.InputOffset()
		row, err := reader.Read()
		switch end := reader.InputOffset(); {
		case err != nil:
			return most
		case len(row) == 1, opensAfterOther(head[start:end], byte(separator)):
		case end == int64(len(head)):
			return most + end - start
		default:
			sizes[len(row)] += end - start
			most = max(most, sizes[len(row)])
		}
	}
}

// opensAfterOther reports whether a row's first quote follows another separator.
// Such a row was misread, and may have swallowed many after it.
func opensAfterOther(row []byte, separator byte) bool {
	quote := bytes.IndexByte(row, '"')
	return quote > 0 && row[quote-1] != separator && strings.IndexByte(commonSeparators, row[quote-1]) >= 0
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

// noQuote is not -1, which would seem to lie just before a quote at offset 0.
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
