package stage

import (
	"cmp"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/stage/named"
)

// A link to each of 50,000 entries costs seconds for each slot, yet a compiled
// program or a library may open any of them. It must learn the name somewhere,
// though. So a crowded folder starts with links to its most unusual entries,
// such as a model among images, and gains the others just before the program
// is given a word of their names.
const (
	// firstLinks is how many links such a folder starts with.
	firstLinks = 100
	// mostSearched is how much text one directory searches for names. Making all links is cheaper than searching more.
	mostSearched = 32 << 20
	// longestWord is the longest name that file systems allow.
	longestWord = 255
)

// unlinkedNames are the entries of a crowded folder that tasks lack at first.
type unlinkedNames struct {
	dir   string // where their links lead
	names map[string]bool
	// byWord has each name under the word of it that the fewest others have, as 17 is of img_0017.jpg.
	byWord map[string][]string
}

// words yields the runs of digits, less their leading zeros, and the runs of letters.
func words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for end := 0; end < len(text); {
			start, class := end, classOf(text[end])
			for end < len(text) && classOf(text[end]) == class {
				end++
			}
			for class == digit && start < end-1 && text[start] == '0' {
				start++
			}
			if class != separator && !yield(text[start:end]) {
				return
			}
		}
	}
}

// The classes of bytes. A word is a run of one class.
const (
	separator = iota
	digit
	letter
)

func classOf(c byte) int {
	if '0' <= c && c <= '9' {
		return digit
	} else if c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' {
		return letter
	}
	return separator
}

// splitCrowded returns the entries that are linked at once, and an index of the rest.
func splitCrowded(dir string, entries []fs.DirEntry) (first []fs.DirEntry, rest *unlinkedNames) {
	type ranked struct {
		fs.DirEntry
		kind, shape string // its type and extension, and its name without digits
		alike       [2]int // how many have each of those
	}
	all, kinds, shapes, uses := make([]ranked, len(entries)), map[string]int{}, map[string]int{}, map[string]int{}
	for i, e := range entries {
		shape := slices.DeleteFunc([]byte(e.Name()), func(c byte) bool { return classOf(c) == digit })
		all[i] = ranked{DirEntry: e, kind: filepath.Ext(string(shape)), shape: string(shape)}
		if e.IsDir() {
			all[i].kind = "/"
		}
		kinds[all[i].kind]++
		shapes[all[i].shape]++
		for word := range words([]byte(e.Name())) {
			uses[string(word)]++
		}
	}
	for i, e := range all {
		all[i].alike = [2]int{kinds[e.kind], shapes[e.shape]}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(slices.Compare(a.alike[:], b.alike[:]), strings.Compare(a.Name(), b.Name()))
	})
	rest = &unlinkedNames{dir: dir, names: make(map[string]bool, len(all)), byWord: make(map[string][]string, len(all))}
	for i, e := range all {
		var rarest []byte
		for word := range words([]byte(e.Name())) {
			if rarest == nil || uses[string(word)] < uses[string(rarest)] {
				rarest = word
			}
		}
		if i < firstLinks || rarest == nil {
			first = append(first, e.DirEntry)
		} else {
			rest.names[e.Name()], rest.byWord[string(rarest)] = true, append(rest.byWord[string(rarest)], e.Name())
		}
	}
	return first, rest
}

// addNameLists notes where, besides in their input, programs may learn names.
func (b *builder) addNameLists() {
	for _, path := range slices.Sorted(maps.Keys(b.Names.Opened)) {
		if name, _ := b.Locate(path); b.Names.UsesAnyName() && !b.Names.Code[path] && (isRegular(name) || filepath.IsAbs(path) && isRegular(path)) {
			b.manifest.NameLists = append(b.manifest.NameLists, path)
		}
	}
	// Python lists the folder of its script, and a shell that of a wildcard.
	b.manifest.ChecksListing = len(b.Names.Compiled) > 0 && len(b.Names.Pythons) == 0 && len(b.Names.Patterns) == 0
	b.manifest.ReplacesUnlinked = !b.Names.Opaque && b.Names.Computed&named.Write != 0
}
