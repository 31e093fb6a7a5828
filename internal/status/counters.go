package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// MaxCounters is how many different counters a job may have.
const MaxCounters = 100_000

// ErrTooManyCounters refuses a job with more than MaxCounters.
var ErrTooManyCounters = fmt.Errorf("more than %d different counters; write such data as records instead", MaxCounters)

// A Counter names a count.
type Counter struct{ Group, Name string }

// Counters holds counts by name.
type Counters map[Counter]int64

const (
	fileSystem = "File System Counters"
	framework  = "Map-Reduce Framework"
	own        = "gostream"
)

// The counters that gostream keeps itself. Those of the group "gostream" appear only when not zero.
var (
	BytesRead            = Counter{fileSystem, "FILE: Number of bytes read"}
	BytesWritten         = Counter{fileSystem, "FILE: Number of bytes written"}
	MapInputRecords      = Counter{framework, "Map input records"}
	MapOutputRecords     = Counter{framework, "Map output records"}
	CombineInputRecords  = Counter{framework, "Combine input records"}
	CombineOutputRecords = Counter{framework, "Combine output records"}
	ReduceInputGroups    = Counter{framework, "Reduce input groups"}
	ReduceInputRecords   = Counter{framework, "Reduce input records"}
	ReduceOutputRecords  = Counter{framework, "Reduce output records"}
	SpilledRecords       = Counter{framework, "Spilled Records"}
	UnreadBytes          = Counter{own, "Input bytes left unread by programs"}
	SkippedLongLines     = Counter{own, "Long lines skipped"}
	BadRecords           = Counter{own, "Bad records skipped"}
	DroppedReducerOutput = Counter{own, "Records dropped from reducers without input"}
	OtherHeaders         = Counter{own, "Files with another header"}
	PartialNumbers       = Counter{own, "Keys only partly numeric under -n"}
)

var builtIn = []Counter{
	BytesRead, BytesWritten, MapInputRecords, MapOutputRecords, CombineInputRecords, CombineOutputRecords,
	ReduceInputGroups, ReduceInputRecords, ReduceOutputRecords, SpilledRecords,
}

// IsBuiltIn reports whether gostream keeps the counter, and no program.
func (c Counter) IsBuiltIn() bool { return c.Group == own || slices.Contains(builtIn, c) }

// Add adds other to c, and fails if that makes too many.
func (c Counters) Add(other Counters) error {
	for name, n := range other {
		c[name] += n
	}
	if len(c) > MaxCounters+len(builtIn) {
		return ErrTooManyCounters
	}
	return nil
}

// Tally adds n to a counter without creating it for a zero.
func (c Counters) Tally(name Counter, n int64) {
	if n != 0 {
		c[name] += n
	}
}

// Names lists the counters as Hadoop prints them: its own in their fixed order, then the rest by name.
func (c Counters) Names() []Counter {
	rank := func(name Counter) uint { return uint(slices.Index(builtIn, name)) }
	return slices.SortedFunc(maps.Keys(c), func(a, b Counter) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
}
