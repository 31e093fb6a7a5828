package examples

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// An example is a folder in which a page's commands have run.
type example struct {
	*testing.T
	dir     string
	printed string // on standard output and error
}

// run follows the README in a copy of the named folder.
func run(t *testing.T, name string) example {
	t.Parallel()
	e := example{T: t, dir: t.TempDir()}
	e.must(os.CopyFS(e.dir, os.DirFS(name)))
	return e.follow(e.read("README.md"))
}

// follow executes a page's sh blocks. Each text block must be part of what the sh block before it printed.
func (e example) follow(page string) example {
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if block[1] == "text" {
			e.wantPrinted(block[2])
			continue
		}
		e.printed = e.shell(block[2])
	}
	return e
}

// shell runs a script that must succeed, and returns what it printed.
func (e example) shell(script string) string {
	shell := exec.Command("sh", "-euc", script)
	shell.Dir, shell.Env = e.dir, append(os.Environ(), "LC_ALL=C")
	printed, err := shell.CombinedOutput()
	if err != nil {
		e.Fatalf("%s%v\n%s", script, err, printed)
	}
	return string(printed)
}

func (e example) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e example) glob(pattern string) []string {
	e.Helper()
	paths, err := filepath.Glob(filepath.Join(e.dir, pattern))
	e.must(err)
	if len(paths) == 0 {
		e.Fatalf("no file matches %s", pattern)
	}
	return paths
}

// read returns the matching files, one after another.
func (e example) read(pattern string) string {
	e.Helper()
	var text strings.Builder
	for _, path := range e.glob(pattern) {
		content, err := os.ReadFile(path)
		e.must(err)
		text.Write(content)
	}
	return text.String()
}

// csv returns a file's rows below its header.
func (e example) csv(name string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(e.read(name))).ReadAll()
	e.must(err)
	return rows[1:]
}

func (e example) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	e.must(err)
	return value
}

func (e example) want(got, want any) {
	e.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		e.Errorf("(-want +got)\n%s", diff)
	}
}

func (e example) wantOutput(dir, want string) {
	e.Helper()
	e.want(e.read(dir+"/part-*"), want)
}

func (e example) wantPrinted(text string) {
	e.Helper()
	if !strings.Contains(e.printed, text) {
		e.Errorf("the commands did not print\n%s\nbut\n%s", text, e.printed)
	}
}
