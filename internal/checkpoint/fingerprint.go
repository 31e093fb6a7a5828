package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"slices"

	"gostream/internal/format"
	"gostream/internal/job"
	"gostream/internal/shuffle"
	"gostream/internal/stage"
	"gostream/internal/status"
	"gostream/internal/store"
	"gostream/internal/task"
	"gostream/sort"
)

// fingerprint digests all that the values hold. Its callers clear the fields
// that must not count, so a field that is added later counts by default.
func fingerprint(values ...any) digest {
	return sha256.Sum256(appendValue(nil, reflect.ValueOf(values)))
}

// appendValue encodes v the same way in every run, which gob does not, and keeps every byte of a string, which JSON does not.
func appendValue(b []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return binary.AppendVarint(b, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(b, v.Uint())
	case kind == reflect.Bool && v.Bool():
		return append(b, 1)
	case kind == reflect.Bool, (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return append(b, 0)
	case kind == reflect.Pointer, kind == reflect.Interface:
		return appendValue(append(b, 1), v.Elem())
	case kind == reflect.String:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			b = appendValue(b, field)
		}
		return b
	case kind == reflect.Slice, kind == reflect.Array:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		for i := range v.Len() {
			b = appendValue(b, v.Index(i))
		}
		return b
	case kind == reflect.Map:
		var pairs [][]byte
		for key, value := range v.Seq2() {
			pairs = append(pairs, appendValue(appendValue(nil, key), value))
		}
		slices.SortFunc(pairs, bytes.Compare)
		return appendValue(b, reflect.ValueOf(pairs))
	}
	panic("checkpoint: cannot fingerprint a " + v.Type().String())
}

// thisBuild tells builds of gostream apart, also those of one version and an uncommitted change.
func thisBuild() (digest, error) {
	const head = 32 << 10 // holds Go's build ID, which is a hash of the whole program
	name, err := os.Executable()
	if err != nil {
		return digest{}, err
	}
	program, err := os.Open(name)
	if err != nil {
		return digest{}, err
	}
	defer program.Close()
	start, err := io.ReadAll(io.LimitReader(program, head))
	info, _ := debug.ReadBuildInfo()
	return fingerprint(magic, start, info), err
}

// settings returns step less what cannot change the result of its tasks of one kind.
func settings(step task.Step, kind status.Kind) task.Step {
	j := *step.Job
	step.Job = &j
	// The folder and the environment count as a task sees them.
	step.Layout, step.Environ, j.Properties, j.Withheld = stage.Layout{}, nil, nil, nil
	step.Maps, step.Inputs, step.Output, j.Inputs, j.Output = 0, nil, "", nil, ""
	j.Warnings, j.MapPolicy, j.ReducePolicy, j.MarkSuccess = nil, job.Policy{}, job.Policy{}, false
	if kind == status.Reduce {
		j.Input, j.Mapper, j.Combiner, j.PartitionerCommand = format.Input{}, job.Program{}, job.Program{}, ""
		return step
	}
	j.Reducer, j.ReduceIn, j.ReduceOut = job.Program{}, format.Pipe{}, format.Pipe{}
	if j.Combiner == (job.Program{}) {
		j.CombineIn, j.CombineOut, j.Stock.ReduceFields = format.Pipe{}, format.Pipe{}, ""
	}
	if j.Reducers > 0 {
		j.OutputFormat = format.Output{}
	}
	return step
}

// key returns a task's fingerprint, and those of its inputs for which only their Version vouches.
func (c *Cache) key(ctx context.Context, p *phase, spec task.Spec) (key digest, inputs []store.Info, err error) {
	environment := spec.Environment(nil)
	var contents []digest
	if source, ok := spec.Source.(shuffle.Files); ok {
		contents = append(contents, fingerprint(source.Digest, source.Selection))
	}
	spec.Split.Pieces = slices.Clone(spec.Split.Pieces)
	for i := range spec.Split.Pieces {
		piece := &spec.Split.Pieces[i]
		sum, file := digest{}, format.File{Path: piece.File.Path, Size: piece.File.Size}
		switch {
		case piece.Spool != "":
			sum, err = sumFile(piece.Spool)
		case store.Local(c.Interim).Contains(file.Path):
			sum, err = c.sums.get(file.Path.Name, func() (digest, error) { return sumListed(ctx, c.Stores, piece.File.Info()) })
		default:
			file.Version = piece.File.Version
			inputs = append(inputs, file.Info())
		}
		if err != nil {
			return digest{}, nil, err
		}
		piece.File, piece.Spool, contents = file, "", append(contents, sum)
	}
	if j := spec.Step.Job; j.Values == sort.ByValue || j.Reducers == 0 {
		spec.Split.Order = 0
	}
	// A reduce's number is in its environment. A map cannot tell its own.
	spec.Step, spec.Attempt = nil, status.Attempt{Kind: spec.Attempt.Kind}
	spec.Sink, spec.Source, spec.Keep, spec.Part = nil, nil, "", task.Part{}
	return fingerprint(p.sum, environment, spec, contents), inputs, nil
}
