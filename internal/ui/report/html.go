package report

import (
	_ "embed"
	"html/template"
	"io"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"gostream/internal/status"
	"gostream/internal/ui/progress"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// maxLabelLength keeps one long key or name from filling the page.
const maxLabelLength = 200

// A page is all that the template shows.
type page struct {
	status.Summary
	Style                 template.CSS
	Title                 string
	Tasks                 int64
	RecordsIn, RecordsOut int64
	FilesOut              int64 // that tasks left
	Head                  outputView
	StepViews             []stepView
}

// writeHTML leaves escaping to the template. Inert is there to make control characters visible.
func writeHTML(w io.Writer, s status.Summary) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"label":    label,
		"lines":    progress.InertLines,
		"text":     func(b []byte) string { return progress.InertLines(string(b)) },
		"command":  progress.InertCommand,
		"headline": progress.Headline,
		"duration": progress.Duration,
		"elapsed":  func(started, ended time.Time) string { return progress.Duration(elapsed(started, ended)) },
		"comma":    humanize.Comma,
		"percent":  func(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) + "%" },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Summary: s, Style: template.CSS(pageStyle), Title: "Streaming job", Head: newOutputView(s.OutputHead)}
	p.RecordsIn, p.RecordsOut, p.FilesOut = progress.Totals(s.Steps)
	if len(s.Steps) > 0 && s.Steps[0].Name != "" {
		p.Title = s.Steps[0].Name
	}
	for i, step := range s.Steps {
		view := newStepView(step)
		if len(s.Steps) > 1 {
			view.Number = i + 1
		}
		p.StepViews = append(p.StepViews, view)
		p.Tasks += int64(step.Maps + step.Reduces)
	}
	return t.Execute(w, p)
}

func label(text string) string { return progress.Inert(progress.Clip(text, maxLabelLength)) }
