package task

import (
	"context"
	"sync"
	"time"

	"gostream/internal/record"
	"gostream/internal/status"
	"gostream/sort"
)

// mapsGrace is how long a reducer that failed on starting waits for the maps,
// so that a short job in which both fail always reports the mapper, as Hadoop does.
const mapsGrace = 2 * time.Second

func (a *attempt) runReduce(ctx context.Context) error {
	schema, err := a.Step.Emits(Reducer, a.Step.Shuffled)
	if err != nil {
		return err
	}
	part := a.startPart(ctx, schema)
	// The program starts first, so that its interpreter is ready when the records are.
	ctx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	a.programFailed = func() { time.AfterFunc(mapsGrace, stopWaiting) }
	var opened *sort.Merge
	merged := sync.OnceValues(func() (_ *sort.Merge, err error) {
		opened, err = a.Source.Open(ctx, a.shuffleHost())
		return opened, err
	})
	defer func() { opened.Close() }()
	reading := sort.Reading{Separator: a.job.ReduceIn.Separator}
	var heavy heavyKeys
	sorted := func(sink record.Sink) error {
		merge, err := merged()
		if err != nil {
			return err
		}
		a.live.Follow(&reading.Bytes, merge.Bytes())
		if a.Step.Details {
			sink = heavy.watch(sink)
		}
		return merge.Read(ctx, &reading, sink)
	}
	var emitted int64
	err = a.apply(ctx, Reducer, input{schema: a.Step.Shuffled, records: sorted}, counting(&emitted, func(b *record.Batch) error {
		if merge, err := merged(); err != nil || merge.Empty() {
			return err
		}
		return part.write(b)
	}))
	if err != nil {
		return err
	}
	counters := a.result.Counters
	if reading.Records == 0 {
		// Hadoop drops what a reducer without input prints and counts.
		clear(counters)
		counters.Tally(status.DroppedReducerOutput, emitted)
		return nil
	}
	counters.Tally(status.ReduceInputGroups, reading.Groups)
	counters.Tally(status.ReduceInputRecords, reading.Records)
	counters.Tally(status.ReduceOutputRecords, emitted)
	a.result.HeavyKeys = heavy.list(a.Step.Shuffled.Key)
	return nil
}
