package scan

import (
	"bytes"
	"io"
)

// CanSeek reports whether Seek can tell where records start from the bytes
// near a split. If not, only a scan from the start of the file can.
func (r Rule) CanSeek() bool { return !r.WARC && (r.Marks == nil || r.Marks.canSeek()) }

// Seek starts on the share of the split [start, end) of a file. The caller
// closes the stream that it returns.
func (s *Scanner) Seek(open Opener, start, end int64) (io.Closer, error) {
	from, err := s.rule.safeStart(open, start)
	if err != nil {
		return nil, err
	}
	r, err := open(from)
	if err != nil {
		return nil, err
	}
	s.Reset(r, from, end)
	switch {
	case start == 0:
	case s.rule.Marks != nil:
		err = s.skipOpenRecord(open)
	case s.rule.IsText():
		for at := int64(-1); at < start && err == nil; {
			at, err = s.skipTerminator()
		}
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// safeStart returns an offset near start from which a scan agrees with one from 0.
func (r Rule) safeStart(open Opener, start int64) (int64, error) {
	if length := int64(r.Length); length > 0 {
		return (start + length - 1) / length * length, nil
	}
	d := r.Delimiter
	if !startsInside(d, d) {
		return start, nil
	}
	// In ";;;" the first match of ";;" hides the second. Any point that no
	// match straddles is safe, whichever of the matches count.
	safe := start
	err := lookBack(open, start, len(d)-1, func(data []byte, offset int64) bool {
		for safe > offset {
			at := int(safe - offset)
			from := max(0, at-len(d)+1)
			n := bytes.Index(data[from:min(len(data), at+len(d)-1)], d)
			if n < 0 {
				return at >= len(d)-1
			}
			safe = offset + int64(from+n)
		}
		return false
	})
	return safe, err
}

// startsInside reports whether b can start within a, after its first byte.
func startsInside(a, b []byte) bool {
	for i := 1; i < len(a); i++ {
		if bytes.HasPrefix(b, a[i:]) || bytes.HasPrefix(a[i:], b) {
			return true
		}
	}
	return false
}

// lookBack shows visit ever earlier stretches of the file before end, until it
// is satisfied. Each reaches twice overlap bytes into the stretch after it.
func lookBack(open Opener, end int64, overlap int, visit func(data []byte, offset int64) bool) error {
	const longest = 1 << 20
	var data bytes.Buffer
	for step := int64(peekBytes); end > 0; step = min(4*step, longest) {
		offset := max(0, end-step)
		r, err := open(offset)
		if err != nil {
			return err
		}
		data.Reset()
		n, err := data.ReadFrom(io.LimitReader(r, end-offset+2*int64(overlap)))
		r.Close()
		if err != nil {
			return &ReadError{offset + n, err}
		}
		if visit(data.Bytes(), offset) {
			break
		}
		end = offset
	}
	return nil
}
