package docs

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// layers reads the table of packages in the architecture page, and returns each name's row, from the top.
func layers(t *testing.T) map[string]int {
	page, err := os.ReadFile("architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Packages\n")
	table, _, _ = strings.Cut(table, "\n## ")
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| (`[^|]*)\\|").FindAllStringSubmatch(table, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell[1], -1) {
			rows[name[1]] = row
		}
	}
	return rows
}

func TestNoImportRunsUpward(t *testing.T) {
	rows := layers(t)
	// A package that is not listed has the row of the nearest folder above it that is.
	rowOf := func(path string) int {
		for name := strings.TrimPrefix(path, "internal/"); name != "."; name = filepath.Dir(name) {
			if row, listed := rows[name]; listed {
				return row
			}
		}
		t.Fatalf("architecture.md does not list %s", path)
		return 0
	}
	files, err := doublestar.Glob(os.DirFS(".."), "{cmd,internal,runner,pipes,sort,partition}/**/*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("%d files: %v", len(files), err)
	}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			if imported, ours := strings.CutPrefix(path, "gostream/"); ours && rowOf(imported) < rowOf(filepath.Dir(name)) {
				t.Errorf("%s imports %s, which lies above it", name, imported)
			}
		}
	}
}
