// Package partition sends each key to the reducer that Hadoop would choose.
package partition

import (
	"fmt"
	"math"

	"gostream/internal/hadoop/java"
	"gostream/internal/hadoop/keyfield"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
)

// A Kind is one of Hadoop's partitioner classes.
type Kind int

// HashPartitioner, KeyFieldBasedPartitioner and BinaryPartitioner.
const (
	Hash Kind = iota
	KeyField
	Binary
)

// A Spec describes a partitioner. The zero value is Hadoop's default.
type Spec struct {
	Kind   Kind
	Fields keyfield.Specs // for KeyField
	// Left and Right are the first and last byte that Binary hashes. Negative
	// offsets count from the end, so 0 and -1 are the whole key.
	Left, Right int
}

// A Func sets parts[i] to the partition of span i. It is safe for concurrent use.
type Func func(b *record.Batch, parts []int32) error

// Func returns the partitioner for keys of one type.
func (s Spec) Func(reducers int, key writable.Type) Func {
	n := uint32(reducers)
	switch hashCode := key.Hash(); {
	case n <= 1: // Hadoop asks no partitioner, so none can fail
		return func(b *record.Batch, parts []int32) error {
			clear(parts[:len(b.Spans)])
			return nil
		}
	case s.Kind == KeyField:
		return s.byFields(n, key)
	case s.Kind == Binary:
		return s.byOffsets(n)
	case hashCode != nil:
		return func(b *record.Batch, parts []int32) error {
			for i := range b.Spans {
				parts[i] = choose(uint32(hashCode(b.Key(i))), n)
			}
			return nil
		}
	}
	return func(b *record.Batch, parts []int32) error {
		for i, span := range b.Spans {
			parts[i] = choose(hashBytes(1, b.Data[span.Start:span.KeyEnd]), n)
		}
		return nil
	}
}

func choose(hash, reducers uint32) int32 { return int32(hash & math.MaxInt32 % reducers) }

func (s Spec) byFields(reducers uint32, keyType writable.Type) Func {
	return func(b *record.Batch, parts []int32) (err error) {
		var text []byte
		for i := range b.Spans {
			key := b.Key(i)
			if keyType == writable.Text {
				key = java.Text(key, &text)
			} else {
				if text, err = keyType.AppendText(text[:0], key); err != nil {
					return err
				}
				key = text
			}
			parts[i] = choose(hashFields(&s.Fields, key), reducers)
		}
		return nil
	}
}

func hashFields(fields *keyfield.Specs, key []byte) (hash uint32) {
	if len(fields.List) == 0 {
		return hashUTF16(key)
	}
	var cursor keyfield.Cursor
	cursor.Key, cursor.Separator = key, fields.Separator
	for i := range fields.List {
		if from, to, found := cursor.Select(&fields.List[i]); found && from < to {
			hash = hashBytes(hash, key[from:to])
		}
	}
	return hash
}

func (s Spec) byOffsets(reducers uint32) Func {
	return func(b *record.Batch, parts []int32) error {
		for i := range b.Spans {
			key := b.Key(i)
			if len(key) == 0 {
				return s.tooShort(key)
			}
			left, right := (s.Left+len(key))%len(key), (s.Right+len(key))%len(key)
			switch {
			case right < left:
				key = nil
			case left < 0:
				return s.tooShort(key)
			default:
				key = key[left : right+1]
			}
			parts[i] = choose(hashBytes(1, key), reducers)
		}
		return nil
	}
}

func (s Spec) tooShort(key []byte) error {
	return fmt.Errorf("BinaryPartitioner: the key %.80q is too short for the offsets %d to %d", key, s.Left, s.Right)
}
