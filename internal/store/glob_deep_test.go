package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gostream/internal/store"
)

func TestDeepGlob(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name := range strings.FieldsSeq("x.log a/x.log a/y a/b/x.log a/b/_m a/_tmp/x.log .git/x.log d.log/in d.log/e/x.log l/real/x l/top") {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink("real", "l/same"), os.Symlink("..", "l/real/up")); err != nil {
		t.Fatal(err)
	}
	stores := store.New(store.Config{DeepGlobs: true})
	for pattern, want := range map[string]string{
		"**/x.log":     "a/b/x.log a/x.log d.log/e/x.log x.log",
		"**/*.log":     "a/b/x.log a/x.log d.log/e/x.log d.log/in x.log",
		"a/**.log":     "a/b/x.log a/x.log",
		"a/**/**/x*":   "a/b/x.log a/x.log",
		"a/**/":        "a/b/_m a/b/x.log a/x.log a/y",
		"./a/**/*":     "a/b/_m a/b/x.log a/x.log a/y",
		"**/b":         "a/b/x.log",
		"**/_tmp/*":    "a/_tmp/x.log",
		"*/**/x.log":   "a/b/x.log a/x.log d.log/e/x.log",
		"[dx]**":       "d.log/e/x.log d.log/in x.log",
		"d**/x.log":    "d.log/e/x.log",
		"{a/**/y,x.*}": "a/y x.log",
		"l/**":         "l/real/x l/top",
		"l/**/same/x":  "l/same/x",
		"none/**":      "",
		`a/\**`:        "",
	} {
		matches, err := stores.Glob(t.Context(), pattern)
		var names []string
		for _, match := range matches {
			names = append(names, strings.TrimPrefix(match.Path.Name, dir+"/"))
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
	for _, pattern := range []string{"a**g", "**/../x", "{**,a}"} {
		if _, err := stores.Glob(t.Context(), pattern); !errors.Is(err, store.ErrBadPattern) {
			t.Errorf("%s: got %v, want a bad pattern", pattern, err)
		}
	}
}
