//go:build realhadoop

// Package hadoop checks the conformance cases themselves, by running them on
// real Hadoop. scripts/conformance-on-hadoop.sh starts it.
package hadoop

import (
	"log"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"gostream/internal/testkit/e2e"
)

func TestMain(m *testing.M) {
	e2e.Main(m, map[string]func(){"gostream": func() {
		script := os.Getenv("REAL_HADOOP")
		log.Fatal(syscall.Exec(script, append([]string{script}, os.Args[1:]...), os.Environ()))
	}})
}

func TestConformance(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range []string{"core", "keys", "formats", "fs"} {
		t.Run(area, func(t *testing.T) {
			e2e.Scripts(t, filepath.Join(root, "testscripts", "conformance", area),
				"REAL_HADOOP="+filepath.Join(root, "scripts", "real-hadoop"),
				"GOSTREAM_TEST_TOOLS="+os.Getenv("GOSTREAM_TEST_TOOLS"),
				// A case is over before the optimising compiler pays.
				"HADOOP_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
		})
	}
}
