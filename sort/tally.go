package sort

import (
	"math/bits"
	"slices"

	"gostream/internal/record"
)

// A tally counts repeats of short records in a hash table, so that a word
// count partitions, encodes and sorts each distinct record once. It watches
// its own yield, and rests while records do not repeat.
//
// The arena holds, for each record, a word of count and shape and then its
// bytes, zero-padded to whole steps. A slot holds the record's place in the
// arena and some bits of its hash; zero is free.
type tally struct {
	memory   []byte
	arena    []uint64
	slots    []uint32 // a power of two of them, out of all that there is room for
	used     int      // words of the arena; the first is never used
	distinct int
	seen     int
	rest     int // records to let by
	padded   []byte
	long     record.Batch
	hashes   [warmSpans]uint64
	warmth   uint64
}

const (
	maxTallied = 255 // bytes; each offset in a shape has eight bits
	shapeBits  = 24  // a record's size, and where its key ends and its value starts
	stepBytes  = 16  // are hashed and compared at a time
	placeBits  = 22  // of a slot; the rest are bits of the hash
	placeMask  = 1<<placeBits - 1

	warmSpans     = 256      // are hashed, and their slots loaded, before any is counted
	maxTallyBytes = 48 << 20 // the arena that placeBits can address, and its slots
	firstSlots    = 1 << 10  // so that a small job touches one page
	// Among this many records, fewer than 1% repeat only if over a million are distinct.
	trialRecords = 32 << 10
	maxSeen      = 1 << (63 - shapeBits) // so that no count overflows
)

// stepMasks keeps the first n bytes of a step.
var stepMasks = [stepBytes + 1][2]uint64{
	{}, {1<<8 - 1}, {1<<16 - 1}, {1<<24 - 1}, {1<<32 - 1}, {1<<40 - 1}, {1<<48 - 1}, {1<<56 - 1}, {1<<64 - 1},
	{1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1}, {1<<64 - 1, 1<<32 - 1},
	{1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1}, {1<<64 - 1, 1<<64 - 1},
}

// loadStep returns the 16 bytes at data[at:], zeroed from end on.
func loadStep(data []byte, at, end uint32) (uint64, uint64) {
	step, mask := data[at:at+stepBytes], &stepMasks[min(end-at, stepBytes)]
	return little.Uint64(step) & mask[0], little.Uint64(step[8:]) & mask[1]
}

func hashStep(h, a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^h^0xd6e8feb86659fd93)
	return high ^ low
}

// steps is the number of steps in a record of n bytes; an empty one has one too.
func steps(n uint32) int { return int(n/stepBytes) + 1 }

func (t *tally) reserve(size int) (err error) {
	if t.memory, err = reserve(size); err != nil {
		return err
	}
	slots := 1 << (bits.Len(uint(size/3/4)) - 1)
	t.slots = view[uint32](t.memory, slots)[:firstSlots]
	t.arena = view[uint64](t.memory[4*slots:], min((size-4*slots)/8, placeMask))
	t.used = 1
	return nil
}

// add counts the records of b, and sends to sink those that it cannot hold.
func (t *tally) add(b *record.Batch, sink record.Sink) error {
	if t.rest > 0 {
		t.rest -= len(b.Spans)
		return sink(b)
	}
	data := b.Data
	if cap(data)-len(data) < stepBytes {
		if len(data) > 2*record.BatchBytes {
			return sink(b)
		}
		t.padded = append(slices.Grow(t.padded[:0], len(data)+stepBytes), data...)
		data = t.padded
	}
	data = data[:len(data)+stepBytes]
	t.long.Data, t.long.Spans = b.Data, t.long.Spans[:0]
	onTrial := t.seen < trialRecords
	for spans := b.Spans; len(spans) > 0; {
		group := spans[:min(len(spans), warmSpans)]
		t.hash(data, group)
		taken := t.count(data, group)
		if spans = spans[taken:]; taken < len(group) {
			if err := t.makeRoom(sink); err != nil {
				return err
			}
		}
	}
	if err := t.long.Flush(sink); err != nil {
		return err
	}
	t.long.Data = nil
	if failed := onTrial && t.seen >= trialRecords && t.distinct > t.seen*99/100; failed || t.seen > maxSeen {
		t.rest = 32 * trialRecords
		return t.flush(sink)
	}
	return nil
}

