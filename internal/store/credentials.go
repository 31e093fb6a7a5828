package store

import (
	"context"
	"maps"
	"slices"
)

// Credentials let another machine, which has this one's environment but none of its files, use a store.
type Credentials struct {
	Variables map[string]string
	Files     map[string][]byte // by the variable that must name each
}

// An Exporter is a Store that may have signed in by means that only this machine has.
type Exporter interface {
	// Export adds what it can find. Credentials that expire hold for some minutes more.
	Export(ctx context.Context, to Credentials)
}

// Credentials returns those of the stores that have been used so far.
func (s *Stores) Credentials(ctx context.Context) Credentials {
	s.mu.Lock()
	open := slices.Collect(maps.Values(s.open))
	s.mu.Unlock()
	c := Credentials{map[string]string{}, map[string][]byte{}}
	for _, store := range open {
		if exporter, ok := store.(Exporter); ok {
			exporter.Export(ctx, c)
		}
	}
	return c
}
