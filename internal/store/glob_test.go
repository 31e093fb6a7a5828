package store_test

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/store"
)

// globber returns a function that globs among these files, from a directory whose name looks like a pattern.
func globber(t testing.TB, files ...string) func(pattern string) ([]string, error) {
	dir := filepath.Join(t.TempDir(), "w[1]{*")
	for _, name := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	stores := store.New(store.Config{WorkDir: dir})
	return func(pattern string) (names []string, err error) {
		matches, err := stores.Glob(t.Context(), strings.ReplaceAll(pattern, "$DIR", filepath.Dir(dir)))
		for _, match := range matches {
			names = append(names, strings.TrimPrefix(match.Path.Name, dir+"/"))
		}
		return names, err
	}
}

func TestGlob(t *testing.T) {
	glob := globber(t, ".h", "_s", "a", "ab", "b", "d/a", "d/e/a", "é", "x*", "x,y}", "x[1]", "x{")
	for pattern, want := range map[string]string{
		"*": ".h _s a ab b d x* x,y} x[1] x{ é", "?": "a b d é", "[a-b]": "a b", "[!a-d]": "é", "[^_.x]?": "ab",
		"{b,a,a}": "a b", "{a{,b},z}": "a ab", "{d/{a,e/a},b}": "b d/a d/e/a", "*/a": "d/a", "*/*/a": "d/e/a",
		"**/a": "d/a", "./d/../a*": "a ab", "d/": "d", "a/*": "", "a/b": "", "none/*": "", "a.": "", "[a^]": "a",
		`x\*`: "x*", `x[\[]*`: "x[1]", "x,*}": "x,y}", "{$DIR/w*/a,$DIR/w*/b}": "a b",
		"x[1]": "x[1]", "x{": "x{", // no pattern matches these, but they are names
	} {
		if got, err := glob(pattern); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
	for _, pattern := range []string{"[a", "{a,b", "{a/b", `a\`, "[z-a]", "[]", "none/[", strings.Repeat("{a/,b/}", 40)} {
		if _, err := glob(pattern); !errors.Is(err, store.ErrBadPattern) {
			t.Errorf("%s: got %v, want a bad pattern", pattern, err)
		}
	}
}

func TestEscape(t *testing.T) {
	names := []string{"*", "?", "[a]", `\a`, "a", "a,b", "{a,b}", "}"}
	glob := globber(t, names...)
	for _, name := range names {
		// In braces, a pattern that matches nothing cannot pass for the file's very name.
		if got, err := glob("{" + store.Escape(name) + "}"); err != nil || !slices.Equal(got, []string{name}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestGlobAgreesWithPathMatch(t *testing.T) {
	files := []string{"a", "a.b", "aa", "ab", "aéb", "b", "ba", "é"}
	glob := globber(t, files...)
	pieces := rapid.SampledFrom([]string{"a", "b", "é", `\a`, "*", "?", "[ab]", "[^a]", "[a-é]"})
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "pattern"), "")
		want := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
			ok, _ := path.Match(pattern, name)
			return !ok
		})
		if got, err := glob(pattern); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	})
}

func FuzzGlob(f *testing.F) {
	for _, seed := range []string{"{a,d/{b,c}}", `[!a-c]\*`, "\xff*", "a**/**.b", `*\`} {
		f.Add(seed)
	}
	f.Setenv("GOSTREAM_HDFS_ROOT", f.TempDir()) // which no pattern can leave
	stores := store.New(store.Config{DefaultFS: "hdfs:///", DeepGlobs: true})
	f.Fuzz(func(t *testing.T, pattern string) {
		matches, _ := stores.Glob(t.Context(), "hdfs:///"+pattern)
		for _, match := range matches {
			if !match.Path.IsRoot() {
				t.Errorf("%q matched %v in an empty store", pattern, match.Path)
			}
		}
	})
}