// hash hashes a group of spans, and loads the slots and records that they will likely meet (see warm).
func (t *tally) hash(data []byte, spans []record.Span) {
	hashes := t.hashes[:len(spans)]
	for i, s := range spans {
		a, b := loadStep(data, s.Start, s.End)
		h := hashStep(0, a, b)
		for at := s.Start + stepBytes; at <= s.End && s.End-s.Start <= maxTallied; at += stepBytes {
			a, b := loadStep(data, at, s.End)
			h = hashStep(h, a, b)
		}
		hashes[i] = h
	}
	arena, slots, sum := t.arena, t.slots, t.warmth
	var places [warmSpans]uint32
	for i, h := range hashes {
		places[i%warmSpans] = slots[h&uint64(len(slots)-1)] & placeMask
	}
	for _, place := range places[:len(hashes)] {
		sum += arena[place] + arena[place+2]
	}
	t.warmth = sum
}

// count takes in hashed spans until the table is full, and returns how many it took.
func (t *tally) count(data []byte, spans []record.Span) int {
	arena, slots := t.arena, t.slots
	mask := uint64(len(slots) - 1)
next:
	for i, s := range spans {
		size, h := s.End-s.Start, t.hashes[i%warmSpans]
		if size > maxTallied {
			t.long.Spans = append(t.long.Spans, s)
			continue
		}
		shape := uint64(size | (s.KeyEnd-s.Start)<<8 | (s.ValueStart-s.Start)<<16)
		first, second := loadStep(data, s.Start, s.End)
		tag := uint32(h>>32) &^ placeMask
		for ; slots[h&mask] != 0; h++ {
			place := slots[h&mask] ^ tag
			if place > placeMask {
				continue
			}
			held := arena[place:]
			differing := (held[2] ^ second) | (held[1] ^ first) | (held[0]&(1<<shapeBits-1) ^ shape)
			for at, word := s.Start+stepBytes, 3; at <= s.End && differing == 0; at, word = at+stepBytes, word+2 {
				a, b := loadStep(data, at, s.End)
				differing = (held[word] ^ a) | (held[word+1] ^ b)
			}
			if differing == 0 {
				held[0] += 1 << shapeBits
				continue next
			}
		}
		if 2*t.distinct >= len(slots) || t.used+1+2*steps(size) > len(arena) {
			t.seen += i
			return i
		}
		slots[h&mask] = tag | uint32(t.used)
		t.insert(data, s, shape)
	}
	t.seen += len(spans)
	return len(spans)
}

func (t *tally) insert(data []byte, s record.Span, shape uint64) {
	t.arena[t.used] = 1<<shapeBits | shape
	t.used++
	for at := s.Start; at <= s.End; at += stepBytes {
		t.arena[t.used], t.arena[t.used+1] = loadStep(data, at, s.End)
		t.used += 2
	}
	t.distinct++
}

// makeRoom enlarges the table if that is what is full and it can, and otherwise empties the tally.
func (t *tally) makeRoom(sink record.Sink) error {
	if 2*t.distinct >= len(t.slots) && len(t.slots) < cap(t.slots) {
		t.rehash(min(4*len(t.slots), cap(t.slots)))
		return nil
	}
	if t.seen < 2*t.distinct {
		t.rest = 8 * t.seen
	}
	return t.flush(sink)
}

func (t *tally) rehash(slots int) {
	t.slots = t.slots[:slots]
	clear(t.slots)
	mask := uint64(len(t.slots) - 1)
	// In the order of arrival, so that the commonest records get their own slots.
	for place := 1; place < t.used; {
		end := place + 1 + 2*steps(uint32(byte(t.arena[place])))
		var h uint64
		for word := place + 1; word < end; word += 2 {
			h = hashStep(h, t.arena[word], t.arena[word+1])
		}
		tag := uint32(h>>32) &^ placeMask
		for t.slots[h&mask] != 0 {
			h++
		}
		t.slots[h&mask] = tag | uint32(place)
		place = end
	}
}

// flush sends every record with its count to sink, and empties the table.
func (t *tally) flush(sink record.Sink) error {
	if t.distinct == 0 {
		return nil
	}
	c := chunks.Get().(*chunk)
	defer chunks.Put(c)
	b := &c.Batch
	b.Reset()
	bytes := t.memory[4*cap(t.slots):]
	for place := 1; place < t.used; {
		word, text := t.arena[place], bytes[8*(place+1):]
		size, keyEnd, valueStart := byte(word), byte(word>>8), byte(word>>16)
		b.Append(text[:keyEnd], text[valueStart:size])
		b.Repeat(word >> shapeBits)
		place += 1 + 2*steps(uint32(size))
		if b.Full() || place == t.used {
			if err := b.Flush(sink); err != nil {
				return err
			}
		}
	}
	clear(t.slots)
	t.used, t.distinct, t.seen = 1, 0, 0
	return nil
}
