package stage

import (
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A watch returns the name of a file that has been rewritten since the watch
// began, below a path that all tasks share. It returns "" if there is none.
type watch func(path string) string

// watchFile lets a file grow, as a log does.
func watchFile(name string, before fs.FileInfo) watch {
	sample := sampleOf(name, before.Size())
	return func(path string) string {
		now, err := os.Stat(name)
		if err == nil && (sameContent(now, before) || os.SameFile(now, before) && now.Size() > before.Size() && sampleOf(name, before.Size()) == sample) {
			return ""
		}
		return path
	}
}

// sampleOf is a checksum of both ends of a file's first size bytes.
func sampleOf(name string, size int64) (sum uint32) {
	f, err := os.Open(name)
	if err != nil {
		return 0
	}
	defer f.Close()
	block := make([]byte, min(size, 4096))
	for _, offset := range []int64{0, size - int64(len(block))} {
		n, _ := f.ReadAt(block, offset) // a short read makes another sum
		sum = crc32.Update(sum, crc32.IEEETable, block[:n])
	}
	return sum
}

// watchTree is for a shipped folder, which only tasks can reach. Any new or changed file counts.
func watchTree(dir string) watch {
	times := func() map[string]time.Time {
		times := map[string]time.Time{}
		_ = filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error { // tasks cannot reach what cannot be read
			if err == nil && info.Name() == pythonCache {
				return fs.SkipDir
			} else if err == nil && !info.IsDir() {
				times[name[len(dir):]] = info.ModTime()
			}
			return nil
		})
		return times
	}
	before := times()
	return func(path string) string {
		for name, modified := range times() {
			if !modified.Equal(before[name]) {
				return path + name
			}
		}
		return ""
	}
}

func watchUnchanged(name string, before fs.FileInfo) watch {
	return func(path string) string {
		if now, err := os.Stat(name); err == nil && sameContent(now, before) {
			return ""
		}
		return path
	}
}

// watchAbsent is for a file that does not exist. If it may come and go, any change to its folder counts.
func watchAbsent(name string, mayGo bool) watch {
	if dir, err := os.Stat(filepath.Dir(name)); err == nil && mayGo {
		return watchUnchanged(filepath.Dir(name), dir)
	}
	return func(path string) string {
		if isRegular(name) {
			return path
		}
		return ""
	}
}
