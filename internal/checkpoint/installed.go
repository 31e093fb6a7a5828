package checkpoint

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed locate_modules.py
var locateModules string

// addInstalled adds the packages that the programs may load.
func (p *phase) addInstalled(ctx context.Context, environ []string) {
	names := p.view.Names
	if !names.Opaque {
		return
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains([]string{"PERL5LIB", "RUBYLIB", "GEM_HOME", "NODE_PATH", "R_LIBS", "R_LIBS_USER", "CLASSPATH"}, name) {
			for _, dir := range filepath.SplitList(value) {
				if filepath.IsAbs(dir) && !p.cache.isCommonFolder(dir) {
					p.add(ctx, dir)
				}
			}
		}
	}
	for _, python := range names.Pythons {
		frozen := false
		if !filepath.IsAbs(python) {
			python, frozen = p.view.Locate(python)
		}
		if _, err := os.Stat(python); err == nil && !frozen && len(names.Imports) > 0 {
			if err := p.addPythonPackages(ctx, python, environ); err != nil {
				p.problem = fmt.Errorf("%s cannot tell where its packages are: %w", python, err)
			}
		}
	}
}

// addPythonPackages asks the interpreter, which alone knows its environment, its .pth files and its editable installs.
// The imported packages count by all their files, and those that they may import in turn by what their installer recorded.
func (p *phase) addPythonPackages(ctx context.Context, python string, environ []string) error {
	query := exec.CommandContext(ctx, python, append([]string{"-c", locateModules}, slices.Sorted(maps.Keys(p.view.Names.Imports))...)...)
	query.Env = environ
	answer, err := query.Output()
	for path := range strings.SplitSeq(string(answer), "\x00") {
		if filepath.IsAbs(path) {
			p.add(ctx, path)
		}
	}
	return err
}
