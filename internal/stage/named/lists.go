package named

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// fields cuts settings, or a list, at the marks that such formats put around a value.
func fields(text string) (values []string) {
	for w := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("\r\n\t\"'=:,[]{}", c) }) {
		if w = strings.Trim(w, " -"); w != "" && len(w) <= longestPath {
			values = append(values, w)
		}
	}
	return values
}

func (s *script) scanSettings(text string) {
	for _, value := range fields(text) {
		if strings.ContainsAny(value, "./") {
			s.mention(value, Read)
		}
	}
}

// scanLists takes each small text that is named for a list of further names. Most are
// mere data, so a value counts as named only if it is a path to a file that exists.
func (s *script) scanLists() {
	// mostValues bounds the time that the programs' data adds to a job's start.
	const mostValues = 10_000
	for _, path := range slices.Sorted(maps.Keys(s.Opened)) {
		if s.Code[path] || !s.isFile(path) {
			continue
		}
		text, whole, _ := s.read(path, settings, false)
		if !whole || bytes.IndexByte(text, 0) >= 0 {
			continue
		}
		for _, value := range fields(strings.TrimPrefix(string(text), "\ufeff")) {
			if value = filepath.Clean(value); len(s.Listed) == mostValues {
				return
			} else if isDevice(value) || s.Listed[value] {
				continue
			}
			if s.Listed[value] = true; !filepath.IsLocal(value) && s.isFile(value) {
				s.mention(value, Read)
			}
		}
	}
}
