package fsshell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gostream/internal/store"
)

// A fixture is a folder with the job output out/, and the embedded store in store/.
type fixture struct {
	*testing.T
	dir    string
	stores *store.Stores
}

var outputFiles = []string{"out/_SUCCESS", "out/part-0", "out/part-1"}

func newFixture(t *testing.T) fixture {
	f := fixture{T: t, dir: t.TempDir()}
	t.Setenv("GOSTREAM_HDFS_ROOT", filepath.Join(f.dir, "store"))
	f.stores = store.New(store.Config{WorkDir: f.dir})
	t.Cleanup(func() { f.stores.Close() })
	for _, name := range outputFiles {
		f.write(name, name)
	}
	return f
}

func (f fixture) write(name, text string) {
	name = filepath.Join(f.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
		f.Error(err)
	}
}

func (f fixture) expect(ctx context.Context, command string, stdin io.Reader, stdout io.Writer, code int, message string, files ...string) {
	f.Helper()
	var stderr strings.Builder
	got := Run(ctx, f.stores, strings.Fields(command), stdin, stdout, &stderr, false)
	if got != code || !strings.Contains(stderr.String(), message) || message == "" && stderr.Len() > 0 {
		f.Errorf("%s: exit %d with %q; want %d with %q", command, got, stderr.String(), code, message)
	}
	var found []string
	err := fs.WalkDir(os.DirFS(f.dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && (!d.IsDir() || strings.Contains(name, "COPYING")) {
			found = append(found, name)
		}
		return err
	})
	if err != nil || !slices.Equal(found, files) {
		f.Errorf("%s: left %q, %v; want %q", command, found, err, files)
	}
}

// beforeCreate runs a hook as the file called part-1 is about to be written.
type beforeCreate struct {
	store.Store
	hook func() error
}

func (b beforeCreate) Create(ctx context.Context, p store.Path, opts store.CreateOptions) (store.Writer, error) {
	if p.Base() == "part-1" {
		if err := b.hook(); err != nil {
			return nil, err
		}
	}
	return b.Store.Create(ctx, p, opts)
}

func (f fixture) hook(hook func() error) {
	f.stores.Intercept(func(s store.Store) store.Store { return beforeCreate{s, hook} })
}

func TestFailedCopyLeavesNoDirectoryAndNoMarker(t *testing.T) {
	f := newFixture(t)
	f.hook(func() error { return syscall.ENOSPC })
	f.expect(t.Context(), "-mv out hdfs:///out", nil, nil, 1, "mv: `hdfs:///out/part-1': no space left", outputFiles...)
	f.expect(t.Context(), "-cp out/* hdfs:///", nil, nil, 1, "_SUCCESS': Not created", append(outputFiles, "store/part-0")...)
}

func TestMoveSparesWhatItDidNotCopy(t *testing.T) {
	f := newFixture(t)
	f.hook(func() error {
		f.write("out/late", "")
		f.write("out/part-1", "out/part-1 has grown")
		return nil
	})
	f.expect(t.Context(), "-mv out hdfs:///", nil, nil, 1, "`out/part-1': Copied but not removed",
		"out/late", "out/part-1", "store/out/_SUCCESS", "store/out/part-0", "store/out/part-1")
}

