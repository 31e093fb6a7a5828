package sort

import (
	"math/bits"
	"slices"

	"gostream/internal/pages"
	"gostream/internal/record"
)

// A tally counts repeats of short records in a hash table, so that a word
// count partitions, encodes and sorts each distinct record once. It watches
// its own yield, and rests while records do not repeat.
//
// The arena holds, for each record, a word of count and shape and then its
// bytes, zero-padded to whole steps. A slot holds the record's place in the
// arena and some bits of its hash; zero is free.
//
// Rare records are out of the cache, and waiting for each in turn would take most of the time.
// So a group of records passes three stages, of which each prefetches what the next will read: hash, guess and count.
type tally struct {
	arenaMemory, slotMemory []byte

	arena    []uint64
	slots    []uint32 // a power of two of them, out of all that there is room for
	used     int      // words of the arena; the first holds no record
	distinct int
	seen     int
	rest     int // records to let by
	padded   []byte
	long     record.Batch
	probes   [groupSpans]probe
	offsets  [2 * groupSpans]uint32 // to prefetch
}

const (
	maxTallied = 255 // bytes; each offset in a shape has eight bits
	shapeBits  = 24  // a record's size, and where its key ends and its value starts
	stepBytes  = 16  // are hashed and compared at a time
	placeBits  = 22  // of a slot; the rest are bits of the hash
	placeMask  = 1<<placeBits - 1
	// No record has these shapes. The first stands for a record beyond maxTallied, and the second lies at place 0.
	tooLong, noRecord = 1 << shapeBits, 1 << 8

	groupSpans    = 256      // are hashed, and their slots and records prefetched, before any is counted
	maxTallyBytes = 48 << 20 // the arena that placeBits can address, and its slots
	firstSlots    = 1 << 10  // so that a small job touches one page
	// Among this many records, fewer than 1% repeat only if over a million are distinct.
	trialRecords = 32 << 10
	maxSeen      = 1 << (63 - shapeBits) // so that no count overflows
)

func (t *tally) reserve(size int) (err error) {
	slots := 1 << (bits.Len(uint(size/3/4)) - 1)
	if t.slotMemory, err = reserve(4 * slots); err != nil {
		return err
	}
	if t.arenaMemory, err = reserve(size - 4*slots); err != nil {
		t.release()
		return err
	}
	t.slots = view[uint32](t.slotMemory, slots)[:firstSlots]
	t.arena = view[uint64](t.arenaMemory, min(len(t.arenaMemory)/8, placeMask))
	t.arena[0], t.used = noRecord, 1
	return nil
}

func (t *tally) release() {
	pages.Release(t.slotMemory)
	pages.Release(t.arenaMemory)
	*t = tally{}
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
		group := spans[:min(len(spans), groupSpans)]
		t.hash(data, group)
		t.guess(len(group))
		taken := t.count(data, group)
		t.seen += taken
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

// hash makes the probes of a group of spans, and prefetches their slots.
func (t *tally) hash(data []byte, spans []record.Span) {
	probes, offsets, mask := t.probes[:len(spans)], t.offsets[:len(spans)], uint32(len(t.slots)-1)
	for i := range spans {
		s, p := &spans[i], &probes[i]
		size := s.End - s.Start
		p.first, p.second = loadStep(data, s.Start, s.End)
		p.shape = size | (s.KeyEnd-s.Start)<<8 | (s.ValueStart-s.Start)<<16
		h := hashStep(0, p.first, p.second)
		if size > maxTallied {
			p.shape = tooLong
		} else {
			for at := s.Start + stepBytes; at <= s.End; at += stepBytes {
				a, b := loadStep(data, at, s.End)
				h = hashStep(h, a, b)
			}
		}
		p.hash, offsets[i] = h, uint32(h)&mask*4
	}
	prefetch(record.AsBytes(t.slots), offsets)
}

// guess gives each of n probes the record that it most likely repeats, and prefetches that.
func (t *tally) guess(n int) {
	probes, offsets, slots, mask := t.probes[:n], t.offsets[:2*n], t.slots, uint64(len(t.slots)-1)
	for i := range probes {
		p := &probes[i]
		// A slot with another tag comes out above placeMask, and a free one nearly always does.
		tag := tagOf(p.hash)
		p.place = min(slots[p.hash&mask]^tag, slots[(p.hash+1)&mask]^tag)
		if p.place > placeMask {
			p.place = 0
		}
		offsets[2*i], offsets[2*i+1] = 8*p.place, 8*p.place+stepBytes
	}
	prefetch(record.AsBytes(t.arena), offsets)
}

// count takes in probed spans until the table is full, and returns how many it took.
func (t *tally) count(data []byte, spans []record.Span) int {
	arena, probes := t.arena, t.probes[:len(spans)]
	for i := range probes {
		p := &probes[i]
		if held := (*[3]uint64)(arena[p.place:]); p.startsLike(held) && (p.isOneStep() || t.endsLike(p.place, data, &spans[i])) {
			held[0] += 1 << shapeBits
		} else if !t.search(p, data, &spans[i]) {
			return i
		}
	}
	return len(spans)
}

// endsLike compares the steps after the first with those of a held record of the same size.
func (t *tally) endsLike(place uint32, data []byte, s *record.Span) bool {
	for at, held := s.Start+stepBytes, t.arena[place+3:]; at <= s.End; at, held = at+stepBytes, held[2:] {
		if a, b := loadStep(data, at, s.End); (held[1]^b)|(held[0]^a) != 0 {
			return false
		}
	}
	return true
}

// search counts a record whose guess was wrong. It reports false if that is new, and there is no room for it.
func (t *tally) search(p *probe, data []byte, s *record.Span) bool {
	if p.shape == tooLong {
		t.long.Spans = append(t.long.Spans, *s)
		return true
	}
	h, mask, tag := p.hash, uint64(len(t.slots)-1), tagOf(p.hash)
	for ; t.slots[h&mask] != 0; h++ {
		if place := t.slots[h&mask] ^ tag; place <= placeMask && p.startsLike((*[3]uint64)(t.arena[place:])) && t.endsLike(place, data, s) {
			t.arena[place] += 1 << shapeBits
			return true
		}
	}
	if 2*t.distinct >= len(t.slots) || t.used+1+2*steps(s.End-s.Start) > len(t.arena) {
		return false
	}
	t.slots[h&mask] = tag | uint32(t.used)
	t.arena[t.used] = 1<<shapeBits | uint64(p.shape)
	t.used++
	for at := s.Start; at <= s.End; at += stepBytes {
		t.arena[t.used], t.arena[t.used+1] = loadStep(data, at, s.End)
		t.used += 2
	}
	t.distinct++
	return true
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
		tag := tagOf(h)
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
	for place := 1; place < t.used; {
		word, text := t.arena[place], t.arenaMemory[8*(place+1):]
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
