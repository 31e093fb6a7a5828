package group

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"gostream/internal/codec"
	"gostream/internal/format/scan"
	"gostream/internal/record"
)

// nearReach and farReach are the bytes before an offset that are followed
// to learn whether it is inside quotes. The first settles it in most files.
const nearReach, farReach = 64 << 10, 2 << 20

// firstRow returns the start of the first row from the scanner's line on.
//
// Whether a line is inside a field is settled at the last quote before it. No
// field is longer than the Limit, so a quote that stays open for longer was a
// stray one, and opens nothing. The search for that quote goes back as far as
// the Limit or to checkFrom, so that the split in which a field opens can refuse it.
func (f File) firstRow(s *scan.Scanner, checkFrom int64) (int64, error) {
	line := s.Offset()
	q, known, err := f.quotesAt(line, nearReach)
	if err == nil && !known {
		if q.lastQuote == noQuote {
			q.lastQuote, err = f.lastQuote(line, min(checkFrom, line-int64(f.Limit)))
		}
		if err == nil {
			q.inside, err = f.isInside(line, q.lastQuote)
		}
	}
	if err != nil {
		return 0, err
	}
	tooLong := false
	_, err = s.CopyUntil(io.Discard, func(text []byte, offset int64) bool {
		q.offset = offset
		tooLong = q.inside && offset-q.lastQuote >= int64(f.Limit)
		return tooLong || q.Starts(text)
	})
	if err == nil && tooLong {
		return line, f.checkStray(q)
	}
	return s.Offset(), err
}

// isInside reports whether a line starts inside a field, given the last quote before it.
func (f File) isInside(line, lastQuote int64) (bool, error) {
	if lastQuote == noQuote {
		return false, nil
	}
	for _, reach := range []int64{nearReach, farReach} {
		if q, known, err := f.quotesAt(lastQuote+1, reach); err != nil || known {
			return known && q.inside, err
		}
	}
	first, err := f.firstInOrder(line)
	return first > line, err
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
	before := bufio.NewReaderSize(io.LimitReader(stream, offset-from), nearReach)
	q = newQuotes(f.Separators, from)
	// What a quote does depends on the byte before it, so both start after some other byte.
	for from > 0 && q.offset < offset && (q.offset == from || q.previous == '"') {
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

// checkStray is called for a field that is still open after Limit bytes. Its
// quote was a stray one, which does no harm, unless the next quote closes it properly.
func (f File) checkStray(q *quotes) error {
	stream, err := f.Open(q.offset)
	if err != nil {
		return err
	}
	defer stream.Close()
	rest := bufio.NewReaderSize(stream, nearReach)
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		_, err = rest.ReadSlice('"')
	}
	if codec.IsEOF(err) {
		return nil
	} else if err != nil {
		return err
	}
	if next, err := rest.ReadByte(); err == nil && next != '"' && !q.endsField[next] {
		return nil
	}
	return fmt.Errorf("at byte %d, a quoted field: %w\nif the file's quotes mean nothing, add -records lines", q.lastQuote, &record.TooLongError{Limit: f.Limit})
}
