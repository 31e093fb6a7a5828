package storetest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"gostream/internal/store"
)

// Large spans several of an upload's parts, and several blocks of the test clusters.
const Large = 17<<20 + 123

var one, two = []byte("one"), []byte("second")

// Run checks the contract in fresh directories below f's.
func Run(f Fixture) {
	for _, c := range []struct {
		name string
		test func(Fixture)
	}{
		{"missing", missing}, {"ranges", ranges}, {"odd-names", oddNames}, {"abort", abort}, {"cancel", cancel},
		{"exclusive", exclusive}, {"racing-creators", racingCreators}, {"replace", replace}, {"shrunk", shrunk},
		{"directories", directories}, {"file-in-the-way", fileInTheWay}, {"remove", remove}, {"many-files", manyFiles},
		{"rename", rename}, {"append", appendTo}, {"permissions", permissions}, {"glob", glob},
	} {
		f.Run(c.name, func(t *testing.T) {
			f := Fixture{t, f.Stores, f.Dir.Join(c.name)}
			f.Must(f.Stores.MkdirAll(f.Context(), f.Dir))
			c.test(f)
		})
	}
}

func missing(f Fixture) {
	gone := f.Put("nothing-else", one)
	p := f.Dir.Join("nothing")
	f.Want(f.StatError("nothing"), fs.ErrNotExist)
	_, err := f.Stores.List(f.Context(), p)
	f.Want(err, fs.ErrNotExist)
	f.Want(f.Stores.Remove(f.Context(), p), fs.ErrNotExist)
	f.Must(f.Stores.RemoveAll(f.Context(), p))
	f.Must(f.Stores.Remove(f.Context(), gone.Path))
	_, err = f.TryRead(gone, 0)
	f.Want(err, fs.ErrNotExist)
}

func ranges(f Fixture) {
	for _, size := range []int{0, 1, 8 << 20, Large} {
		content := Noise(size)
		file := f.Put(fmt.Sprint("new/parents/", size), content)
		if file.Size != int64(size) || !file.Mode.IsRegular() || file.ModTime.Year() < 2020 {
			f.Fatalf("a file of %d bytes is described as %+v", size, file)
		}
		for _, offset := range []int{0, size / 3, max(size-1, 0), size, size + 1} {
			got, err := f.TryRead(file, int64(offset))
			f.Must(err)
			f.WantBytes(got, content[min(offset, size):])
		}
	}
}

func oddNames(f Fixture) {
	names := []string{"a b", "a+b", "a%20b", "100%", "#1", "why?", "k=v&w", "[x]{y}*", "é日本😀", "<'\">", ".dot", "_x", "~;,@$", "a\tb", "__0x41__"}
	slices.Sort(names)
	for _, name := range names {
		f.Put("d +%é/"+name, []byte(name))
	}
	f.WantEntries("", "d +%é/")
	f.WantEntries("d +%é", names...)
	for _, name := range names {
		f.WantContent("d +%é/"+name, []byte(name))
		if p, err := f.Stores.Parse(f.Dir.Join(name).String()); p != f.Dir.Join(name) {
			f.Errorf("%q parses back as %v, %v", name, p, err)
		}
	}
	f.Put("d +%é/etc../__0x42__?", Noise(Large))
	f.WantEntries("d +%é/etc..", "__0x42__?")
	f.WantContent("d +%é/etc../__0x42__?", Noise(Large))
	f.Must(f.Stores.RemoveAll(f.Context(), f.Dir.Join("d +%é")))
	f.Want(f.StatError("d +%é"), fs.ErrNotExist)
}

func abort(f Fixture) {
	for _, size := range []int{0, 10, Large} {
		w := f.Start("file", store.CreateOptions{}, Noise(size))
		f.Want(f.StatError("file"), fs.ErrNotExist)
		w.Abort()
		if w.Commit() == nil {
			f.Fatal("committed after Abort")
		}
		f.Start("file", store.CreateOptions{Private: true}, Noise(size)).Abort()
		f.WantEntries("")
	}
	w := f.Start("file", store.CreateOptions{}, one)
	f.Must(w.Commit())
	w.Abort()
	f.WantContent("file", one)
}

func cancel(f Fixture) {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	w, err := f.Stores.Create(ctx, f.Dir.Join("file"), store.CreateOptions{})
	f.Must(err)
	_, err = w.Write(Noise(Large))
	f.Must(err)
	r, err := f.Stores.Open(ctx, f.Put("input", one), 0)
	f.Must(err)
	defer r.Close()
	cancel()
	f.Want(w.Commit(), context.Canceled)
	_, err = r.Read(make([]byte, 1))
	f.Want(err, context.Canceled)
	f.WantEntries("", "input")
}

