package cli

import (
	"strings"
	"testing"

	"gostream/internal/store"
)

// Whatever -embed accepts must be read back from the home's file, and then be the embedded store.
func FuzzParseNameNode(f *testing.F) {
	for _, text := range []string{"localhost:9000", "hdfs://Master/", "[::1]", "a:b", "u:p@h", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		nameNode, err := parseNameNode(text)
		if err != nil {
			return
		}
		if again, err := parseNameNode(nameNode); again != nameNode || len(strings.Fields(nameNode)) != 1 {
			t.Fatalf("%q became %q, and then %q (%v)", text, nameNode, again, err)
		}
		if (store.Config{DefaultFS: "hdfs://" + strings.TrimPrefix(text, "hdfs://"), Embedded: []string{nameNode}}).HasNameNode() {
			t.Errorf("%q is still real HDFS", text)
		}
	})
}
