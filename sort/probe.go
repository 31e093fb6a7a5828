package sort

import "math/bits"

// A probe is what a tally needs to know of a record.
type probe struct {
	first, second uint64 // its first step
	hash          uint64
	shape, place  uint32
}

// startsLike compares the shape and the first step with those of a held record.
func (p *probe) startsLike(held *[3]uint64) bool {
	return (held[0]&(1<<shapeBits-1)^uint64(p.shape))|(held[1]^p.first)|(held[2]^p.second) == 0
}

func (p *probe) isOneStep() bool { return byte(p.shape) < stepBytes }

func tagOf(hash uint64) uint32 { return uint32(hash>>32) &^ placeMask }

// stepMasks keeps the first n bytes of a step.
var stepMasks = [stepBytes + 1][2]uint64{
	{}, {1<<8 - 1}, {1<<16 - 1}, {1<<24 - 1}, {1<<32 - 1}, {1<<40 - 1}, {1<<48 - 1}, {1<<56 - 1}, {1<<64 - 1},
	{1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1}, {1<<64 - 1, 1<<32 - 1},
	{1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1}, {1<<64 - 1, 1<<64 - 1},
}

// loadStep returns the 16 bytes at data[at:], zeroed from end on.
func loadStep(data []byte, at, end uint32) (uint64, uint64) {
	step, mask := (*[stepBytes]byte)(data[at:int(at)+stepBytes]), &stepMasks[min(end-at, stepBytes)]
	return little.Uint64(step[:]) & mask[0], little.Uint64(step[8:]) & mask[1]
}

func hashStep(h, a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^h^0xd6e8feb86659fd93)
	return high ^ low
}

// steps is the number of steps in a record of n bytes; an empty one has one too.
func steps(n uint32) int { return int(n/stepBytes) + 1 }
