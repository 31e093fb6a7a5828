package plan

import (
	"cmp"
	"fmt"
	"path/filepath"

	"gostream/internal/scratch"
	"gostream/internal/task"
)

func (p *Plan) makeFolders() (err error) {
	if p.Scratch, err = task.NewScratch(p.Options.Resources.TmpDir); err != nil {
		return err
	}
	p.onClose(p.Scratch.Remove)
	if p.Work = p.Scratch; p.Options.OnCluster {
		shared, err := filepath.Abs(cmp.Or(p.Options.WorkDir, p.LaunchDir))
		if err == nil {
			p.Work, err = scratch.New(shared)
		}
		if err != nil {
			return fmt.Errorf("make a folder that all nodes share (choose another place with -workdir): %w", err)
		}
		p.onClose(p.Work.Remove)
	}
	p.Interim, p.Site.WorkDir = p.Work, p.Work.Path
	return nil
}
