package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gostream/internal/store"
)

// A partList remembers the files that a job has put in its output, by their
// relative names. It is safe for concurrent use.
type partList struct {
	mu    sync.Mutex
	names []string
}

func (l *partList) add(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names = append(l.names, name)
}

func (l *partList) sorted() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(slices.Values(l.names))
}

// folders lists "." and every folder on the way to one of the files.
func (l *partList) folders() []string {
	all := map[string]bool{".": true}
	for _, name := range l.sorted() {
		addFolders(all, name)
	}
	return slices.Sorted(maps.Keys(all))
}

// addFolders sets the folders on the way to a file to true.
func addFolders(set map[string]bool, name string) {
	for dir := path.Dir(name); dir != "." && !set[dir]; dir = path.Dir(dir) {
		set[dir] = true
	}
}

// verify fails if something removed one of the files from dir while the job ran.
func (l *partList) verify(ctx context.Context, stores *store.Stores, dir store.Path) error {
	listed, present := map[store.Path]bool{}, map[store.Path]bool{}
	for _, name := range l.sorted() {
		file := dir.Join(name)
		if folder := file.Dir(); !listed[folder] {
			listed[folder] = true
			entries, err := stores.List(ctx, folder)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, entry := range entries {
				present[entry.Path] = true
			}
		}
		if !present[file] {
			return fmt.Errorf("%s was removed while the job ran", file)
		}
	}
	return nil
}

// writeManifest lists in dir the files that -overwrite would not know by their names, if there are any.
// So an output of parts alone holds just what Hadoop's does.
func (l *partList) writeManifest(ctx context.Context, stores *store.Stores, dir store.Path) error {
	names := slices.DeleteFunc(l.sorted(), func(name string) bool {
		return standardName().MatchString(name) || strings.HasPrefix(name, FilesName+"/")
	})
	if len(names) == 0 {
		return nil
	}
	return writeFile(ctx, stores, dir.Join(store.ManifestName), store.CreateOptions{Replace: true}, strings.NewReader(formatManifest(names)))
}

// standardName matches the files that any job may write at the top of its output. Hadoop adds the checksums.
var standardName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(part-([mr]-)?\d{5,}(\.(gz|bz2|deflate|snappy|lz4|zst))?|\.[^/]+\.crc|` + successName + `|` + claimName + `)$`)
})

// manifestHeader is a manifest's first line. Each further line is a name, quoted as in Go.
const manifestHeader = "gostream output 1\n"

func formatManifest(names []string) string {
	text := []byte(manifestHeader)
	for _, name := range names {
		text = append(strconv.AppendQuote(text, name), '\n')
	}
	return string(text)
}

// parseManifest returns no names for a text that is not a manifest.
func parseManifest(text string) (names []string) {
	text, ok := strings.CutPrefix(text, manifestHeader)
	for line := range strings.Lines(text) {
		name, err := strconv.Unquote(strings.TrimSuffix(line, "\n"))
		if !ok || err != nil {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// A manifest is what an earlier job wrote beyond the standard names: true for a folder, false for a file.
type manifest map[string]bool

// readManifest reads the manifest among a folder's entries, and is empty without one.
func readManifest(ctx context.Context, stores *store.Stores, entries []store.Info) (manifest, error) {
	i := slices.IndexFunc(entries, func(e store.Info) bool { return e.Path.Base() == store.ManifestName && e.Mode.IsRegular() })
	if i < 0 {
		return nil, nil
	}
	r, err := stores.Open(ctx, entries[i], 0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	m := manifest{}
	for _, name := range parseManifest(string(text)) {
		m[name], m[store.ManifestName] = false, false
		addFolders(m, name)
	}
	return m, err
}

// firstForeign returns the first name among entries, or below them, that no job wrote; or "".
// The entries are those of the output's subfolder of this name, which is "" for the top.
func (m manifest) firstForeign(ctx context.Context, stores *store.Stores, subfolder string, entries []store.Info) (string, error) {
	for _, entry := range entries {
		name := path.Join(subfolder, entry.Path.Base())
		isDir, listed := m[name]
		switch {
		case entry.IsDir() && (name == FilesName || name == innerStagingName || isBucketStaging(name)):
		case !entry.IsDir() && (listed && !isDir || standardName().MatchString(name)):
		case !entry.IsDir() || !isDir:
			return name, nil
		default:
			below, err := stores.List(ctx, entry.Path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // an object store may list a prefix that is empty
				return "", err
			}
			if foreign, err := m.firstForeign(ctx, stores, name, below); foreign != "" || err != nil {
				return foreign, err
			}
		}
	}
	return "", nil
}
