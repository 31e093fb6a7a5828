package runner

import (
	"fmt"

	"gostream/internal/advice"
	"gostream/internal/plan"
	"gostream/internal/schedule"
)

// newAdvisor watches the step for the sides that are not spread, and could be.
func (s *stepRun) newAdvisor(executor schedule.Executor) *advice.Advisor {
	shared, j := s.tasks.Shared, s.tasks.Shared.Job
	return advice.New(executor, advice.Config{
		JobStarted: s.plan.Started, OnCluster: s.plan.Options.OnCluster,
		Map:        !j.Spread.Map && plan.WhyMapsStay(j) == "",
		Reduce:     !j.Spread.Reduce && j.Reducer.Command != "",
		JoinsFiles: func() bool { return !s.plan.ReadsFileName(shared) },
		Tell: func(text string) {
			if len(s.plan.Options.Workflow.Steps) > 1 {
				text = fmt.Sprintf("step %d: %s", shared.Number, text)
			}
			s.advice = append(s.advice, text)
			s.plan.Options.Observer.Note("advice: " + text)
		},
	})
}
