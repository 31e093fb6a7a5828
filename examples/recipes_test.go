package examples

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/txtar"
)

// Each section of docs/recipes.md has a case, named as the section's anchor, in one of these folders. A case's
// comment is a shell script that prepares its files. Under want/ are the files that the recipe must write.
const (
	plainCases       = "testdata/recipes"
	integrationCases = "testdata/recipes/integration" // for recipes that need more than Python
)

func TestRecipes(t *testing.T) { runRecipes(t, plainCases) }

func TestEveryRecipeHasACase(t *testing.T) {
	e := example{T: t, dir: ".."}
	for name := range recipes(e.read("docs/recipes.md")) {
		_, plain := os.Stat(filepath.Join(plainCases, name+".txtar"))
		_, integration := os.Stat(filepath.Join(integrationCases, name+".txtar"))
		if plain != nil && integration != nil {
			t.Errorf("no test runs the recipe %s", name)
		}
	}
}

// recipes returns the page's sections by their anchors.
func recipes(page string) map[string]string {
	sections := map[string]string{}
	for _, section := range strings.Split(page, "\n## ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		sections[strings.Join(words(title), "-")] = text
	}
	return sections
}

// runRecipes follows the recipe of each case in dir, in a folder that holds all the page's scripts.
func runRecipes(t *testing.T, dir string) {
	page := example{T: t, dir: ".."}.read("docs/recipes.md")
	scripts := regexp.MustCompile("(?s)```python\n(# (\\S+)\n.*?)```").FindAllStringSubmatch(page, -1)
	for _, path := range (example{T: t, dir: dir}).glob("*.txtar") {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := example{T: t, dir: t.TempDir()}
			files, err := txtar.ParseFile(path)
			e.must(err)
			for _, script := range scripts {
				files.Files = append(files.Files, txtar.File{Name: script[2], Data: []byte(script[1])})
			}
			e.must(txtar.Write(files, e.dir))
			e.shell(string(files.Comment))
			e.follow(recipes(page)[name])
			wanted, err := doublestar.Glob(os.DirFS(e.dir), "want/**", doublestar.WithFilesOnly())
			if len(wanted) == 0 {
				t.Fatalf("the case wants no file: %v", err)
			}
			for _, file := range wanted {
				e.want(e.decoded(strings.TrimPrefix(file, "want/")), e.read(file))
			}
		})
	}
}

// decoded is read, for files that may be in gzip.
func (e example) decoded(name string) string {
	if !strings.HasSuffix(name, ".gz") {
		return e.read(name)
	}
	r, err := gzip.NewReader(strings.NewReader(e.read(name)))
	e.must(err)
	text, err := io.ReadAll(r)
	e.must(err)
	return string(text)
}
