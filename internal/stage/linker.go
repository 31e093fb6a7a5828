package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A linker adds links to the crowded folders of one Dir. They stay for its later tasks.
type linker struct {
	mu       sync.Mutex
	dir      *Dir
	folders  []*folder        // those that still lack links
	done     map[*string]bool // the lists of byWord that are linked, by their first element
	searched int              // bytes, for mostSearched
	late     []func()         // each adds to the plan a link whose name the running task has taken
	released int              // counts the Dir's releases, since a task's writer may outlive the task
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

// A searchingWriter links the names in a text before it passes that on.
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
