package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unique"

	"gostream/internal/status"
	"gostream/internal/store"
)

// publishFiles runs a job that writes a part, a part in a subfolder, and side files.
func publishFiles(t *testing.T, target Target, sideFiles ...string) {
	t.Helper()
	out, err := begin(t, "folder", target)
	check(t, err)
	defer out.Close()
	writePart(t, out, "part")
	const nested = "day=1/shop=a/part-00000"
	part := out.Part(status.Attempt{}, nested, true)
	put(t, part.Path.Name, "nested")
	check(t, out.Commit(t.Context(), status.Attempt{}, nested, part))
	local := filepath.Join(t.TempDir(), "side")
	put(t, local, "side")
	for _, name := range sideFiles {
		check(t, out.Add(t.Context(), local, name))
	}
	check(t, out.Publish(t.Context(), true))
}

func TestOverwriteKnowsAllThatTheJobWrote(t *testing.T) {
	for _, added := range []string{"", "notes.txt", "logs/b", "day=1/part-00000", "day=1/shop=a/part-00001", "day=2/x", "gone.txt/x"} {
		target := newTarget(t, true, nil)
		publishFiles(t, target, "rejects.txt", "gone.txt", "logs/a", "odd\n\"name\xff")
		check(t, os.Remove(target.Path.Join("gone.txt").Name))
		if added != "" {
			put(t, target.Path.Join(added).Name, "mine")
		}
		replaces, err := target.Check(t.Context())
		if top, _, _ := strings.Cut(added, "/"); replaces != (added == "") || !replaces && !strings.Contains(err.Error(), `"`+top) {
			t.Errorf("with %q: got %v, %v", added, replaces, err)
		}
	}
}

func TestOverwriteKeepsTheFoldersMode(t *testing.T) {
	for _, mode := range []fs.FileMode{0o700, 0o777 | fs.ModeSticky, 0o750 | fs.ModeSetgid} {
		target := newTarget(t, true, files{"out/part-00007": "old"})
		check(t, os.Chmod(target.Path.Name, mode))
		publishFiles(t, target)
		if info, err := os.Stat(target.Path.Name); err != nil || info.Mode() != mode|fs.ModeDir {
			t.Errorf("%v became %v, %v", mode, info.Mode(), err)
		}
	}
}

func TestHardLinkElsewhereIsNotHeldByTheOutput(t *testing.T) {
	target := newTarget(t, true, files{"out/part-00000": "old"})
	part, saved, alias := target.Path.Join("part-00000"), target.Path.Dir().Join("saved"), target.Path.Dir().Join("alias")
	check(t, errors.Join(os.Link(part.Name, saved.Name), os.Symlink("out", alias.Name)))
	check(t, target.CheckHoldsNoInput([]store.Info{{Path: saved}}))
	if target.CheckHoldsNoInput([]store.Info{{Path: alias.Join("part-00000")}}) == nil {
		t.Error("the part itself is not spared")
	}
}

// To a second job, a lock that does not reach it looks like a lock file that is gone.
func TestJobsThatBothGetTheLockNeverMix(t *testing.T) {
	for _, firstEndsFirst := range []bool{true, false} {
		target := newTarget(t, true, files{"out/part-00000": "old"})
		first, err := begin(t, "folder", target)
		check(t, err)
		check(t, os.Remove(target.Staging().Join("lock").Name))
		second, err := begin(t, "folder", target)
		check(t, err)
		writePart(t, second, "second")
		writePart(t, first, "first")
		ends := []func(){func() {
			if _, refused := errors.AsType[*RefusedError](first.Publish(t.Context(), true)); !refused {
				t.Error("the job that was taken over is not refused")
			}
			first.Close()
		}, func() {
			check(t, second.Publish(t.Context(), true))
			second.Close()
		}}
		if !firstEndsFirst {
			slices.Reverse(ends)
		}
		ends[0]()
		ends[1]()
		wantFiles(t, target, files{"out/part-00000": "second", "out/_SUCCESS": ""})
	}
}

// An outage fails every rename but the first.
type outage struct {
	store.Store
	renamed bool
}

func (o *outage) Rename(ctx context.Context, from, to store.Path) error {
	if o.renamed {
		return errors.New("the server is away")
	}
	o.renamed = true
	return o.Store.Rename(ctx, from, to)
}

func TestOldOutputThatCannotBePutBackIsKept(t *testing.T) {
	for old, publish := range map[string]func(Target) error{
		"out/part-00000": func(target Target) error {
			out, err := target.Begin(t.Context(), true, nil)
			check(t, err)
			defer out.Close()
			return out.Publish(t.Context(), true)
		},
		"out": func(target Target) error {
			file, err := NewFileTarget(target).Create(t.Context(), nil)
			check(t, err)
			defer file.Abort()
			return file.Commit()
		},
	} {
		// A disk stands in for HDFS, which cannot swap two names.
		target, server := newTarget(t, true, files{old: "old"}), new(outage)
		target.Stores.Intercept(func(s store.Store) store.Store {
			if server.Store == nil {
				server.Store = s
			}
			return s
		})
		_, err := target.Stores.Stat(t.Context(), target.Path)
		check(t, err)
		store.Register(func(store.Path, map[string]string) (store.Store, error) { return server, nil }, "hdfs")
		target.Path.Scheme, target.Path.Host = "hdfs", "nn"

		err = publish(target)
		kept, _ := filepath.Glob(target.Path.Dir().Join(".out.gostream-*", "old"+strings.TrimPrefix(old, "out")).Name)
		if len(kept) != 1 || err == nil || !strings.Contains(err.Error(), strings.TrimSuffix(kept[0], "/part-00000")) {
			t.Errorf("%s: kept %q, with the error %v", old, kept, err)
		}
	}
}

func TestInterimsOfOneNameNeverMix(t *testing.T) {
	target := newTarget(t, false, nil)
	var jobs [3]Interim
	for i, content := range []string{"a", "b", "c"} {
		var err error
		jobs[i], err = NewInterim(t.Context(), target.Stores, target.Path)
		check(t, err)
		writePart(t, jobs[i], content)
	}
	check(t, jobs[0].Publish(t.Context(), false))
	if jobs[1].Publish(t.Context(), false) == nil {
		t.Error("two outputs share a folder")
	}
	if got, _ := os.ReadFile(InterimDir(jobs[0].root).Join("part-00000").Name); string(got) != "a" {
		t.Errorf("got %q", got)
	}
	check(t, os.RemoveAll(InterimDir(jobs[0].root).Name))
	check(t, jobs[2].Publish(t.Context(), false))
	if jobs[0].Verify(t.Context()) == nil {
		t.Error("a job takes another's output for its own")
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestHeader + `"a/b"` + "\n" + `"/"` + "\n" + `"../x"` + "\n" + `"\n\xff"` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		names, err := decodeManifest(strings.NewReader(text))
		check(t, err)
		names.folders()
		var encoded strings.Builder
		check(t, encodeManifest(&encoded, slices.Values([]string{text})))
		names, err = decodeManifest(strings.NewReader(encoded.String()))
		if err != nil || !slices.Contains(names.byFolder[path.Dir(text)], unique.Make(path.Base(text))) {
			t.Errorf("the name %q became %v, %v", text, names.byFolder, err)
		}
	})
}
