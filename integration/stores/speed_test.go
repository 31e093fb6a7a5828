//go:build integration

package stores

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/testservers"
)

// BenchmarkStores copies 100 MB to each store, sorts it there, and reads the result back.
func BenchmarkStores(b *testing.B) {
	const size = 100_000_000
	data, err := exec.Command("go", "run", "../../bench/gen.go", "records", "100", "1").Output()
	if err != nil {
		b.Fatal(err)
	}
	local := filepath.Join(b.TempDir(), "records")
	if err := os.WriteFile(local, data, 0o600); err != nil {
		b.Fatal(err)
	}
	for name, start := range map[string]func(testing.TB) *testservers.Server{
		"local": func(t testing.TB) *testservers.Server { return &testservers.Server{URL: t.TempDir()} },
		"hdfs":  testservers.HDFS, "s3": testservers.S3, "azure": testservers.Azure, "gcs": testservers.GCS,
	} {
		b.Run(name, func(b *testing.B) {
			server := start(b)
			in, out := server.URL+"/in", server.URL+"/out"
			measure := func(name string, before []string, args ...string) {
				run := func(b *testing.B, args []string) {
					command := exec.Command(e2e.Binary(b), args...)
					command.Env, command.Stderr = append(os.Environ(), server.Env...), os.Stderr
					if err := command.Run(); err != nil {
						b.Fatal(err)
					}
				}
				b.Run(name, func(b *testing.B) {
					b.SetBytes(size)
					for b.Loop() {
						b.StopTimer()
						run(b, before)
						b.StartTimer()
						run(b, args)
					}
				})
			}
			remove := func(path string) []string { return []string{"fs", "-rm", "-r", "-f", path} }
			measure("put", remove(in), "fs", "-put", local, in)
			measure("sort", remove(out), "-quiet", "-input", in, "-output", out, "-mapper", "cat", "-reducer", "cat")
			measure("cat", []string{"-version"}, "fs", "-cat", out+"/part-00000")
		})
	}
}
