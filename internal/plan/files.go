package plan

import (
	"slices"

	"gostream/internal/commit"
	"gostream/internal/store"
)

// describeFiles completes Files, once the job's own folders are known.
func (p *Plan) describeFiles(target *commit.Target, inputs []store.Info) {
	f, o := &p.Files, p.Options
	f.LaunchDir, f.ClusterRules, f.DryRun, f.Warn = p.LaunchDir, o.ClusterRules, o.DryRun, o.Observer.Warn
	f.Remote = !p.Shared.IsLocal()
	var names []string
	for _, input := range inputs {
		if input.Path.IsLocal() {
			names = append(names, input.Path.Name)
		}
	}
	f.Inputs = slices.Values(names)
	if target != nil && target.Path.IsLocal() {
		f.Reserved = append(f.Reserved, target.Path.Name)
	}
	if f.TrackReads = p.Checkpoint != nil; f.TrackReads {
		f.Reserved = append(f.Reserved, p.Checkpoint.Home)
	}
}
