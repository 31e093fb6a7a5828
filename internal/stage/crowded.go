package stage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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

// A linker adds links to the crowded folders of one Dir. They stay for its later tasks.
type linker struct {
	mu       sync.Mutex
	dir      *Dir
	folders  []*folder        // those that still lack links
	done     map[*string]bool // the lists of byWord that are linked, by their first element
	searched int
	late     []func() // they plan the links whose names the running task has taken
	released int      // how often the Dir has been; a task's writer may outlive the task
}

func newLinker(d *Dir) *linker {
	l := &linker{dir: d, done: map[*string]bool{}}
	var add func(*folder)
	add = func(f *folder) {
		if f.plan.unlinked != nil {
			l.folders = append(l.folders, f)
		}
		for _, sub := range f.folders {
			add(sub)
		}
	}
	add(d.top)
	return l
}

// search links the names of which text has a word. It needs the lock.
func (l *linker) search(text []byte) error {
	if l.searched += len(text); l.searched > mostSearched {
		folders := l.folders
		l.folders = nil
		for _, f := range folders {
			if err := l.link(f, slices.Collect(maps.Keys(f.plan.unlinked.names))); err != nil {
				return err
			}
		}
	}
	for _, f := range l.folders {
		for word := range words(text) {
			if names := f.plan.unlinked.byWord[string(word)]; len(names) > 0 && !l.done[&names[0]] {
				l.done[&names[0]] = true
				if err := l.link(f, names); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *linker) link(f *folder, names []string) error {
	for _, name := range names {
		if _, linked := f.plan.links[name]; linked || !f.plan.unlinked.names[name] {
			continue
		}
		link, path := f.plan.linkTo(f.plan.unlinked.dir, name), filepath.Join(f.path, name)
		m := l.dir.contents.manifest
		plan := func() {
			if f.plan.links[name] = link; m.TracksReads || m.WatchesLinks {
				l.dir.tracked = append(l.dir.tracked, link.origin)
			}
		}
		err := os.Symlink(link.target, path)
		if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) { // the latter if the task has removed the folder
			l.late = append(l.late, plan)
			continue
		} else if err != nil {
			return err
		}
		plan()
		if err := markUnread(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// endTask must come between the collection of a task's changes and the restoring of its directory. It needs the lock.
func (l *linker) endTask() {
	for _, plan := range l.late {
		plan()
	}
	l.late, l.released = nil, l.released+1
}

// searchLists searches the files that the programs name, unless they are no text.
func (l *linker) searchLists() error {
	for _, path := range l.dir.contents.manifest.NameLists {
		if len(l.folders) == 0 {
			break
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(l.dir.Work, path)
		}
		f, err := os.Open(path)
		if err != nil {
			continue // nor can the programs read it
		}
		text, err := io.ReadAll(io.LimitReader(f, 4096))
		if err == nil && bytes.IndexByte(text, 0) < 0 {
			_, err = io.Copy(&searchingWriter{linker: l, to: io.Discard}, io.MultiReader(bytes.NewReader(text), io.LimitReader(f, mostSearched)))
		}
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// checkListing fails if the task has listed a folder that lacks links, since it then missed entries without knowing.
func (l *linker) checkListing() error {
	for _, f := range l.folders {
		if c := l.dir.contents; c.manifest.ChecksListing && c.showsReads && wasRead(f.path) {
			return errors.New("the program listed a folder, but " + f.lacksLinks())
		}
	}
	return nil
}

func (f *folder) lacksLinks() string {
	return fmt.Sprintf("of the many entries in %q, tasks have only those that their scripts or input mention; add -cmdenv LIST=. to give them all", f.plan.path)
}

// Hints says why a program that failed may have missed a file.
func (d *Dir) Hints() (hints []string) {
	d.linker.mu.Lock()
	defer d.linker.mu.Unlock()
	for _, f := range d.linker.folders {
		hints = append(hints, f.lacksLinks())
	}
	return hints
}

// Expect makes sure of the files that a text may name, such as a path that the task is given.
func (d *Dir) Expect(text string) error {
	d.linker.mu.Lock()
	defer d.linker.mu.Unlock()
	return d.linker.search([]byte(text))
}

// Stdin returns the writer by which a program must be given its input, so that it finds the files which that names.
func (d *Dir) Stdin(w io.Writer) io.Writer {
	d.linker.mu.Lock()
	defer d.linker.mu.Unlock()
	if len(d.linker.folders) == 0 {
		return w
	}
	return &searchingWriter{linker: d.linker, released: d.linker.released, to: w}
}

type searchingWriter struct {
	linker   *linker
	released int
	to       io.Writer
	lastWord []byte // which the next write may continue
}

func (w *searchingWriter) Write(p []byte) (int, error) {
	if err := w.search(p); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}

func (w *searchingWriter) search(p []byte) error {
	w.linker.mu.Lock()
	defer w.linker.mu.Unlock()
	if w.released != w.linker.released || len(w.linker.folders) == 0 {
		return nil
	}
	text := append(w.lastWord, p...) //nolint:gocritic // it takes lastWord's place
	start := len(text)
	for start > max(len(text)-longestWord, 0) && classOf(text[start-1]) != separator {
		start--
	}
	err := w.linker.search(text)
	w.lastWord = append(text[:0], text[start:]...)
	return err
}
