package status

import "time"

// A Trial is what -try found out. Its texts may hold any bytes.
type Trial struct {
	Files, SampledFiles int
	Bytes               int64
	Formats             []string // of the sampled files
	Records             int64    // in the sample
	Estimate            Estimate

	// Head is the first lines of the sample's result, which has Results records.
	Head    []byte
	Results int

	Map, Reduce Verdict
	// CanSpreadReduce means that some reducer is not built in, and so needs -spread to run on all cores.
	CanSpreadReduce bool
	// ValueOrder is Different if the result depends on the order of one key's values.
	ValueOrder Verdict
}

// An Estimate is of the full run on this machine. It is zero for a stream whose end was not seen.
type Estimate struct {
	Records int64
	Slots   int
	// Time is in Hadoop's task shapes, and SpreadTime with the sides spread whose verdict is Same.
	Time, SpreadTime time.Duration
}

// An Answer says whether a change leaves a result as it is. A greater one outweighs a lesser.
type Answer int

// The answers.
const (
	NotApplicable Answer = iota // there is nothing to change
	Same
	CannotTell
	Different
)

// A Verdict is an Answer with its grounds.
type Verdict struct {
	Answer Answer
	Step   int // from 1; 0 in a job of one step
	Reason string
	// Lines show a difference: a line that only one result has, or one from each.
	Lines []string
}
