//go:build integration

package table_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/format/avro"
	"gostream/internal/format/parquet"
	"gostream/internal/format/table"
	"gostream/internal/testkit/tabletest"
	"gostream/internal/testkit/testservers"
)

func TestFilesOfOtherWriters(t *testing.T) {
	dir, python := t.TempDir(), filepath.Join(testservers.Installed(t, "tables"), "bin", "python")
	if out, err := exec.Command(python, "testdata/write_tables.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	readers := map[string]tabletest.Reader{
		".parquet": func(file table.File, start, end int64, sink table.Sink) error {
			return parquet.Read(t.Context(), file, start, end, sink)
		},
		".avro": func(file table.File, start, end int64, sink table.Sink) error {
			return avro.Read(t.Context(), file, start, end, avro.JSON, sink)
		},
	}
	for extension, read := range readers {
		names, _ := filepath.Glob(filepath.Join(dir, "*"+extension))
		if len(names) == 0 {
			t.Errorf("no %s file was written", extension)
		}
		for _, name := range names {
			t.Run(filepath.Base(name), func(t *testing.T) {
				file, _ := tabletest.File(readFile(t, name))
				got, err := read.Splits(file, file.Size/5)
				if err != nil {
					t.Fatal(err)
				}
				if want := string(readFile(t, name+".want")); got != want {
					t.Errorf("%.2000s", cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
				}
			})
		}
	}
}

func readFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
