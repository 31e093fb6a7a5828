package runner

import (
	"gostream/internal/advice"
	"gostream/internal/schedule"
)

// newAdvisor watches the step for the sides that are not spread, and could be.
func (s *stepRun) newAdvisor(executor schedule.Executor) *advice.Advisor {
	unspread := s.tasks.Step.Unspread
	return advice.New(executor, advice.Config{
		JobStarted: s.plan.Started, OnCluster: s.plan.Options.OnCluster,
		Map: unspread.Map, Reduce: unspread.Reduce,
		JoinsFiles: func() bool { return !s.plan.ReadsFileName(s.tasks.Shared) },
		Tell: func(text string) {
			text = s.labelled(text)
			s.advice = append(s.advice, text)
			s.plan.Options.Observer.Note("advice: " + text)
		},
	})
}
