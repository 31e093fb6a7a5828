// Package testscripts tests gostream from the outside. The cases under
// conformance were proven on real Hadoop, and are never edited.
package testscripts

import (
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, map[string]func(){"tidy": tidy, "pasted": pasted}) }

func TestConformance(t *testing.T) {
	for _, area := range []string{"core", "keys", "formats", "fs"} {
		t.Run(area, func(t *testing.T) { e2e.Scripts(t, filepath.Join("conformance", area)) })
	}
}

func TestScripts(t *testing.T) { e2e.Scripts(t, "scripts") }
