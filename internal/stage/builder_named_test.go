package stage

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
)

// A countedEntry counts how often its name is looked at.
type countedEntry struct {
	fs.DirEntry
	name  string
	looks *int
}

func (e countedEntry) Name() string {
	*e.looks++
	return e.name
}

func TestMatchSorted(t *testing.T) {
	names, looks := []string{"*", "a", "a*b", "a.txt", "a]", "ab", "b.txt"}, 0
	for i := range 10_000 {
		names = append(names, fmt.Sprintf("part-%05d", i))
	}
	var entries []fs.DirEntry
	for _, name := range names {
		entries = append(entries, countedEntry{name: name, looks: &looks})
	}
	for _, pattern := range []string{"*", "a", "a*", "*.txt", `a\*b`, `\a*`, "[ab]*t", "a*[b]", "?b*", "a*]", "a[*", "z*", "part-*7"} {
		want := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			matched, _ := filepath.Match(pattern, name)
			return !matched
		})
		if got := matchSorted(pattern, entries); !slices.Equal(got, want) {
			t.Errorf("%s matches %d names, want %d", pattern, len(got), len(want))
		}
	}
	if looks = 0; len(matchSorted("part-0500*", entries)) != 10 || looks > 50 {
		t.Errorf("finding ten names took %d looks", looks)
	}
}
