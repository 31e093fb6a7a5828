package store_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gostream/internal/store"
	"gostream/internal/testkit/seeded"
	"gostream/internal/testkit/storetest"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func local(t *testing.T) storetest.Fixture {
	dir := t.TempDir()
	return storetest.New(t, store.Config{WorkDir: dir}, dir)
}

// embedded also returns the folder that holds the store's own, and nothing else.
func embedded(t *testing.T) (storetest.Fixture, string) {
	outside := t.TempDir()
	t.Setenv("GOSTREAM_HDFS_ROOT", filepath.Join(outside, "root"))
	t.Setenv("HADOOP_USER_NAME", "me")
	return storetest.New(t, store.Config{DefaultFS: "hdfs:///", WorkDir: outside}, "/"), outside
}

func TestLocalContract(t *testing.T) { storetest.Run(local(t)) }

func TestEmbeddedContract(t *testing.T) {
	f, _ := embedded(t)
	storetest.Run(f)
}

func TestNamesOnlyDisksTake(t *testing.T) {
	f := local(t)
	names := []string{"12:00.log", `back\slash`, "line\nbreak", strings.Repeat("n", 255)}
	if os.WriteFile(filepath.Join(t.TempDir(), "\xff"), nil, 0o600) == nil { // macOS refuses such names
		names = append(names, "\xfe", "\xff")
	}
	for _, name := range names {
		f.Put(name, []byte(name))
	}
	f.WantEntries("", names...)
	for _, name := range names {
		matches, err := f.Stores.Glob(t.Context(), strings.ReplaceAll(name, `\`, `\\`)+"*")
		if err != nil || len(matches) != 1 || matches[0].Path.Base() != name {
			t.Errorf("%q* matched %v, %v", name, matches, err)
		}
	}
}

func TestLinks(t *testing.T) {
	f := local(t)
	f.Put("kept/file", []byte("x"))
	f.Put("links/plain", nil)
	for name, target := range map[string]string{"dangling": "nowhere", "dir": "../kept", "file": "../kept/file", "loop": "loop"} {
		f.Must(os.Symlink(target, f.Dir.Join("links", name).Name))
	}
	f.WantEntries("links", "dangling", "dir/", "file", "loop", "plain")
	matches, err := f.Stores.Glob(t.Context(), "links/dangling")
	if err != nil || len(matches) != 1 || matches[0].Mode&fs.ModeSymlink == 0 {
		t.Errorf("a dangling link matched as %v, %v", matches, err)
	}
	f.Put("links/file", []byte("through"))
	f.Must(f.Stores.RemoveAll(t.Context(), f.Dir.Join("links/dir")))
	f.Must(f.Stores.RemoveAll(t.Context(), f.Dir.Join("links")))
	f.WantContent("kept/file", []byte("through"))
}

func TestPipes(t *testing.T) {
	f := local(t)
	f.Must(syscall.Mkfifo(f.Dir.Join("pipe").Name, 0o600))
	pipe := f.Stat("pipe")
	written := make(chan error)
	go func() { written <- f.TryPut("pipe", store.CreateOptions{Replace: true}, []byte("streamed")) }()
	got, err := f.TryRead(pipe, 0)
	f.Must(errors.Join(err, <-written))
	f.WantBytes(got, []byte("streamed"))
	if f.Stat("pipe").Mode&fs.ModeNamedPipe == 0 {
		t.Error("writing to a pipe replaced it")
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = f.Stores.Open(ctx, pipe, 0) // no writer will ever come
	f.Want(err, context.Canceled)
}

func TestFileShrinksWhileOpen(t *testing.T) {
	f := local(t)
	file := f.Put("file", storetest.Noise(100))
	r, err := f.Stores.Open(t.Context(), file, 0)
	f.Must(err)
	defer r.Close()
	f.Must(os.Truncate(file.Path.Name, 50))
	_, err = io.ReadAll(r)
	f.Want(err, store.ErrChanged)
}

func TestNothingLeadsOutOfTheEmbeddedStore(t *testing.T) {
	f, outside := embedded(t)
	ctx := t.Context()
	f.Must(os.WriteFile(filepath.Join(outside, "precious"), []byte("mine"), 0o600))
	inside := f.Put("../../inside", []byte("x")).Path
	f.Must(os.Symlink("..", filepath.Join(outside, "root", "up")))
	f.Must(os.Symlink(outside, filepath.Join(outside, "root", "absolute")))
	for _, link := range []string{"up", "absolute"} {
		precious := f.Dir.Join(link, "precious")
		_, readErr := f.TryRead(store.Info{Path: precious, Size: 4}, 0)
		_, listErr := f.Stores.List(ctx, precious.Dir())
		_, appendErr := f.Stores.Append(ctx, precious)
		for operation, err := range map[string]error{
			"stat": f.StatError(link + "/precious"), "read": readErr, "list": listErr, "append": appendErr,
			"replace":  f.TryPut(link+"/precious", store.CreateOptions{Replace: true}, nil),
			"mkdir":    f.Stores.MkdirAll(ctx, f.Dir.Join(link, "new")),
			"move out": f.Stores.Rename(ctx, inside, f.Dir.Join(link, "new")),
			"move in":  f.Stores.Rename(ctx, precious, f.Dir.Join("taken")),
			"chmod":    f.Stores.Chmod(ctx, precious, 0o777),
			"remove":   f.Stores.RemoveAll(ctx, precious),
		} {
			if err == nil {
				t.Errorf("%s went through the link %q", operation, link)
			}
		}
		if name, ok := f.Stores.LocalName(precious); ok {
			t.Errorf("LocalName gave away %s", name)
		}
		f.Must(f.Stores.RemoveAll(ctx, precious.Dir()))
	}
	f.Want(f.Stores.RemoveAll(ctx, f.Dir.Join("..")), store.ErrRoot)
	f.Want(f.Stores.Remove(ctx, f.Dir), store.ErrRoot)
	f.WantEntries("", "inside")
	f.Dir = store.Local(outside)
	f.WantEntries("", "precious", "root/")
	f.WantContent("precious", []byte("mine"))
}

func TestEmbeddedHomeComesWithFirstUse(t *testing.T) {
	f, outside := embedded(t)
	f.WantEntries("")
	p, err := f.Stores.Parse("data")
	f.Must(err)
	if name, _ := f.Stores.LocalName(p); p.String() != "hdfs:///user/me/data" || name != outside+"/root/user/me/data" {
		t.Errorf("data is %s, kept at %s", p, name)
	}
	f.WantEntries("user", "me/")
}

func TestMissingHint(t *testing.T) {
	f, outside := embedded(t)
	f.Must(os.WriteFile(filepath.Join(outside, "a.txt"), nil, 0o600))
	for text, want := range map[string]string{
		"a.txt": outside + "/a.txt", "*.txt": outside + "/*.txt", "hdfs://" + outside: outside,
		"b.txt": "", "file://" + outside: "",
	} {
		hint := f.Stores.MissingHint(text)
		if (hint == "") != (want == "") || want != "" && !strings.Contains(hint, "file://"+want+",") {
			t.Errorf("the hint for %s is %q", text, hint)
		}
	}
	if hint := store.New(store.Config{WorkDir: outside}).MissingHint("a.txt"); hint != "" {
		t.Errorf("a local path got the hint %q", hint)
	}
}

type failingStat struct{ store.Store }

func (failingStat) Stat(context.Context, store.Path) (store.Info, error) {
	return store.Info{}, syscall.EIO
}

func TestIntercept(t *testing.T) {
	f, outside := embedded(t)
	f.Stat("")
	f.Stores.Intercept(func(s store.Store) store.Store { return failingStat{s} })
	f.Want(f.StatError(""), syscall.EIO)
	f.Dir = store.Local(outside) // a store that was not yet open
	f.Want(f.StatError(""), syscall.EIO)
}
