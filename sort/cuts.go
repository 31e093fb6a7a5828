package sort

import (
	"cmp"
	"slices"
	"strings"
)

// maxCutBytes bounds the memory of marks and samples. Keys that agree this far stay in one range.
const maxCutBytes = 1 << 10

// marksFor is the number of marks that a run needs for so many ranges. A cut is off by at most half
// a step between marks: 1/64 of a range, or 1/16 where ranges are many and marks must stay few.
func marksFor(ranges int) int { return min(32*ranges, max(8*ranges, 4096)) }

// samplesPerCut keeps the chance error of a range's size near 3%.
const samplesPerCut = 1024

// A Sampler picks the cuts of a total order from the marks of saved runs. Where there
// are too many it keeps those of highest priority, which is a mark's records over a
// number from 0 to 1 that its place fixes. So the order in which runs are added does not matter.
type Sampler struct {
	Ranges  int
	samples []sample
	// threshold is the highest priority that was dropped, and the least weight of a sample that was not.
	threshold float64
}

type sample struct {
	group             string
	records, priority float64
}

// Add takes in the marks of a run, which has this number in every run of the job.
func (s *Sampler) Add(number int, x *Index) {
	records := float64(x.Records) / float64(len(x.Marks))
	for i, mark := range x.Marks {
		chance := float64(scramble(uint64(number)<<32|uint64(i))>>11+1) / (1 << 53)
		if priority := records / chance; priority > s.threshold {
			s.samples = append(s.samples, sample{mark.Group, records, priority})
		}
	}
	if len(s.samples) > 2*samplesPerCut*s.Ranges {
		s.thin()
	}
}

func (s *Sampler) thin() {
	keep := samplesPerCut * s.Ranges
	if len(s.samples) <= keep {
		return
	}
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Compare(b.priority, a.priority) })
	s.threshold = s.samples[keep].priority
	s.samples = slices.DeleteFunc(s.samples, func(x sample) bool { return x.priority <= s.threshold })
}

// Cuts divides the keys into ranges that are as even as the keys allow. Keys that
// tie under the order's rank never span two. With too few keys, the last ranges are empty.
func (s *Sampler) Cuts() []Selection {
	groups, left := s.groups()
	selections := make([]Selection, 1, s.Ranges)
	var taken float64
	for _, g := range groups {
		if open := s.Ranges - len(selections); open > 0 && taken > 0 && taken+g.records/2 > left/float64(open+1) {
			selections[len(selections)-1].To = g.group
			selections = append(selections, Selection{From: g.group})
			left, taken = left-taken, 0
		}
		taken += g.records
	}
	for len(selections) < s.Ranges {
		selections = append(selections, Selection{From: "\x00", To: "\x00"})
	}
	return selections
}

// groups returns the distinct groups in order, each with the records that it stands for, and their total.
func (s *Sampler) groups() (groups []sample, total float64) {
	s.thin()
	// Sums of floats depend on their order, so that is fixed too.
	slices.SortFunc(s.samples, func(a, b sample) int {
		return cmp.Or(strings.Compare(a.group, b.group), cmp.Compare(a.records, b.records))
	})
	for _, x := range s.samples {
		x.records = max(x.records, s.threshold)
		total += x.records
		if last := len(groups) - 1; last >= 0 && groups[last].group == x.group {
			groups[last].records += x.records
		} else {
			groups = append(groups, x)
		}
	}
	return groups, total
}
