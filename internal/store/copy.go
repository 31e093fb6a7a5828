package store

import (
	"context"
	"errors"
	"io/fs"
)

// A Copier is a Store whose server can copy a file by itself.
type Copier interface {
	// Copy gives errors.ErrUnsupported if this server turns out not to.
	Copy(ctx context.Context, from Info, to Path) error
}

// Copy copies a file to a name that the caller knows to be free. Within one
// object store the bytes stay on the server, if it allows that.
func (s *Stores) Copy(ctx context.Context, from Info, to Path) error {
	err := s.do("copy "+from.Path.String()+" to", to, func(store Store) error {
		if copier, ok := store.(Copier); ok && from.Path.root() == to.root() {
			return copier.Copy(ctx, from, to)
		}
		return errors.ErrUnsupported
	})
	// A bucket policy that demands conditional writes denies every copy.
	if !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	r, err := s.Open(ctx, from, 0)
	if err != nil {
		return err
	}
	defer r.Close()
	return s.Put(ctx, to, CreateOptions{}, r)
}
