//go:build integration

package stores

import (
	"fmt"
	"strings"
	"testing"

	"gostream/internal/codec"
	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

// GCS unpacks such an object for a client that does not ask otherwise, and then ignores ranges and its listed size.
func TestGzipEncodedObjectsOnGCS(t *testing.T) {
	server := testservers.GCS(t)
	server.Setenv(t)
	var text strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&text, "%d\t%d\n", i, i*i)
	}
	packed, err := codec.Gzip.Encode(nil, []byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	lab := e2e.NewLab(t)
	for _, name := range []string{"log.txt", "log.gz"} {
		server.PutGzipEncoded("encoded/"+name, packed)
		lab.Expect(0, fmt.Sprintf("gostream -D fs.local.block.size=10000 -input %s/encoded/%s -output %[2]s -mapper cat -reducer NONE", server.URL, name))
		if got := lab.Parts(name); got != text.String() {
			t.Errorf("%s gave %d bytes, want %d", name, len(got), text.Len())
		}
	}
}
