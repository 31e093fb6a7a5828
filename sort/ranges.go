package sort

import (
	"bytes"
	"runtime"
	"slices"

	"gostream/internal/record"
)

const (
	// rangeBytes is the stretch of the key space that one goroutine merges at a time.
	rangeBytes = 4 << 20
	// minPiece keeps the search for a range's end small beside the merging of it.
	minPiece = 16 << 10

	samplesPerRange = 16
	fewChunks       = 4
)

// A plan divides a merge into ranges of keys.
type plan struct {
	cuts  [][]byte // where each range ends; the last is nil
	ahead int      // ranges that are merged at once
	depth int      // chunks that each may hold ready
}

// plan has one range, unless all runs are in memory and there are cores and memory to spare.
func (m *Merge) plan() plan {
	chunkSize, inMemory := chunkBytes, true
	for _, s := range m.segments {
		chunkSize, inMemory = max(chunkSize, s.longest), inMemory && s.memory != nil
	}
	room := m.memory / 4 / chunkSize
	size := max(rangeBytes, minPiece*len(m.segments))
	depth := 2 * size / record.BatchBytes
	ahead := min(runtime.GOMAXPROCS(0)/m.readers, room/depth)
	if !inMemory || ahead < 2 {
		return plan{[][]byte{nil}, 1, min(room, fewChunks)}
	}
	samples := m.sample(size / samplesPerRange / markBytes)
	var cuts [][]byte
	for i := samplesPerRange; i < len(samples); i += samplesPerRange {
		cuts = append(cuts, bytes.Clone(samples[i][:min(len(samples[i]), maxCutBytes)]))
	}
	return plan{append(cuts, nil), ahead, depth}
}

// sample returns, in order, the keys at every stride-th mark. Each run starts at another place.
func (m *Merge) sample(stride int) (keys [][]byte) {
	var c cursor
	next := 0
	for _, s := range m.segments {
		marks := s.marksWithin()
		for ; next < len(marks); next += stride {
			if c.peek(s, marks[next].offset) == nil {
				keys = append(keys, c.key)
			}
		}
		next = (next - len(marks) + stride*3/8 + 1) % stride
	}
	slices.SortFunc(keys, bytes.Compare)
	return keys
}

// cutOff takes what lies below cut off the front of each segment.
func cutOff(rest []segment, cut []byte) ([]segment, error) {
	var c cursor
	taken := make([]segment, len(rest))
	for i := range rest {
		var err error
		if taken[i], err = c.narrow(rest[i], nil, cut); err != nil {
			return nil, err
		}
		rest[i].from = taken[i].to
	}
	return taken, nil
}
