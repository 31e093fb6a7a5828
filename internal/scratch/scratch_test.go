package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// abandon does to d what the death of its process would.
func abandon(d *Dir) { d.lock.Release() }

func TestNewClearsOnlyWhatKilledRunsLeft(t *testing.T) {
	parent := t.TempDir()
	living, killed := must(New(parent)), must(New(parent))
	defer living.Remove()
	companion := must(Claim(filepath.Join(t.TempDir(), "staging"), 0o777))
	foreign := filepath.Join(parent, ".gostream-notes")
	if err := errors.Join(killed.Adopt(companion), os.Mkdir(foreign, 0o777)); err != nil {
		t.Fatal(err)
	}
	abandon(killed)
	abandon(companion)

	must(New(parent)).Remove()
	for path, want := range map[string]bool{living.Path: true, foreign: true, killed.Path: false, companion.Path: false} {
		if exists(path) != want {
			t.Errorf("%s exists: %v", path, !want)
		}
	}
}

func TestCompanionThatAnotherJobHasClaimedStays(t *testing.T) {
	parent := t.TempDir()
	killed, companion := must(New(parent)), must(Claim(filepath.Join(parent, "staging"), 0o777))
	defer companion.Remove()
	if err := killed.Adopt(companion); err != nil {
		t.Fatal(err)
	}
	abandon(killed)
	if must(New(parent)).Remove(); !exists(companion.Path) || exists(killed.Path) {
		t.Error("want only the killed run's own folder cleared")
	}
}

func TestClaim(t *testing.T) {
	path := filepath.Join(t.TempDir(), "staging")
	first := must(Claim(path, 0o777))
	must(os.Create(first.Join("part"))).Close()
	if _, err := Claim(path, 0o777); !errors.Is(err, ErrInUse) || !exists(first.Join("part")) {
		t.Fatalf("a second claim gave %v", err)
	}
	abandon(first)
	second := must(Claim(path, 0o777))
	if exists(second.Join("part")) {
		t.Error("the killed run's file is still there")
	}
	if second.Remove(); exists(path) {
		t.Error("the folder is still there")
	}
}

func TestLinksAreNeverFollowed(t *testing.T) {
	mine, d := t.TempDir(), must(New(t.TempDir()))
	must(os.Create(filepath.Join(mine, "file"))).Close()
	link := d.Join("read-only", "link")
	if err := errors.Join(os.Mkdir(filepath.Dir(link), 0o777), os.Symlink(mine, link), os.Chmod(filepath.Dir(link), 0o500)); err != nil {
		t.Fatal(err)
	}
	if _, err := Claim(link, 0o777); err == nil {
		t.Error("claimed a link")
	}
	if d.Remove(); exists(d.Path) || !exists(filepath.Join(mine, "file")) {
		t.Error("want the folder gone, and the link's target untouched")
	}
}

func TestRoot(t *testing.T) {
	for _, c := range [][3]string{{"/chosen", "/env", "/chosen"}, {"", "/env", "/env"}, {"", "", "/var/tmp"}} {
		t.Setenv("TMPDIR", c[1])
		if got := must(Root(c[0])); got != c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestNewGivesUpWhereNoLockHolds(t *testing.T) {
	parent := t.TempDir()
	_, err := claimUnique(parent, "x", func(path string, mode fs.FileMode) (*Dir, error) {
		abandon(must(Claim(path, mode)))
		return nil, ErrInUse
	})
	if left := must(os.ReadDir(parent)); err == nil || len(left) > 0 {
		t.Errorf("got %v, and %d folders stay", err, len(left))
	}
}
