package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gostream/internal/format/scan"
	"gostream/internal/record"
	"gostream/internal/store"
)

// Locate says where the index-th of a split's Records, counted from 0, stands in
// its file: "in/a.txt line 1234", or "in/a.tar member x.seq record 7".
func (in Input) Locate(ctx context.Context, stores *store.Stores, split Split, index int64) (string, error) {
	r, err := in.newReader(ctx, stores)
	if err != nil {
		return "", err
	}
	headers := headers{meter: r.meter}
	for _, p := range split.Pieces {
		var place string
		err := r.eachSource(p, r.opening(func(src source, s share) error {
			if text := dueHeader(&headers, src, s); text != nil {
				if index < int64(len(text.header)) {
					place = describe(src, s, index+1)
					return errFound
				}
				index -= int64(len(text.header))
			}
			records, lines, err := skip(src, s, index+1)
			if index -= records; err != nil || index >= 0 {
				return err
			}
			before, err := in.LinesBefore(ctx, stores, p)
			place = describe(src, s, before+lines)
			return cmp.Or(err, errFound)
		}))
		if errors.Is(err, errFound) {
			return place, nil
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", p.File.Path, err)
		}
	}
	return "", fmt.Errorf("%s has fewer records than it had: %w", split, store.ErrChanged)
}

// LinesBefore counts the lines of a file that belong to the pieces before p,
// or the records if it is no text. With a Block's FirstLine, that is its place in the file.
func (in Input) LinesBefore(ctx context.Context, stores *store.Stores, p Piece) (lines int64, err error) {
	if p.Start == 0 && p.First == 0 || p.Spool != "" {
		return p.Before, nil
	}
	r, err := in.newReader(ctx, stores)
	if err != nil {
		return 0, err
	}
	err = r.eachSource(Piece{File: p.File, Length: p.Start, Layout: p.Layout}, r.opening(func(src source, s share) (err error) {
		_, lines, err = skip(src, s, scan.NoEnd)
		return err
	}))
	return lines, err
}

// skip passes up to n of a share's Records. It returns their number, and that
// number with the lines that are not among them: the header's, and overlong ones.
func skip(src source, s share, n int64) (records, lines int64, err error) {
	if text, ok := s.(*textShare); ok {
		if records, lines, err = text.skip(n); src.start == 0 {
			lines += int64(len(text.header))
		}
		return records, records + lines, err
	}
	err = s.Records(func(b *record.Batch) error {
		if records = min(n, records+b.Records()); records == n {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return records, records, err
}

func describe(src source, s share, number int64) string {
	name, unit := displayName(src.piece.File.Path), "record"
	if src.member != "" {
		name += " member " + src.member
	}
	if text, ok := s.(*textShare); ok && text.rule.IsLines() {
		unit = "line"
	}
	return fmt.Sprintf("%s %s %d", name, unit, number)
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