func TestInterruptLeavesNothing(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.hook(func() error { cancel(); return nil })
	f.expect(ctx, "-mv out hdfs:///", nil, nil, 1, "canceled", outputFiles...)

	ctx, cancel = context.WithCancel(t.Context())
	stalled, w := io.Pipe()
	defer w.Close()
	go func() {
		_, _ = w.Write([]byte("a beginning"))
		cancel()
	}()
	f.expect(ctx, "-put - piped", stalled, nil, 1, "canceled", outputFiles...)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestFailedOutput(t *testing.T) {
	f := newFixture(t)
	failing := func(err error) writerFunc { return func([]byte) (int, error) { return 0, err } }
	f.expect(t.Context(), "-cat out/*", nil, failing(syscall.EPIPE), 141, "", outputFiles...)
	f.expect(t.Context(), "-ls out", nil, failing(syscall.ENOSPC), 1, "Unable to write to output stream", outputFiles...)
}

func TestTailFollows(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen []string
	f.expect(ctx, "-tail -f -s 1 out/part-0", nil, writerFunc(func(p []byte) (int, error) {
		if seen = append(seen, string(p)); len(seen) == 1 {
			f.write("out/part-0", "out/part-0 and more")
		} else {
			cancel()
		}
		return len(p), nil
	}), 1, "canceled", outputFiles...)
	if !slices.Equal(seen, []string{"out/part-0", " and more"}) {
		t.Errorf("got %q", seen)
	}
}

func TestMarkerIsWithheldWhenAPartIsRefused(t *testing.T) {
	for _, command := range []string{"-cp out/* box", "-mv out/* box", "-cp out/_SUCCESS out/absent box"} {
		f := newFixture(t)
		f.write("box/part-0", "stale")
		f.write("box/part-1", "stale")
		f.expect(t.Context(), command, nil, nil, 1, "_SUCCESS': Not created", append([]string{"box/part-0", "box/part-1"}, outputFiles...)...)
	}
}

// afterRename runs a hook with the new name of each file.
type afterRename struct {
	store.Store
	hook func(store.Path)
}

func (a afterRename) Rename(ctx context.Context, from, to store.Path) error {
	defer a.hook(to)
	return a.Store.Rename(ctx, from, to)
}

func TestMarkerComesLast(t *testing.T) {
	f := newFixture(t)
	f.stores.Intercept(func(s store.Store) store.Store {
		return afterRename{s, func(to store.Path) {
			if _, err := os.Stat(filepath.Join(f.dir, "box/_SUCCESS")); err == nil && to.Base() != "_SUCCESS" {
				t.Errorf("_SUCCESS came before %s", to.Base())
			}
		}}
	})
	f.write("out/sub/a", "")
	f.expect(t.Context(), "-mv out/* box/", nil, nil, 0, "", "box/_SUCCESS", "box/part-0", "box/part-1", "box/sub/a")
	if err := os.Rename(filepath.Join(f.dir, "box"), filepath.Join(f.dir, "old")); err != nil {
		t.Fatal(err)
	}
	f.expect(t.Context(), "-cp old/_SUCCESS old/sub box/", nil, nil, 0, "", "box/_SUCCESS", "box/sub/a", "old/_SUCCESS", "old/part-0", "old/part-1", "old/sub/a")
}

// asRemote serves the fixture's folder under these schemes, with any host.
func (f fixture) asRemote(schemes ...string) {
	var disk store.Store
	local := store.New(store.Config{})
	local.Intercept(func(s store.Store) store.Store { disk = s; return s })
	if _, err := local.Stat(f.Context(), store.Local(f.dir)); err != nil {
		f.Fatal(err)
	}
	store.Register(func(store.Path, map[string]string) (store.Store, error) { return disk, nil }, schemes...)
}

func TestTwoURLsOfOneStoreAreTheSame(t *testing.T) {
	for _, roots := range [][2]string{
		{"s3://b", "s3a://b"}, {"hdfs://nn", "hdfs://NN:8020"}, {"wasbs://c@a.blob.core.windows.net", "abfs://c@a.dfs.core.windows.net"},
	} {
		f := newFixture(t)
		f.asRemote("s3", "s3a", "hdfs", "wasbs", "abfs")
		one, other := roots[0]+f.dir+"/out", roots[1]+f.dir+"/out"
		f.expect(t.Context(), "-moveToLocal -f "+one+"/part-0 "+other, nil, nil, 1, "Is the same file", outputFiles...)
		f.expect(t.Context(), "-mv "+one+" "+other+"/inner", nil, nil, 1, "into itself", outputFiles...)
	}
}

// afterCopy runs a hook as a file that has been copied gets its mode.
type afterCopy struct {
	store.Store
	hook func()
}

func (a afterCopy) Chmod(ctx context.Context, p store.Path, mode fs.FileMode) error {
	a.hook()
	return a.Store.Chmod(ctx, p, mode)
}

func TestMoveSparesARemoteFileThatWasReplacedByOneOfItsSize(t *testing.T) {
	f := newFixture(t)
	f.asRemote("hdfs")
	f.stores.Intercept(func(s store.Store) store.Store {
		return afterCopy{s, func() {
			f.write("new", "0123456789")
			if err := os.Rename(filepath.Join(f.dir, "new"), filepath.Join(f.dir, "out/part-0")); err != nil {
				t.Error(err)
			}
		}}
	})
	f.expect(t.Context(), "-mv hdfs://nn"+f.dir+"/out/part-0 moved", nil, nil, 1, "Copied but not removed", append([]string{"moved"}, outputFiles...)...)
}
