package fsshell

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gostream/internal/store"
)

func TestMain(m *testing.M) {
	ctx := context.Background()
	fileShell := func(config store.Config) func() {
		return func() {
			os.Exit(Run(ctx, store.New(config), os.Args[1:], os.Stdin, os.Stdout, os.Stderr, true))
		}
	}
	testscript.Main(m, map[string]func(){
		"fs":       fileShell(store.Config{}),
		"dfs":      fileShell(store.Config{DefaultFS: "hdfs:///"}),
		"trashing": fileShell(store.Config{DefaultFS: "hdfs:///", Properties: map[string]string{"fs.trash.interval": "60"}}),
		"distcp":   func() { os.Exit(DistCp(ctx, store.New(store.Config{}), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
		"dumptb": func() {
			os.Exit(DumpTypedBytes(ctx, store.New(store.Config{}), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
		},
		"loadtb": func() {
			os.Exit(LoadTypedBytes(ctx, store.New(store.Config{}), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
		},
	})
}

// In the scripts, fs takes plain paths as local and dfs as in the embedded store.
// trashing is dfs with a trash.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOSTREAM_HDFS_ROOT", filepath.Join(env.WorkDir, "store"))
			env.Setenv("HADOOP_USER_NAME", "ada")
			env.Setenv("GORACE", "atexit_sleep_ms=0") // else every command takes a second under -race
			return nil
		},
	})
}
