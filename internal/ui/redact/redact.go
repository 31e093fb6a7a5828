// Package redact masks secrets in all that is told of a job, at the one place where it leaves for the user.
package redact

import (
	"sync"

	"gostream/internal/secret"
	"gostream/internal/status"
)

// A Redactor gives the masker, which is costly to make and which a job without messages never needs.
type Redactor func() secret.Masker

func (r Redactor) text(s string) string {
	if s == "" {
		return ""
	}
	return r().Mask(s)
}

func (r Redactor) texts(all ...*string) {
	for _, s := range all {
		*s = r.text(*s)
	}
}

func (r Redactor) bytes(b []byte) []byte {
	if len(b) == 0 {
		return b
	}
	return []byte(r.text(string(b)))
}

// location masks only what has the form of a secret. Programs open the URLs of a report, so
// one must stay whole though a password happens to be a word of it, such as "test".
func location(url string) string { return secret.Masker{}.Mask(url) }

// failure leaves Reproduce alone, whose words were masked before they were quoted.
func (r Redactor) failure(f *status.Failure) {
	r.texts(&f.Command, &f.Input, &f.Message, &f.Culprit)
	f.StderrTail = r.bytes(f.StderrTail)
	for i := range f.Hints {
		r.texts(&f.Hints[i])
	}
}

// Summary masks s in place. Without details it skips what only a report shows.
func (r Redactor) Summary(s *status.Summary, details bool) {
	r.texts(&s.Error)
	for i := range s.Notes {
		r.texts(&s.Notes[i])
	}
	if s.Failure != nil {
		r.failure(s.Failure)
	}
	if !details {
		return
	}
	s.Output = location(s.Output) // as typed, if it was refused
	s.OutputHead = r.bytes(s.OutputHead)
	for i := range s.Steps {
		step := &s.Steps[i]
		r.texts(&step.Name, &step.Mapper, &step.Combiner, &step.Reducer)
		for i := range step.Attempts {
			a := &step.Attempts[i]
			a.Input, a.StderrTail = location(a.Input), r.bytes(a.StderrTail)
		}
		for i := range step.HeavyKeys {
			r.texts(&step.HeavyKeys[i].Key)
		}
	}
}

// Trial masks t in place, apart from the sample's result.
func (r Redactor) Trial(t *status.Trial) {
	for _, v := range []*status.Verdict{&t.Map, &t.Reduce, &t.ValueOrder} {
		r.texts(&v.Reason)
		for i := range v.Lines {
			r.texts(&v.Lines[i])
		}
	}
}

// Observer masks what next hears, apart from the programs' own stderr. It passes on each warning once, however many tasks have it.
func (r Redactor) Observer(next status.Observer) status.Observer {
	return &observer{Observer: next, redactor: r}
}

type observer struct {
	status.Observer
	redactor Redactor
	warned   sync.Map
}

func (o *observer) Note(text string) { o.Observer.Note(o.redactor.text(text)) }

func (o *observer) Warn(text string) {
	if _, repeated := o.warned.LoadOrStore(text, true); !repeated {
		o.Observer.Warn(o.redactor.text(text))
	}
}

func (o *observer) AttemptFailed(f status.Failure) {
	o.redactor.failure(&f)
	o.Observer.AttemptFailed(f)
}
