package scan

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
)

// nextWARC takes a record with the blank lines after it. Only its
// Content-Length tells where it ends, since a body may hold whole records.
func (s *Scanner) nextWARC() (int64, error) {
	offset := s.Offset()
	if offset > s.last {
		return offset, io.EOF
	}
	at, err := s.passLineEnds(0)
	if err != nil {
		return offset, err
	} else if at == len(s.unread()) {
		s.pos += at
		return offset, io.EOF
	}
	body, length, err := s.warcHeader(at)
	if err != nil {
		return offset, err
	} else if length > int64(s.rule.Limit) {
		return offset, s.TooLong(offset)
	}
	end := body + int(length)
	if err := s.hold(end); err != nil {
		return offset, err
	} else if len(s.unread()) < end {
		return offset, s.warcError("is cut short")
	}
	if end, err = s.passLineEnds(end); err == nil {
		s.take(end)
	}
	return offset, err
}

// warcHeader reads the header at an index of the unread bytes, and returns the index and length of the body.
func (s *Scanner) warcHeader(at int) (body int, length int64, err error) {
	const version, lengthField = "WARC/", "content-length:"
	if err := s.hold(at + len(version)); err != nil {
		return 0, 0, err
	} else if !bytes.HasPrefix(s.unread()[at:], []byte(version)) {
		return 0, 0, fmt.Errorf("at byte %d: no WARC record starts here; the file is damaged, or needs another -records", s.Offset())
	}
	for length = -1; ; {
		n := bytes.IndexByte(s.unread()[at:], '\n')
		if n < 0 && s.eof {
			return 0, 0, s.warcError("is cut short")
		} else if n < 0 {
			if err := s.hold(2 * len(s.unread())); err != nil {
				return 0, 0, err
			}
			continue
		}
		line := s.unread()[at : at+n]
		at += n + 1
		switch {
		case n > len(lengthField) && line[len(lengthField)-1] == ':' && bytes.EqualFold(line[:len(lengthField)], []byte(lengthField)):
			if length, err = strconv.ParseInt(string(bytes.TrimSpace(line[len(lengthField):])), 10, 64); err != nil {
				length = -1
			}
		case n > 1 || n == 1 && line[0] != '\r':
		case length < 0:
			return 0, 0, s.warcError("has no valid Content-Length")
		default:
			return at, length, nil
		}
	}
}

// passLineEnds returns the index of the first unread byte from at on that is neither CR nor LF.
func (s *Scanner) passLineEnds(at int) (int, error) {
	for ; ; at++ {
		if err := s.hold(at + 1); err != nil {
			return 0, err
		}
		if data := s.unread(); at == len(data) || data[at] != '\r' && data[at] != '\n' {
			return at, nil
		}
	}
}

func (s *Scanner) warcError(fault string) error {
	return fmt.Errorf("at byte %d: the WARC record that begins here %s", s.Offset(), fault)
}
