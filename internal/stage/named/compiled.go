package named

import (
	"bufio"
	"bytes"
	"maps"
	"os"
	"slices"
	"sync"
)

// searchBytes of a compiled program are in memory at once.
const searchBytes = 256 << 10

// compiledSearch returns a test of whether a compiled program holds a variable's name.
// Callers ask about each variable of the environment in turn, so those share one reading.
func (f *finder) compiledSearch() func(variable string) bool {
	search := func(names ...string) map[string]bool {
		found := map[string]bool{}
		for _, path := range f.Compiled {
			searchFile(f.place(path), names, found)
		}
		return found
	}
	ofEnviron := sync.OnceValue(func() map[string]bool { return search(slices.Collect(maps.Keys(f.environ))...) })
	return func(variable string) bool {
		if _, set := f.environ[variable]; set {
			return ofEnviron()[variable]
		}
		return search(variable)[variable]
	}
}

// searchFile marks the names that a file holds. One that may be run but not read shows none.
func searchFile(path string, names []string, found map[string]bool) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	overlap := 0
	for _, name := range names {
		overlap = max(overlap, len(name))
	}
	for in := bufio.NewReaderSize(file, searchBytes+overlap); err == nil; {
		var block []byte
		block, err = in.Peek(in.Size())
		for _, name := range names {
			found[name] = found[name] || bytes.Contains(block, []byte(name))
		}
		_, _ = in.Discard(min(searchBytes, len(block))) // they are in the buffer
	}
}
