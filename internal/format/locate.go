package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gostream/internal/hadoop/writable"
	"gostream/internal/record"
	"gostream/internal/store"
)

// Locate says where the index-th record of a split, counted from 0, stands in
// its file: "in/a.txt line 1234", or "in/a.tar member x.seq record 7".
func (in Input) Locate(ctx context.Context, stores *store.Stores, split Split, index int64) (string, error) {
	r, err := in.newReader(ctx, stores)
	if err != nil {
		return "", err
	}
	defer r.Close()
	for _, p := range split.Pieces {
		var found source
		var number int64
		err := r.eachSource(p, func(src source) (err error) {
			found = src
			number, err = r.countTo(src, &index)
			return err
		})
		if errors.Is(err, errFound) {
			return r.describe(p, found, number)
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", p.File.Path, err)
		}
	}
	return "", fmt.Errorf("%s has fewer records than it had: %w", split, store.ErrChanged)
}

// countTo passes over *index of a source's records, and ends with errFound if
// there is one more. It returns that one's number in the share, from 1 and with
// lines that are not sent included, or 0 for a repeated header.
func (r *Reader) countTo(src source, index *int64) (number int64, err error) {
	pass := func(records int64) error {
		number += min(records, *index+1)
		if *index -= records; *index < 0 {
			return errFound
		}
		return nil
	}
	if src.sequence {
		err = r.read(src, func(writable.Schema) (record.Sink, error) {
			return func(b *record.Batch) error { return pass(b.Records()) }, nil
		})
		return number, err
	}
	err = r.scan(src, func() error {
		first, err := r.leadingLine(src)
		if err == nil && first != nil {
			err = pass(1)
		}
		if number = 0; r.in.hasHeader() && src.start == 0 {
			number = 1
		}
		r.scanner.MaxLine = r.in.MaxLineLength
		for err == nil {
			if _, _, err = r.scanner.Next(); err == nil {
				err = pass(1)
			}
		}
		number += r.scanner.Skipped
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return number, err
}

func (r *Reader) describe(p Piece, src source, number int64) (string, error) {
	switch {
	case number == 0:
		number = 1
	case src.start == 0 || p.Spool != "":
		number += p.Before
	default:
		before, err := r.countBefore(p)
		if err != nil {
			return "", fmt.Errorf("%s: %w", p.File.Path, err)
		}
		number += before
	}
	name, unit := displayName(p.File.Path), "record"
	if src.member != "" {
		name += " member " + src.member
	}
	if !src.sequence && r.rule.IsLines() {
		unit = "line"
	}
	return fmt.Sprintf("%s %s %d", name, unit, number), nil
}

// countBefore counts the records of a file that belong to the pieces before p.
func (r *Reader) countBefore(p Piece) (records int64, err error) {
	err = r.eachSource(Piece{File: p.File, Length: p.Start, Packed: p.Packed}, func(src source) error {
		if src.sequence {
			all := int64(1) << 62
			records, err = r.countTo(src, &all)
			return err
		}
		return r.scan(src, func() error {
			records, err = r.scanner.CopyRecords(io.Discard, 0)
			return err
		})
	})
	return records, err
}

// displayName gives a path as a user would type it here.
func displayName(p store.Path) string {
	switch {
	case !p.IsLocal():
		return p.String()
	case p.Name == stdinName:
		return "standard input"
	}
	if dir, err := os.Getwd(); err == nil {
		if name, err := filepath.Rel(dir, p.Name); err == nil && filepath.IsLocal(name) {
			return name
		}
	}
	return p.Name
}