func exclusive(f Fixture) {
	for _, size := range []int{10, Large} {
		late := f.Start("file", store.CreateOptions{}, Noise(size))
		f.Put("file", one)
		if late.Commit() == nil {
			f.Fatal("a late writer replaced the file")
		}
		f.Want(f.TryPut("file", store.CreateOptions{}, Noise(size)), fs.ErrExist)
		f.Want(f.TryPut("file", store.CreateOptions{Private: true}, Noise(size)), fs.ErrExist)
		f.WantContent("file", one)
		f.WantEntries("", "file")
		f.Must(f.Stores.Remove(f.Context(), f.Dir.Join("file")))
	}
}

func racingCreators(f Fixture) {
	results := make([]error, 3)
	writers := make([]store.Writer, len(results))
	for i := range writers {
		writers[i] = f.Start("file", store.CreateOptions{}, Noise(i+1))
	}
	var group sync.WaitGroup
	for i, w := range writers {
		group.Go(func() { results[i] = w.Commit() })
	}
	group.Wait()
	winner := slices.Index(results, nil)
	f.WantContent("file", Noise(winner+1))
	for _, err := range slices.Delete(results, winner, winner+1) {
		f.Want(err, fs.ErrExist)
	}
	f.WantEntries("", "file")
}

func replace(f Fixture) {
	before := f.Put("file", one)
	f.Start("file", store.CreateOptions{Replace: true, Private: true}, two).Abort()
	w := f.Start("file", store.CreateOptions{Replace: true}, []byte("uno"))
	f.WantContent("file", one)
	f.Must(w.Commit())
	f.WantContent("file", []byte("uno"))
	listed, err := f.Stores.List(f.Context(), f.Dir)
	f.Must(err)
	if after := f.Stat("file"); after.Version == before.Version || after.Version != listed[0].Version {
		f.Errorf("version %q became %q, and is listed as %q", before.Version, after.Version, listed[0].Version)
	}
	_, err = f.TryRead(before, 1)
	f.Want(err, store.ErrChanged)
}

func shrunk(f Fixture) {
	before := f.Put("file", Noise(1000))
	f.Put("file", Noise(500))
	for _, offset := range []int64{0, 700} {
		_, err := f.TryRead(before, offset)
		f.Want(err, store.ErrChanged)
	}
}

func directories(f Fixture) {
	for range 2 {
		f.Must(f.Stores.MkdirAll(f.Context(), f.Dir.Join("a/b/empty")))
	}
	f.Put("a/b.txt", one)
	f.Put("a/b/file", one)
	f.Put("a/implied/file", one)
	f.WantEntries("a", "b/", "b.txt", "implied/")
	f.WantEntries("a/b", "empty/", "file")
	f.WantEntries("a/b/empty")
	for _, name := range []string{"a", "a/b/empty", "a/implied", "../../../../../../../../.."} {
		if !f.Stat(name).IsDir() {
			f.Errorf("%s is no directory", name)
		}
	}
	f.Must(f.Stores.SyncDir(f.Context(), f.Dir))
	_, err := f.TryRead(f.Stat("a"), 0)
	f.Want(err, syscall.EISDIR)
	f.Want(f.TryPut("a/b/empty", store.CreateOptions{}, one), fs.ErrExist)
	f.Want(f.TryPut("a/b/empty", store.CreateOptions{Replace: true}, one), syscall.EISDIR)
}

func fileInTheWay(f Fixture) {
	file := f.Put("file", one)
	_, err := f.Stores.List(f.Context(), file.Path)
	f.Want(err, syscall.ENOTDIR)
	f.Want(f.StatError("file/below"), fs.ErrNotExist)
	f.Want(f.Stores.MkdirAll(f.Context(), file.Path), syscall.ENOTDIR)
	f.Want(f.Stores.MkdirAll(f.Context(), file.Path.Join("a/b")), syscall.ENOTDIR)
	f.Want(f.TryPut("file/a/b", store.CreateOptions{}, two), syscall.ENOTDIR)
	f.WantContent("file", one)
}

func remove(f Fixture) {
	f.Must(f.Stores.MkdirAll(f.Context(), f.Dir.Join("out/a/empty")))
	f.Must(f.Stores.MkdirAll(f.Context(), f.Dir.Join("out/b/empty")))
	f.Put("out/deep/er/file", one)
	f.Put("out2", one)
	f.Put("out3/file", one)
	f.Want(f.Stores.Remove(f.Context(), f.Dir.Join("out/a")), syscall.ENOTEMPTY)
	f.Must(f.Stores.Remove(f.Context(), f.Dir.Join("out/a/empty")))
	f.WantEntries("out/a")
	f.Must(f.Stores.RemoveAll(f.Context(), f.Dir.Join("out")))
	f.WantEntries("", "out2", "out3/")
	f.Must(f.Stores.RemoveAll(f.Context(), f.Dir.Join("out2")))
	f.WantEntries("", "out3/")
}

