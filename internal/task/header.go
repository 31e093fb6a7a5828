package task

import (
	"gostream/internal/format"
	"gostream/internal/hadoop/writable"
	"gostream/internal/job"
	"gostream/internal/record"
	"gostream/internal/status"
)

// A headerFilter takes the header off the output of each of an attempt's processes, and keeps it in the attempt's result.
type headerFilter struct {
	job    *job.Step
	result *Result
	schema writable.Schema
	active bool
	taken  int64
}

// filterHeaders returns the filter for what a mapper or a reducer prints. It does nothing unless that prints headers.
func (a *attempt) filterHeaders(source job.HeaderSource, schema writable.Schema) *headerFilter {
	return &headerFilter{job: a.job, result: &a.result, schema: schema, active: a.job.OutHeader == source}
}

// process returns the sink for all the records of one process. No two may be in use at once.
func (f *headerFilter) process(sink record.Sink) record.Sink {
	if !f.active {
		return sink
	}
	started := false
	return func(b *record.Batch) error {
		if started || len(b.Spans) == 0 {
			return sink(b)
		}
		started, f.taken = true, f.taken+1
		first, rest := b.CutFirst()
		if pipe := f.job.MapOut; f.job.OutHeader == job.MapperHeader && pipe.Kind == format.PipeLines {
			// Its value starts with the separator, which the output would repeat.
			first.Spans = []record.Span{record.Cutter{Separator: pipe.Separator, Fields: pipe.KeyFields}.CutLast(first.Data[:first.Spans[0].End], 0)}
		}
		line, err := f.job.OutputFormat.Text(first, f.schema)
		if err == nil {
			err = f.result.Header.Match(line)
		}
		if err != nil {
			return err
		}
		return rest.Flush(sink)
	}
}

// uncount takes the headers out of the counters, which would otherwise depend on the number of processes.
func (f *headerFilter) uncount() {
	counter := status.MapOutputRecords
	if f.job.OutHeader == job.ReducerHeader {
		counter = status.ReduceOutputRecords
	}
	f.result.Counters.Tally(counter, -f.taken)
}
