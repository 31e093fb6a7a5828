package report

import (
	"fmt"
	"slices"
	"time"

	"gostream/internal/status"
)

// madeUpJob runs maps and then reduces on eight slots. Reducer 0 gets most of the records.
func madeUpJob(maps, reduces int) status.Summary {
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	step := status.Step{
		JobID: "job_1772600767_0001", Name: "word count", Mapper: "python3 words.py", Reducer: "python3 sum.py",
		State: status.Succeeded, Started: start, Maps: maps, Reduces: reduces,
		Counters:  status.Counters{{Group: "Quality", Name: "bad"}: -4},
		HeavyKeys: []status.KeyCount{{Key: "the", Records: 9000}, {Key: "of", Records: 4000}, {Key: "", Records: 700}},
	}
	free := slices.Repeat([]time.Time{start}, 8)
	run := func(kind status.Kind, task int, records int64) status.AttemptRecord {
		slices.SortFunc(free, time.Time.Compare)
		took := time.Duration(records) * time.Millisecond / 4
		a := status.AttemptRecord{
			Attempt: status.Attempt{JobID: step.JobID, Kind: kind, Task: task}, State: status.Succeeded,
			Started: free[0], Ended: free[0].Add(took), ProgramCPU: took / 2, RecordsIn: records, RecordsOut: records / 2,
			StderrTail: fmt.Appendf(nil, "%s %d is done\n", kind, task),
		}
		free[0] = a.Ended
		step.OwnCPU += took / 10
		return a
	}
	for task := range maps {
		a := run(status.Map, task, int64(1000+task*7919%3000))
		a.Input = fmt.Sprintf("file:/in/%d.txt:0+1024", task)
		step.Attempts = append(step.Attempts, a)
		step.Counters[status.MapInputRecords] += a.RecordsIn
	}
	free = slices.Repeat([]time.Time{slices.MaxFunc(free, time.Time.Compare)}, len(free))
	for task := range reduces {
		a := run(status.Reduce, task, int64(1000+task*7919%2000+20000/(task+1)))
		step.Attempts = append(step.Attempts, a)
		step.Counters[status.ReduceInputRecords] += a.RecordsIn
		step.Counters[status.ReduceOutputRecords] += a.RecordsOut
	}
	step.Ended = slices.MaxFunc(free, time.Time.Compare)
	return status.Summary{
		State: status.Succeeded, Started: start, Ended: step.Ended, Executor: "local", Output: "file:/out",
		Steps: []status.Step{step}, OutputHead: []byte("apple\t3\npear\t12\n"),
	}
}

// failedJob has text in every place where a user's text can go.
func failedJob(text string) status.Summary {
	s := madeUpJob(2, 1)
	s.State, s.Error, s.Output, s.Notes, s.OutputHead = status.Failed, text, text, []string{text}, []byte(text+"\t1\n")
	s.Advice = []string{text}
	step := &s.Steps[0]
	step.State, step.Name, step.Mapper, step.Combiner, step.Reducer = status.Failed, text, text, text, text
	step.Counters[status.Counter{Group: text, Name: text}] = 1
	step.HeavyKeys[0].Key = text
	a := &step.Attempts[1]
	a.State, a.Attempt.Node, a.Input, a.StderrTail = status.Failed, text, text, []byte(text)
	s.Failure = &status.Failure{
		Attempt: a.Attempt, Attempts: 1, Role: "mapper", Command: text, Input: text, Message: text, Signal: "SIGKILL",
		StderrTail: []byte(text), Hints: []string{text}, Culprit: text, Reproduce: text,
	}
	return s
}
