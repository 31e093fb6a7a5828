package jsonvalue

import (
	"encoding/binary"
	"strconv"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// AppendDate appends the date that lies days after 1970-01-01, as in RFC 3339.
// A year that does not fit its four digits has a sign, as in ISO 8601.
func AppendDate(dst []byte, days int32) []byte {
	return append(appendDate(append(dst, '"'), time.Unix(int64(days)*secondsPerDay, 0).UTC()), '"')
}

// Instant returns the time that lies count units, of at most a second, after 1970 began in UTC.
func Instant(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}

// AppendTimestamp appends t as in RFC 3339. Without utc it is a reading of a
// clock in no known zone, and so has no "Z".
func AppendTimestamp(dst []byte, t time.Time, utc bool) []byte {
	t = t.UTC()
	hour, minute, second := t.Clock()
	dst = append(appendDate(append(dst, '"'), t), 'T')
	if dst = appendClock(dst, uint64(hour), uint64(minute), uint64(second), uint64(t.Nanosecond())); utc {
		dst = append(dst, 'Z')
	}
	return append(dst, '"')
}

// AppendTime appends the time of day that lies count units after midnight.
// One outside the day keeps its value, with a sign or more hours.
func AppendTime(dst []byte, count int64, unit time.Duration) []byte {
	dst = append(dst, '"')
	size, perSecond := uint64(count), uint64(time.Second/unit)
	if count < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds := size / perSecond
	return append(appendClock(dst, seconds/3600, seconds/60%60, seconds%60, size%perSecond*uint64(unit)), '"')
}

// IntervalBytes is the length of what AppendInterval takes.
const IntervalBytes = 12

// AppendInterval appends three little-endian counts, which is how both Parquet and Avro store an interval.
func AppendInterval(dst, counts []byte) []byte {
	for i, key := range [...]string{`{"months":`, `,"days":`, `,"milliseconds":`} {
		dst = strconv.AppendUint(append(dst, key...), uint64(binary.LittleEndian.Uint32(counts[4*i:])), 10)
	}
	return append(dst, '}')
}

func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = appendPair(appendPair(dst, uint64(year/100)), uint64(year%100))
	return appendPair(append(appendPair(append(dst, '-'), uint64(month)), '-'), uint64(day))
}

// appendClock writes a fraction of 0, 3, 6 or 9 digits, which more parsers take than other lengths.
func appendClock(dst []byte, hour, minute, second, nanos uint64) []byte {
	dst = appendPair(append(appendPair(append(appendPair(dst, hour), ':'), minute), ':'), second)
	if nanos == 0 {
		return dst
	}
	digits := 9
	for nanos%1000 == 0 {
		nanos, digits = nanos/1000, digits-3
	}
	return appendPadded(append(dst, '.'), nanos, digits)
}

// appendPair appends n with at least two digits.
func appendPair(dst []byte, n uint64) []byte {
	if n > 99 {
		return strconv.AppendUint(dst, n, 10)
	}
	return append(dst, byte('0'+n/10), byte('0'+n%10))
}
