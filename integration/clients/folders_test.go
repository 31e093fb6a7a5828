//go:build integration

package clients

import (
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

const readFolders = `import duckdb, pyarrow.csv, pyarrow.dataset

want = [(shop or None, int(n)) for _, shop, n in (line.split("\t") for line in open("in.txt").read().splitlines()[1:])]
tsv = pyarrow.dataset.CsvFileFormat(pyarrow.csv.ParseOptions(delimiter="\t"))
table = pyarrow.dataset.dataset("out", format=tsv, partitioning="hive").to_table().sort_by("n")
got = [(row["shop"], row["n"]) for row in table.to_pylist()]
assert got == want, got
got = duckdb.sql("select shop, n from read_csv('out/*/*/*', hive_partitioning = true) order by n").fetchall()
assert got == want, got
`

func TestPyarrowAndDuckDBReadFolders(t *testing.T) {
	python := filepath.Join(testservers.PythonBin(t, "tables"), "python")
	lab := e2e.NewLab(t)
	lab.Write("in.txt", "day\tshop\tn\nmon\tnorth\t1\nmon\t../../x\t2\ntue\t..\t3\ntue\ta b+é=%41?*\t4\ntue\t\t5\ntue\t_x\t6\nmon\tnorth\t7\n")
	lab.Write("read.py", readFolders)
	for _, more := range []string{"", "-compress gz -numReduceTasks 3"} {
		lab.Expect(0, "gostream -input in.txt -output out -overwrite -folders 'day={1}/shop={2}' -outheader -mapper cat "+more)
		lab.Expect(0, python+" read.py")
	}
}
