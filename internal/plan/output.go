package plan

import (
	"context"
	"fmt"
	"io"

	"gostream/internal/commit"
	"gostream/internal/store"
)

// An Output is where a step's parts go.
type Output interface {
	// Begin claims it. It is called once, before the first step starts.
	Begin(ctx context.Context, stdout io.Writer) (commit.Output, error)
}

// checkPaths looks at the output and then at the inputs, as Hadoop does.
func (p *Plan) checkPaths(ctx context.Context) (out userOutput, inputs []store.Info, err error) {
	last := p.jobs()[len(p.jobs())-1]
	out.plan, p.Output = p, last.Output
	if last.Output != "-" {
		out.target = &commit.Target{Stores: p.Stores, Overwrite: p.Options.Overwrite}
		if out.target.Path, err = p.Stores.Parse(last.Output); err != nil {
			return out, nil, err
		}
		if p.Output = out.target.Path.String(); !p.Options.DryRun {
			if out.replaces, err = out.target.Check(ctx); err != nil {
				return out, nil, err
			}
		}
	}
	if inputs, err = p.listInputs(ctx); err == nil && out.replaces {
		err = out.target.Spare(inputs)
	}
	return out, inputs, err
}

// A userOutput is the one that -output names. It has no target if that is standard output.
type userOutput struct {
	plan     *Plan
	target   *commit.Target
	replaces bool
}

func (o userOutput) Begin(ctx context.Context, stdout io.Writer) (commit.Output, error) {
	p := o.plan
	if o.target != nil {
		return o.target.Begin(ctx, o.replaces, p.Work)
	}
	return &commit.Stream{
		Stdout: stdout, Direct: !p.Options.OnCluster && p.Checkpoint == nil,
		Stores: p.Stores, Dir: store.Local(p.Work.Join("stdout")), Files: store.Local(p.LaunchDir).Join(p.jobID(len(p.jobs()))),
	}, nil
}

// An interimOutput is read by the next step alone.
type interimOutput struct {
	stores *store.Stores
	root   store.Path
}

func (p *Plan) interimOutput(step int) interimOutput {
	return interimOutput{p.Stores, store.Local(p.Interim.Join(fmt.Sprint("output", step)))}
}

func (o interimOutput) Begin(ctx context.Context, _ io.Writer) (commit.Output, error) {
	return commit.NewInterim(ctx, o.stores, o.root)
}

// NoOutput drops all that a step's tasks write.
type NoOutput struct{}

// Begin implements Output.
func (NoOutput) Begin(context.Context, io.Writer) (commit.Output, error) {
	return commit.Discard{}, nil
}
