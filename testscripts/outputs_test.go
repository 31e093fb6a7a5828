package testscripts

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/seeded"
)

// However a map-only job is cut and run, a file is the input's lines under one header, and so are each folder's parts.
func TestOutputsHoldWhatWasPrinted(t *testing.T) {
	binary, tempDir := e2e.Binary(t), t.TempDir
	seeded.Check(t, 25, func(t *rapid.T) {
		dir := tempDir()
		defer os.RemoveAll(dir)
		args := []string{"-quiet", "-reducer", "NONE", "-outheader", "-mapper", `sh -c "printf 'key\tvalue\n'; cat"`}
		all, byFolder := "key\tvalue\n", map[string][]string{}
		var stdin string
		files := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[abc](\t[x\t]{0,30})?`), 0, 20), 1, 4).Draw(t, "files")
		piped := rapid.IntRange(0, 2*len(files)).Draw(t, "the file that is standard input, if there is such a one")
		for i, lines := range files {
			text, name := "", fmt.Sprint("in", i)
			for _, line := range lines {
				key, rest, _ := strings.Cut(line, "\t")
				text, byFolder["k="+key] = text+line+"\n", append(byFolder["k="+key], rest+"\n")
			}
			if i == piped {
				stdin, name = text, "-"
			} else if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			all, args = all+text, append(args, "-input", name)
		}
		for _, option := range []string{"-spread map", "-checkpoint kept", "-D mapreduce.map.maxattempts=2", "-D fs.local.block.size=100", "-slots 3"} {
			if rapid.Bool().Draw(t, option) {
				args = append(args, strings.Fields(option)...)
			}
		}
		run := func(more ...string) string {
			var log strings.Builder
			command := exec.Command(binary, append(more, args...)...)
			command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader(stdin), &log
			printed, err := command.Output()
			if err != nil {
				t.Fatalf("%q: %v\n%s", command.Args, err, &log)
			}
			return string(printed)
		}
		// Without any input there may be no task to print a header.
		if got := run("-output", "-"); got != all && (got != "" || len(byFolder) > 0) {
			t.Fatalf("%q printed %q, want %q", args, got, all)
		}

		run("-output", "out", "-folders", "k={1}")
		out, got := os.DirFS(filepath.Join(dir, "out")), map[string][]string{}
		parts, _ := fs.Glob(out, "*/*")
		for _, part := range parts {
			text, err := fs.ReadFile(out, part)
			rest, headed := strings.CutPrefix(string(text), "value\n")
			if err != nil || !headed {
				t.Fatalf("%s holds %q, %v", part, text, err)
			}
			got[filepath.Dir(part)] = slices.AppendSeq(got[filepath.Dir(part)], strings.Lines(rest))
		}
		if !maps.EqualFunc(got, byFolder, func(a, b []string) bool {
			return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
		}) {
			t.Fatalf("%q wrote %q, want %q", args, got, byFolder)
		}
	})
}
