package task

import (
	"bytes"
	"cmp"
	"slices"

	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/status"
)

// What a report shows of a job's records.
const (
	// HeadLines are enough for a chart of the output, and few enough to travel with every result.
	HeadLines = 500

	heavyKeyCount = 10
	shownBytes    = 200 // of one key or value
	headBytes     = 32 << 10
)

// shown is the start of a key's or value's text form, on one line.
func shown(t writable.Type, content []byte) []byte {
	if t == writable.Text {
		content = content[:min(len(content), shownBytes)]
	}
	text, _ := t.AppendText(nil, content) // a type with no text form shows as nothing
	return bytes.ReplaceAll(text[:min(len(text), shownBytes)], []byte("\n"), []byte(`\n`))
}

// Heaviest returns the keys with the most records, most first.
func Heaviest(keys []status.KeyCount) []status.KeyCount {
	slices.SortFunc(keys, func(a, b status.KeyCount) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Key, b.Key))
	})
	return keys[:min(len(keys), heavyKeyCount)]
}

// heavyKeys finds the largest groups in sorted records.
type heavyKeys struct {
	top     []status.KeyCount
	key     []byte
	records int64
}

func (h *heavyKeys) watch(sink record.Sink) record.Sink {
	return func(b *record.Batch) error {
		for i := range b.Spans {
			if key := b.Key(i); !bytes.Equal(key, h.key) {
				h.endGroup()
				h.key = append(h.key[:0], key...)
			}
			h.records += int64(b.Count(i))
		}
		return sink(b)
	}
}

func (h *heavyKeys) endGroup() {
	if h.records > 0 && (len(h.top) < heavyKeyCount || h.records > h.top[len(h.top)-1].Records) {
		h.top = Heaviest(append(h.top, status.KeyCount{Key: string(h.key), Records: h.records}))
	}
	h.records = 0
}

func (h *heavyKeys) list(keyType writable.Type) []status.KeyCount {
	h.endGroup()
	for i, k := range h.top {
		h.top[i].Key = string(shown(keyType, []byte(k.Key)))
	}
	return h.top
}

// A head holds the first records of a part as text lines.
type head struct {
	text  []byte
	lines int
}

func (h *head) add(b *record.Batch, schema writable.Schema) {
	full := func() bool { return h.lines == HeadLines || len(h.text) >= headBytes }
	for i := 0; i < len(b.Spans) && !full(); i++ {
		line := shown(schema.Key, b.Key(i))
		if schema.Value != writable.Null {
			line = append(append(line, '\t'), shown(schema.Value, b.Value(i))...)
		}
		for n := b.Count(i); n > 0 && !full(); n-- {
			h.text = append(append(h.text, line...), '\n')
			h.lines++
		}
	}
}
