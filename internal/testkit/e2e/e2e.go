// Package e2e lets tests run gostream as its users do. The test binary doubles
// as gostream, and as the few tools that a fresh machine may lack.
package e2e

import (
	stdbzip2 "compress/bzip2"
	"flag"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"github.com/rogpeppe/go-internal/testscript"

	"gostream/internal/cli"
	"gostream/internal/testkit/seeded"
)

// Main is a package's TestMain. It puts gostream, bzip2 and any extra commands on PATH.
func Main(m testscript.TestingM, extra map[string]func()) {
	gostream := func() { os.Exit(cli.Main(os.Args)) }
	// These are links that hadoop-home makes, so they must not be on PATH already.
	if slices.Contains([]string{"hadoop", "hdfs", "mapred", "yarn"}, filepath.Base(os.Args[0])) {
		gostream()
	}
	commands := map[string]func(){"gostream": gostream, "bzip2": runBzip2}
	maps.Copy(commands, extra)
	// By default the race detector sleeps for a second at every exit.
	if err := os.Setenv("GORACE", raceOptions); err != nil {
		log.Fatal(err)
	}
	seeded.Fix()
	testscript.Main(m, commands)
}

const raceOptions = "atexit_sleep_ms=0"

// Binary returns the path of gostream.
func Binary(t testing.TB) string {
	path, err := exec.LookPath("gostream")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Scripts runs each .txtar file in dir, with a private home and embedded store, and with env added.
func Scripts(t *testing.T, dir string, env ...string) {
	run(t, testscript.Params{Dir: dir}, env)
}

// ScriptFiles is Scripts for some of a folder's files.
func ScriptFiles(t *testing.T, files []string, env ...string) {
	run(t, testscript.Params{Files: files}, env)
}

func run(t *testing.T, params testscript.Params, env []string) {
	params.Setup = func(e *testscript.Env) error {
		home := filepath.Join(e.WorkDir, ".home")
		e.Vars = append(e.Vars, "HOME="+home, "GOSTREAM_HDFS_ROOT="+filepath.Join(home, "hdfs"), "GORACE="+raceOptions, "LC_ALL=C")
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			e.Setenv(name, value)
		}
		return os.Mkdir(home, 0o777)
	}
	testscript.Run(t, params)
}

// runBzip2 does what the cases ask of the tool: bzip2 [-1], and bzip2 -dc FILE.
func runBzip2() {
	options := flag.NewFlagSet("bzip2", flag.ExitOnError)
	fast, decode := options.Bool("1", false, "small blocks"), options.String("dc", "", "decode this file")
	check(options.Parse(os.Args[1:]))
	if *decode != "" {
		f, err := os.Open(*decode)
		check(err)
		_, err = io.Copy(os.Stdout, stdbzip2.NewReader(f))
		check(err)
		return
	}
	config := bzip2.WriterConfig{Level: bzip2.BestCompression}
	if *fast {
		config.Level = bzip2.BestSpeed
	}
	w, err := bzip2.NewWriter(os.Stdout, &config)
	check(err)
	_, err = io.Copy(w, os.Stdin)
	check(err)
	check(w.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
