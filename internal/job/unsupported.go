package job

import (
	"slices"
	"strings"
)

// A refusal is a property that changes a streaming job's results on Hadoop, or
// fails it there, in a way that gostream cannot follow.
type refusal struct {
	name   string
	advice string
	// harmless lists the values that give the same records as the default.
	harmless []string
	// applies reports whether Hadoop would read the property for this job. Nil means always.
	applies func(*Step) bool
	// infrastructure marks a class that a site may replace for speed alone, so that only the user's choice is refused.
	infrastructure bool
}

func refusals() []refusal {
	const noJava = "gostream runs no Java"
	reduces := func(j *Step) bool { return j.Reducers > 0 }
	return []refusal{
		{name: "mapreduce.input.pathFilter.class", advice: noJava + "; choose the files with a glob in -input"},
		{name: "mapreduce.job.inputformat.class", advice: "a streaming job takes -inputformat"},
		{name: "mapreduce.job.outputformat.class", advice: "a streaming job takes -outputformat"},
		{name: "mapreduce.job.map.class", advice: "a streaming job takes -mapper"},
		{name: "mapreduce.job.combine.class", advice: "a streaming job takes -combiner", applies: reduces},
		{name: "mapreduce.job.reduce.class", advice: "a streaming job takes -reducer", applies: reduces},
		{name: "mapreduce.job.partitioner.class", advice: "a streaming job takes -partitioner", applies: reduces},
		{
			name: "mapreduce.totalorderpartitioner.path", advice: "gostream finds the split points itself; leave the property out",
			applies: func(j *Step) bool { return j.TotalOrder && j.Reducers > 1 },
		},
		{
			name: "stream.io.identifier.resolver.class", advice: noJava + "; -io has text, keyonlytext, rawbytes and typedbytes",
			harmless: []string{apache + "streaming.io.IdentifierResolver"},
		},
		{
			name: "mapred.map.runner.class", advice: noJava,
			harmless: []string{apache + "mapred.MapRunner", apache + "mapred.lib.MultithreadedMapRunner"},
			applies:  func(j *Step) bool { return j.Mapper.Command == "" },
		},
		{
			name: "mapred.output.committer.class", advice: noJava + ", and commits all of the output or none", infrastructure: true,
			harmless: []string{apache + "mapred.FileOutputCommitter", apache + "mapred.DirectFileOutputCommitter"},
		},
		{
			name: "mapreduce.job.map.output.collector.class", advice: noJava, applies: reduces, infrastructure: true,
			harmless: []string{apache + "mapred.MapTask$MapOutputBuffer", apache + "mapred.nativetask.NativeMapOutputCollectorDelegator"},
		},
		{
			name: "map.sort.class", advice: noJava, applies: reduces, infrastructure: true,
			harmless: []string{apache + "util.QuickSort", apache + "util.HeapSort"},
		},
		{
			name: "mapreduce.job.reduce.shuffle.consumer.plugin.class", advice: noJava, applies: reduces, infrastructure: true,
			harmless: []string{apache + "mapreduce.task.reduce.Shuffle"},
		},
	}
}

// An ineffective property looks as if it changed results, and does not here.
type ineffective struct{ name, reason string }

func ineffectives() []ineffective {
	const asOnHadoop = "as on Hadoop; use "
	return []ineffective{
		{"mapred.input.format.class", asOnHadoop + "-inputformat"},
		{"mapred.output.format.class", asOnHadoop + "-outputformat"},
		{"mapreduce.output.basename", "as on Hadoop, where a streaming job's files are always named part-NNNNN"},
		{"stream.addenvironment", asOnHadoop + "-cmdenv"},
		{"stream.map.input.writer.class", asOnHadoop + mapInput},
		{"stream.map.output.reader.class", asOnHadoop + mapOutput},
		{"stream.reduce.input.writer.class", asOnHadoop + reduceInput},
		{"stream.reduce.output.reader.class", asOnHadoop + reduceOutput},
		{"mapreduce.reduce.skip.maxgroups", "since only records on which a mapper fails can be skipped"},
	}
}

// checkUnsupported fails on refusals and warns of ineffective properties. It needs j's programs and partitioner.
func (s *settings) checkUnsupported(j *Step) {
	for _, r := range refusals() {
		value := s.word(r.name)
		if value == "" || r.applies != nil && !r.applies(j) || r.infrastructure && !s.isGiven(r.name) {
			continue
		}
		// A list names classes to fall back on.
		for choice := range strings.SplitSeq(value, ",") {
			if !slices.Contains(r.harmless, strings.TrimSpace(choice)) {
				s.fail("%s=%s is not supported\n%s", s.spelling(r.name), value, r.advice)
			}
		}
	}
	for _, p := range ineffectives() {
		if s.isGiven(p.name) && s.word(p.name) != "0" {
			s.warn("%s does nothing, %s", s.spelling(p.name), p.reason)
		}
	}
}

// isUnsupported reports whether checkUnsupported knows a property.
func isUnsupported(name string) bool {
	return slices.ContainsFunc(refusals(), func(r refusal) bool { return r.name == name }) ||
		slices.ContainsFunc(ineffectives(), func(p ineffective) bool { return p.name == name })
}
