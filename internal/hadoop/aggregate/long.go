package aggregate

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"gostream/internal/hadoop/java"
	"gostream/internal/record"
)

// A LongSum is Hadoop's LongSumReducer: it adds up each key's values.
type LongSum struct {
	Binary   bool // values are 8 bytes, big-endian, and not decimal text
	Combiner bool // a sum that passes 64 bits goes out in several records
}

// Run emits each run of equal keys as one key and its sum.
func (l LongSum) Run(source record.Source, sink record.Sink) error {
	sum, finish := &longSum{binary: l.Binary}, finisher[aggregator](partials)
	if !l.Combiner {
		finish = results[aggregator](sameKey)
	}
	return fold(source, sink, func([]byte) (aggregator, error) { return sum, nil }, finish)
}

func parseLong(text []byte) (int64, error) {
	if len(text) == 1 && text[0]-'0' <= 9 { // most values are a 1
		return int64(text[0] - '0'), nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return 0, &java.NumberError{Input: string(text)}
	}
	return int64(n), nil
}

// An int128 holds the sum of up to 2^64 longs.
type int128 struct{ high, low uint64 }

func (s *int128) add(value int64, count uint64) {
	high, low := bits.Mul64(uint64(value), count)
	if value < 0 {
		high -= count
	}
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += high + carry
}

func (s int128) int64() (value int64, fits bool) {
	return int64(s.low), int64(s.high) == int64(s.low)>>63
}

func (s int128) big() *big.Int {
	n := big.NewInt(int64(s.high))
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(s.low))
}

// split calls emit with longs, and their counts, that add up to s.
func (s int128) split(emit func(value int64, count uint64)) {
	if value, fits := s.int64(); fits {
		emit(value, 1)
		return
	}
	unit := int64(math.MaxInt64)
	if int64(s.high) < 0 {
		unit = math.MinInt64
	}
	count, rest := new(big.Int).QuoRem(s.big(), big.NewInt(unit), new(big.Int))
	emit(unit, count.Uint64())
	emit(rest.Int64(), 1)
}

// A longSum is exact, even where a long would overflow.
type longSum struct {
	binary bool
	sum    int128
}

func (l *longSum) reset() { l.sum = int128{} }

func (l *longSum) add(value []byte, count uint64) error {
	if l.binary {
		if len(value) != 8 {
			return fmt.Errorf("a LongWritable has 8 bytes, not %d", len(value))
		}
		l.sum.add(int64(binary.BigEndian.Uint64(value)), count)
		return nil
	}
	n, err := parseLong(value)
	l.sum.add(n, count)
	return err
}

func (l *longSum) appendLong(dst []byte, n int64) []byte {
	if l.binary {
		return binary.BigEndian.AppendUint64(dst, uint64(n))
	}
	return strconv.AppendInt(dst, n, 10)
}

func (l *longSum) appendResult(dst []byte) ([]byte, error) {
	if n, fits := l.sum.int64(); fits {
		return l.appendLong(dst, n), nil
	}
	if l.binary {
		return nil, fmt.Errorf("the sum %v does not fit in a LongWritable", l.sum.big())
	}
	return l.sum.big().Append(dst, 10), nil
}

func (l *longSum) summarize(out *output) {
	l.sum.split(func(n int64, count uint64) { out.emit(l.appendLong(out.value, n), count) })
}

// A longExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type longExtreme struct {
	sign int
	seen bool
	best int64
}

func (l *longExtreme) reset() { l.seen = false }

func (l *longExtreme) add(value []byte, _ uint64) error {
	n, err := parseLong(value)
	if !l.seen || cmp.Compare(n, l.best) == l.sign {
		l.best, l.seen = n, true
	}
	return err
}

func (l *longExtreme) appendResult(dst []byte) ([]byte, error) {
	return strconv.AppendInt(dst, l.best, 10), nil
}

func (l *longExtreme) summarize(out *output) { out.emit(strconv.AppendInt(out.value, l.best, 10), 1) }
