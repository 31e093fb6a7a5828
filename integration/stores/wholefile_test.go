//go:build integration

package stores

import (
	"net/http"
	"testing"

	"gostream/internal/store"
	"gostream/internal/testkit/testservers"
)

func TestMapperGetsALocalCopyOfAnObject(t *testing.T) {
	c := startCloud(t, testservers.S3)
	c.Must(c.TryPut("scans/it's [1].gz", store.CreateOptions{}, []byte("not\r\ndecoded")))
	c.Must(c.TryPut("scans/empty", store.CreateOptions{}, nil))
	out, err := c.run(func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) },
		"-quiet", "-records", "file", "-input", c.Dir.Join("scans").String(), "-output", "-",
		"-mapper", `python3 -c 'import os, sys; print(os.path.basename(sys.argv[1]), open(sys.argv[1], "rb").read(), sep="\t")' {}`)
	if want := "empty\tb''\nit's [1].gz\tb'not\\r\\ndecoded'\n"; out != want || err != nil {
		t.Errorf("got %q, want %q: %v", out, want, err)
	}
}
