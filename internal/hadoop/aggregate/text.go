package aggregate

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"gostream/internal/hadoop/java"
)

// A stringExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type stringExtreme struct {
	sign           int
	seen           bool
	best, repaired []byte
}

func (s *stringExtreme) reset() { s.seen = false }

func (s *stringExtreme) add(value []byte, _ uint64) error {
	value = java.Text(value, &s.repaired)
	if !s.seen || java.CompareUTF16(value, s.best) == s.sign {
		s.best, s.seen = append(s.best[:0], value...), true
	}
	return nil
}

func (s *stringExtreme) appendResult(dst []byte) ([]byte, error) { return append(dst, s.best...), nil }

func (s *stringExtreme) summarize(out *output) { out.emit(append(out.value, s.best...), 1) }

// A uniqueCount counts distinct values. It holds them all, unless they arrive sorted.
type uniqueCount struct {
	Options
	held     map[string]struct{}
	passed   int64 // distinct sorted values, which were counted but not held
	previous []byte
	repaired []byte
}

func (u *uniqueCount) reset() { u.held, u.passed = emptied(u.held), 0 }

// emptied reuses only a small map, since clearing one costs its largest size.
func emptied[V any](m map[string]V) map[string]V {
	if m == nil || len(m) > 64 {
		return map[string]V{}
	}
	clear(m)
	return m
}

func (u *uniqueCount) count() int64 { return u.passed + int64(len(u.held)) }

func (u *uniqueCount) add(value []byte, _ uint64) error {
	if u.MaxUniqueValues > 0 && u.count() > u.MaxUniqueValues {
		return nil
	}
	value = java.Text(value, &u.repaired)
	// Values that repair makes equal need not be neighbours.
	if !u.SortedValues || bytes.Contains(value, []byte(string(utf8.RuneError))) {
		if _, held := u.held[string(value)]; !held {
			u.held[string(value)] = struct{}{}
		}
		return nil
	}
	switch order := bytes.Compare(value, u.previous); {
	case u.passed == 0 || order > 0:
		u.previous = append(u.previous[:0], value...)
		u.passed++
	case order < 0:
		return errors.New("the values are not in sorted order")
	}
	return nil
}

func (u *uniqueCount) appendResult(dst []byte) ([]byte, error) {
	return strconv.AppendInt(dst, u.count(), 10), nil
}

func (u *uniqueCount) summarize(out *output) {
	for _, value := range slices.Sorted(maps.Keys(u.held)) {
		out.emit(append(out.value, value...), 1)
	}
}
