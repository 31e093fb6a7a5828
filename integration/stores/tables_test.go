//go:build integration

package stores

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gostream/internal/store"
	"gostream/internal/testkit/testservers"
)

// writeTables makes 60,000 rows of 20 columns, in six row groups and in many blocks.
const writeTables = `
import fastavro, pyarrow, pyarrow.parquet
table = pyarrow.table({f"c{i}": range(i, 60_000 + i) for i in range(20)})
pyarrow.parquet.write_table(table, "rows.parquet", row_group_size=10_000)
schema = {"type": "record", "name": "Row", "fields": [{"name": name, "type": "long"} for name in table.column_names]}
with open("rows.avro", "wb") as file:
    fastavro.writer(file, schema, table.to_pylist())
`

func TestTablesAreSplitInFewRequests(t *testing.T) {
	const tasks, rows = 6, 60_000
	local := t.TempDir()
	write := exec.Command(filepath.Join(testservers.Installed(t, "tables"), "bin", "python"), "-c", writeTables)
	write.Dir = local
	if out, err := write.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, start := range map[string]func(testing.TB) *testservers.Server{"s3": testservers.S3, "azure": testservers.Azure, "gcs": testservers.GCS} {
		t.Run(name, func(t *testing.T) {
			c := startCloud(t, start)
			for _, file := range []string{"rows.parquet", "rows.avro"} {
				data, err := os.ReadFile(filepath.Join(local, file))
				c.Must(err)
				c.Must(c.TryPut(file, store.CreateOptions{}, data))
				var reads atomic.Int32
				out, err := c.run(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, file) {
						reads.Add(1)
					}
					server.ServeHTTP(w, r)
				}, "-quiet", "-D", fmt.Sprint("mapreduce.job.maps=", tasks), "-input", c.Dir.Join(file).String(), "-output", "-",
					"-mapper", `awk -F '[:,]' '{ sum += $2 } END { print NR, sum }'`, "-reducer", `awk '{ n += $1; sum += $2 } END { printf "%d %d %.0f\n", NR, n, sum }'`)
				if want := fmt.Sprintf("%d %d %d\n", tasks, rows, rows*(rows-1)/2); out != want || err != nil {
					t.Errorf("%s: got %q, want %q: %v", file, out, want, err)
				}
				// A task reads the footer or header and then its range, and the plan takes a few more.
				if n := reads.Load(); n < tasks || n > 2*tasks+4 {
					t.Errorf("%s: %d requests", file, n)
				}
			}
		})
	}
}
