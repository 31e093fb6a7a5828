package sort

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sameFirstByte(a, b Record) bool { return len(a.Key) > 0 && len(b.Key) > 0 && a.Key[0] == b.Key[0] }

func evenShares(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

func TestRangesAreTheWholeAndPartNoGroup(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c := Config{Order: Order{Partitions: rapid.SampledFrom([]int{1, 3}).Draw(t, "partitions")}, Dir: dir}
		c.Memory = rapid.SampledFrom([]int64{1, 1 << 30}).Draw(t, "memory")
		if c.RankQuotesKey = rapid.Bool().Draw(t, "quoted"); c.RankQuotesKey {
			c.Rank = byStart
		} else if rapid.Bool().Draw(t, "ranked") {
			c.Rank = byLength
		}
		shape := rapid.SampledFrom(slices.Sorted(maps.Keys(shapes))).Draw(t, "shape")
		pairs := generate(shape, rapid.Int64().Draw(t, "seed"), rapid.SampledFrom([]int{1, 50, 9000}).Draw(t, "n"))
		s := fill(t, c, [][]pair{pairs})
		defer s.Close()
		ranges, err := s.Sorted(0).Divide(t.Context(), evenShares(rapid.IntRange(1, 9).Draw(t, "ranges")), 2, sameFirstByte)
		check(t, err)
		var joined []pair
		for _, r := range ranges {
			part := read(t, r, "\t")
			if len(part) == 0 && len(ranges) > 1 {
				t.Fatal("a range is empty")
			}
			if len(joined) > 0 {
				a, b := []byte(joined[len(joined)-1].key), []byte(part[0].key)
				sameRank := false
				if c.Rank != nil {
					x, _ := c.Rank(nil, a)
					y, _ := c.Rank(nil, b)
					sameRank = string(x) == string(y)
				}
				if string(a) == string(b) || sameRank || sameFirstByte(Record{Key: a}, Record{Key: b}) {
					t.Fatalf("a cut parts %q from %q", a, b)
				}
			}
			joined = append(joined, part...)
		}
		if !slices.Equal(joined, model(c.Order, pairs, 0)) {
			t.Fatal("the ranges in order are not the sorted whole")
		}
	})
}

// The extents of a fetch adjoin in one stretch of memory or one file, and so do the ranges within each.
func TestFreeingARangeSparesItsNeighbours(t *testing.T) {
	order := Order{Partitions: 1}
	var all []pair
	var runs []*savedRun
	for seed := range int64(2) {
		pairs := generate("random", seed, 10_000)
		for i := range pairs {
			pairs[i].value += strings.Repeat("v", 1500)
		}
		s := fill(t, Config{Order: order, Memory: 1 << 30}, [][]pair{pairs})
		all, runs = append(all, pairs...), append(runs, save(t, s.All(), 0))
		s.Close()
	}
	want := model(order, all, 0)
	for _, memory := range []int64{4 << 20, 1 << 30} {
		for _, turns := range [][]int{{0, 1, 2}, {2, 1, 0}} {
			m, err := fetch(t, Config{Order: order, Memory: memory, Dir: t.TempDir(), ReadOnce: true}, runs, Selection{})
			check(t, err)
			ranges, err := m.Divide(t.Context(), evenShares(len(turns)), 1, func(Record, Record) bool { return false })
			check(t, err)
			parts := make([][]pair, len(turns))
			for _, i := range turns {
				parts[i] = read(t, ranges[i], "\t")
			}
			if m.Close(); !slices.Equal(slices.Concat(parts...), want) {
				t.Errorf("with %d bytes, the ranges read as %v differ from the model", memory, turns)
			}
		}
	}
}

// Half of the records here are repeats, which take almost no room in a run.
func TestRangesGetTheirSharesOfTheRecords(t *testing.T) {
	for _, c := range []struct {
		records int
		memory  int64
	}{{640, 1 << 30}, {200_000, 1 << 30}, {200_000, 4 << 20}} {
		var pairs []pair
		for i := range c.records / 2 {
			pairs = append(pairs, pair{fmt.Sprintf("a%07d", i%40), "1"}, pair{fmt.Sprintf("b%07d", i*7919%c.records), "1"})
		}
		s := fill(t, Config{Order: Order{Partitions: 1}, Memory: c.memory, Dir: t.TempDir()}, [][]pair{pairs})
		ranges, err := s.Sorted(0).Divide(t.Context(), evenShares(4), 4, func(Record, Record) bool { return false })
		check(t, err)
		for i, r := range ranges {
			if share := float64(4*len(read(t, r, "\t"))) / float64(c.records); share < 0.75 || share > 1.25 {
				t.Errorf("%+v: range %d of %d has %.2f of its share", c, i, len(ranges), share)
			}
		}
		s.Close()
	}
}
