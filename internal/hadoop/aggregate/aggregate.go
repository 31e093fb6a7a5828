// Package aggregate is Hadoop's aggregate reducer and combiner, which fold the
// values of keys written as TYPE:ID, and the other reducers that fold values.
//
// A result depends only on which values a key has. Their order, their grouping
// into batches and counts, and any number of combiner passes change no byte.
package aggregate

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gostream/internal/hadoop/java"
	"gostream/internal/record"
)

// Options tune UniqValueCount.
type Options struct {
	// MaxUniqueValues, if positive, caps a count at one more than itself.
	MaxUniqueValues int64
	// SortedValues promises that each key's values arrive in byte order, so
	// that they can be counted without being held in memory.
	SortedValues bool
}

// Reduce emits the ID and result of each run of equal keys.
func Reduce(o Options, source record.Source, sink record.Sink) error {
	var repaired []byte
	id := func(key []byte) []byte { return java.Text(key[bytes.IndexByte(key, ':')+1:], &repaired) }
	return fold(source, sink, byType(o), results[aggregator](id))
}

// Combine replaces each run of equal keys by fewer records with the same result.
func Combine(o Options, source record.Source, sink record.Sink) error {
	o.SortedValues = false // a combiner must keep the values to pass them on
	return fold(source, sink, byType(o), partials)
}

// An accumulator folds the values of one key at a time.
type accumulator interface {
	// reset forgets all values. It is called before each key's first.
	reset()
	// add takes a value that occurs count times.
	add(value []byte, count uint64) error
	// appendResult appends what a reducer writes for the values so far, of which there is at least one.
	appendResult(dst []byte) ([]byte, error)
}

// An aggregator is an accumulator that can also serve as a combiner.
type aggregator interface {
	accumulator
	// summarize emits values that together stand for all that were added.
	summarize(out *output)
}

// byType returns a function that finds the aggregator for a key.
func byType(o Options) func(key []byte) (aggregator, error) {
	types := map[string]aggregator{
		"LongValueSum":   &longSum{},
		"LongValueMax":   &longExtreme{sign: 1},
		"LongValueMin":   &longExtreme{sign: -1},
		"DoubleValueSum": &doubleSum{},
		"StringValueMax": &stringExtreme{sign: 1},
		"StringValueMin": &stringExtreme{sign: -1},
		"UniqValueCount": &uniqueCount{Options: o},
		"ValueHistogram": &histogram{},
	}
	var prefix []byte
	var last aggregator
	return func(key []byte) (aggregator, error) {
		if last != nil && bytes.HasPrefix(key, prefix) {
			return last, nil
		}
		typeName, _, hasType := bytes.Cut(key, []byte(":"))
		for name, a := range types {
			if hasType && strings.EqualFold(name, string(typeName)) {
				prefix, last = append(prefix[:0], key[:len(typeName)+1]...), a
				return a, nil
			}
		}
		return nil, fmt.Errorf("aggregate needs keys of the form TYPE:ID, where TYPE is one of %s",
			strings.Join(slices.Sorted(maps.Keys(types)), ", "))
	}
}
