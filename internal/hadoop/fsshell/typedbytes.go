package fsshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"gostream/internal/codec"
	"gostream/internal/format"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/store"
)

// DumpTypedBytes is dumptb: it prints the records of files as typed bytes.
func DumpTypedBytes(ctx context.Context, stores *store.Stores, args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	if len(args) == 0 {
		fmt.Fprintln(stderr, "Too few arguments!\nUsage: gostream dumptb PATH...")
		return exitFailure
	}
	s := newShell(ctx, stores, stdin, stdout, stderr)
	s.name = "dumptb"
	s.check(s.dump(args))
	return s.finish()
}

func (s *shell) dump(patterns []string) error {
	input := format.Input{Kind: format.Auto, MaxRecord: record.MaxBytes}
	files, err := input.List(s.ctx, s.stores, patterns)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(files, format.IsStream); i >= 0 {
		return at(files[i].Path.Name, errors.New("Is a pipe or device; save it to a file first"))
	}
	splits, err := input.Plan(s.ctx, s.stores, files)
	if err != nil {
		return err
	}
	slices.SortFunc(splits, func(a, b format.Split) int { return cmp.Compare(a.Order, b.Order) })
	for _, split := range splits {
		if err := s.dumpSplit(input, split); err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) dumpSplit(input format.Input, split format.Split) error {
	r, err := input.Open(s.ctx, s.stores, split, new(format.Meter))
	if err != nil {
		return err
	}
	encoder := format.Pipe{Kind: format.PipeTypedBytes}.Encoder(s.out, r.Schema())
	return cmp.Or(r.Records(encoder.Write), encoder.Close())
}

// LoadTypedBytes is loadtb: it stores typed bytes pairs from stdin as a new SequenceFile.
func LoadTypedBytes(ctx context.Context, stores *store.Stores, args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	if len(args) != 1 {
		fmt.Fprintln(stderr, "Usage: gostream loadtb PATH < TYPED-BYTES")
		return exitFailure
	}
	s := newShell(ctx, stores, stdin, stdout, stderr)
	s.name = "loadtb"
	if err := s.load(args[0]); errors.Is(err, fs.ErrExist) {
		s.errorLine("given path exists already!")
		s.exitCode = exitUsage
	} else {
		s.check(err)
	}
	return s.finish()
}

func (s *shell) load(name string) error {
	file, exists, err := s.locate(name, inDefaultStore)
	if err != nil {
		return err
	}
	if exists {
		return fs.ErrExist
	}
	return s.create(file, store.CreateOptions{}, func(w io.Writer) error {
		schema := writable.Schema{Key: writable.TypedBytes, Value: writable.TypedBytes}
		records := seqfile.NewWriter(w, schema, codec.Deflate, seqfile.Record, 0)
		return cmp.Or(writable.ReadTypedBytes(s.input(), record.MaxBytes, records.Write), records.Close())
	})
}
