package fsshell

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gostream/internal/store"
)

// An item is a file or directory, and its name in the form that the user gave.
type item struct {
	store.Info
	name string
}

// A side says where a path without a scheme belongs.
type side bool

const (
	inDefaultStore side = false
	onMachine      side = true
)

func (s *shell) parse(text string, side side) (store.Path, error) {
	if side == onMachine {
		return s.stores.ParseLocal(text)
	}
	return s.stores.Parse(text)
}

// locate describes a path that is not a glob and need not exist.
func (s *shell) locate(text string, side side) (it item, exists bool, err error) {
	p, err := s.parse(text, side)
	if err != nil {
		return item{}, false, err // without the text, which may hold a secret
	}
	return s.describe(p, tidy(text))
}

// describe returns what is at p, under the name that messages are to use.
func (s *shell) describe(p store.Path, name string) (it item, exists bool, err error) {
	info, err := s.stores.Stat(s.ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return item{store.Info{Path: p}, name}, false, nil
	}
	return item{info, name}, err == nil, at(name, err)
}

// tidy spells a path as Hadoop prints it: with no needless "/", "." or "..", and a URL with "//".
func tidy(text string) string {
	scheme, rest, isURL := strings.Cut(text, ":/")
	if !isURL || strings.Contains(scheme, "/") {
		return path.Clean(text)
	}
	host := ""
	if afterSlashes, ok := strings.CutPrefix(rest, "/"); ok {
		if host, rest, ok = strings.Cut(afterSlashes, "/"); !ok {
			return text
		}
	}
	return scheme + "://" + host + path.Clean("/"+rest)
}

// below returns the name of something under the directory called dir.
func below(dir, relative string) string {
	if dir == "." || relative == "" {
		return cmp.Or(relative, dir)
	}
	return strings.TrimSuffix(dir, "/") + "/" + relative
}

// relativeTo returns the names that lead from dir down to p.
func relativeTo(dir, p store.Path) string { return strings.TrimPrefix(p.Name[len(dir.Name):], "/") }

// glob returns the matches of a pattern, named by its fixed beginning.
func (s *shell) glob(pattern string, side side) ([]item, error) {
	glob := s.stores.Glob
	if side == onMachine {
		glob = s.stores.GlobLocal
	}
	matches, err := glob(s.ctx, pattern)
	if _, inStore := errors.AsType[*fs.PathError](err); inStore {
		err = at(pattern, err)
	}
	if err != nil {
		return nil, err
	}
	fixed := pattern
	if special := strings.IndexAny(pattern, `*?[{\`); special >= 0 {
		fixed = cmp.Or(pattern[:strings.LastIndexByte(pattern[:special], '/')+1], ".")
	}
	dir, err := s.parse(fixed, side)
	if store.HasWildcards(pattern) {
		matches = slices.DeleteFunc(matches, func(m store.Info) bool { return s.isChecksum(m) || m.Path.Base() == store.ManifestName })
	}
	var items []item
	for _, match := range matches {
		name := match.Path.Name
		if err == nil && dir.Contains(match.Path) {
			name = below(tidy(fixed), relativeTo(dir, match.Path))
		} else if strings.Contains(fixed, ":/") {
			name = match.Path.String()
		}
		items = append(items, item{match, name})
	}
	return items, nil
}

// expand returns the matches of all patterns, and whether each had some.
func (s *shell) expand(patterns []string, side side) (items []item, complete bool) {
	complete = true
	for _, pattern := range patterns {
		matches, err := s.glob(pattern, side)
		if s.check(err) && len(matches) == 0 {
			s.missing(pattern, side)
		}
		items, complete = append(items, matches...), complete && len(matches) > 0
	}
	return items, complete
}

// forEach handles the matches of each pattern, or the current directory if there is none.
func (s *shell) forEach(patterns []string, handle func(item) error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	for i := range patterns {
		matches, _ := s.expand(patterns[i:i+1], inDefaultStore)
		for _, match := range matches {
			if s.ctx.Err() != nil {
				return
			}
			s.check(at(match.name, handle(match)))
		}
	}
}

// forName handles a path that is not a glob and need not exist.
func (s *shell) forName(name string, handle func(it item, exists bool) error) {
	if it, exists, err := s.locate(name, inDefaultStore); s.ctx.Err() == nil && s.check(err) {
		s.check(at(it.name, handle(it, exists)))
	}
}

// forEachTarget handles the matches of each pattern. One without any is a name, which need not exist.
func (s *shell) forEachTarget(patterns []string, handle func(it item, exists bool) error) {
	for _, pattern := range patterns {
		var matches []item
		if store.HasWildcards(pattern) {
			var err error
			if matches, err = s.glob(pattern, inDefaultStore); !s.check(err) {
				continue
			}
		}
		if len(matches) == 0 {
			s.forName(pattern, handle)
		}
		for _, match := range matches {
			if s.ctx.Err() == nil {
				s.check(at(match.name, handle(match, true)))
			}
		}
	}
}
