package format

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/codec"
	"gostream/internal/testkit/seeded"
)

func TestTablesAtAnySplitSize(t *testing.T) {
	parquet, err := os.ReadFile("parquet/testdata/dictionary.parquet")
	must(t, err)
	rows, err := os.ReadFile("parquet/testdata/sample.jsonl")
	must(t, err)
	// Lengths and numbers are doubled, as Avro stores them.
	const marker = "0123456789abcdef"
	avro := "Obj\x01\x02\x16avro.schema\x0c\"long\"\x00" + marker + strings.Repeat("\x04\x04\x02\x0e"+marker, 300)
	f := newFolder(t)
	for name, c := range map[string][2]string{"parquet": {string(parquet), string(rows)}, "avro": {avro, strings.Repeat("1\n7\n", 300)}} {
		t.Run(name, func(t *testing.T) {
			seeded.Check(t, 30, func(t *rapid.T) {
				stored, want := c[0], c[1]
				if rapid.IntRange(0, 3).Draw(t, "pack") == 3 {
					stored = compress(t, codec.Gzip, tarOf(t, "member", stored))
				}
				f.write(t, "in", stored)
				in := Input{BlockSize: rapid.Int64Range(200, 10_000).Draw(t, "size"), Header: true}
				splits := inInputOrder(f.plan(t, in, "in"))
				if rapid.IntRange(0, 3).Draw(t, "stream") == 3 {
					splits = f.cutStream(t, in, "in", stored)
				}
				if fed, _ := f.tasks(t, in, splits, linesOnly); strings.Join(fed, "") != want {
					t.Fatalf("%v gave %.300q", splits, fed)
				}
				if got := f.blockRecords(t, in, splits, ""); !slices.Equal(got, slices.Collect(strings.Lines(want))) {
					t.Fatalf("the blocks hold %.300q", got)
				}
			})
		})
	}
}