func manyFiles(f Fixture) {
	var names []string
	var group errgroup.Group
	group.SetLimit(8)
	for i := range 1100 {
		name := fmt.Sprintf("part-%05d", i)
		names = append(names, name)
		group.Go(func() error { return f.TryPut("many/"+name, store.CreateOptions{Private: true}, nil) })
	}
	f.Must(group.Wait())
	f.Put("many/sub/file", one)
	f.WantEntries("many", append(names, "sub/")...)
	f.Must(f.Stores.RemoveAll(f.Context(), f.Dir.Join("many")))
	f.Want(f.StatError("many"), fs.ErrNotExist)
}

func rename(f Fixture) {
	move := func(from, to string) error { return f.Stores.Rename(f.Context(), f.Dir.Join(from), f.Dir.Join(to)) }
	f.Put("dir/one", one)
	f.Put("two", two)
	f.Want(f.Stores.Rename(f.Context(), f.Dir.Join("two"), store.Path{Scheme: "file", Host: "other", Name: f.TempDir() + "/x"}), store.ErrCrossStore)
	if !f.Stores.CanRename(f.Dir) {
		f.Want(move("two", "three"), store.ErrCrossStore)
		return
	}
	f.Must(f.Stores.MkdirAll(f.Context(), f.Dir.Join("empty")))
	for _, pair := range [][2]string{{"two", "dir/one"}, {"two", "two"}, {"two", "empty"}, {"dir", "empty"}, {"dir", "two"}} {
		f.Want(move(pair[0], pair[1]), fs.ErrExist)
	}
	f.Want(move("nothing", "new"), fs.ErrNotExist)
	f.Want(move("two", "nowhere/new"), fs.ErrNotExist)
	f.Want(move("dir", "nowhere/new"), fs.ErrNotExist)
	if move("dir", "dir/inner") == nil {
		f.Error("moved a directory into itself")
	}
	f.Must(move("two", "dir/two"))
	f.Must(move("dir", "moved"))
	f.WantEntries("", "empty/", "moved/")
	f.WantContent("moved/one", one)
	f.WantContent("moved/two", two)
}

func appendTo(f Fixture) {
	add := func(text string) store.Writer {
		w, err := f.Stores.Append(f.Context(), f.Dir.Join("file"))
		f.Must(err)
		_, err = w.Write([]byte(text))
		f.Must(err)
		return w
	}
	if !f.Stores.CanRename(f.Dir) {
		_, err := f.Stores.Append(f.Context(), f.Dir.Join("file"))
		f.Want(err, errors.ErrUnsupported)
		return
	}
	f.Must(add("a").Commit())
	before := f.Stat("file")
	f.Must(add("b").Commit())
	f.WantContent("file", []byte("ab"))
	got, err := f.TryRead(before, 0)
	f.Must(err)
	f.WantBytes(got, []byte("a"))
	add("c").Abort()
	if size := f.Stat("file").Size; size != 2 {
		f.Errorf("an aborted append left %d bytes, want 2", size)
	}
}

func permissions(f Fixture) {
	f.Must(f.TryPut("file", store.CreateOptions{Mode: 0o700}, one))
	file := f.Stat("file")
	chmod := f.Stores.Chmod(f.Context(), file.Path, 0o640)
	chown := f.Stores.Chown(f.Context(), file.Path, file.Owner, "")
	if !f.Stores.CanRename(f.Dir) {
		f.Want(chmod, errors.ErrUnsupported)
		f.Want(chown, errors.ErrUnsupported)
		return
	}
	f.Must(errors.Join(chmod, chown))
	if replaced := f.Put("file", two); file.Mode != 0o700 || replaced.Mode != 0o640 || replaced.Owner != file.Owner {
		f.Errorf("made as %+v; after chmod and replacement it is %+v", file, replaced)
	}
}

func glob(f Fixture) {
	for _, name := range []string{"2024/a.txt", "2024/b.csv", "2025/c.txt", "2026", "old/d.txt"} {
		f.Put(name, one)
	}
	matches, err := f.Stores.Glob(f.Context(), f.Dir.String()+"/{old/*,20??/*.txt,none/*}")
	f.Must(err)
	var got []store.Path
	for _, match := range matches {
		got = append(got, match.Path)
	}
	if want := []store.Path{f.Dir.Join("2024/a.txt"), f.Dir.Join("2025/c.txt"), f.Dir.Join("old/d.txt")}; !slices.Equal(got, want) {
		f.Errorf("matched %v, want %v", got, want)
	}
}
