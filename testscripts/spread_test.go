package testscripts

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gostream/internal/testkit/e2e"
	"gostream/internal/testkit/seeded"
)

// unreliable passes its input on, slowly where the input says so, which makes idle slots take work over.
// The first $FAILURES processes fail halfway. With $HEADER it wants one header, and drops it.
const unreliable = `
for n in $(seq "$FAILURES"); do mkdir "$TICKETS/$mapreduce_task_ismap$n" 2>/dev/null && { head -n 3; exit 1; }; done
[ -z "$HEADER" ] || ! IFS= read -r line || [ "$line" = "$HEADER" ] || exit 2
while IFS= read -r line; do
	case $line in *slow) sleep 0.01;; esac
	printf '%s\n' "$line"
done`

// countByWord is a reducer that gives other lines if a first field's records are parted.
const countByWord = `cut -f 1 | uniq -c`

func TestSpreadChangesNoByte(t *testing.T) {
	binary, tempDir := e2e.Binary(t), t.TempDir
	seeded.Check(t, 40, func(t *rapid.T) {
		dir := tempDir()
		defer os.RemoveAll(dir)
		write := func(name string, content []byte) {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write("m.sh", []byte(unreliable))
		write("r.sh", []byte("HEADER= sh ./m.sh >sorted.$$ && <sorted.$$ "+countByWord+" && rm sorted.$$"))

		header := rapid.SampledFrom([]string{"", "", "word number"}).Draw(t, "header")
		args := []string{"-quiet", "-mapper", "sh m.sh", "-cmdenv", "HEADER=" + header, "-D", "stream.num.map.output.key.fields=2"}
		if header != "" {
			args = append(args, "-header")
		}
		var all, stdin bytes.Buffer
		files := rapid.IntRange(1, 5).Draw(t, "files")
		for i := range files {
			var text bytes.Buffer
			rows := randomRows(rapid.Int64().Draw(t, "seed"), rapid.SampledFrom([]int{0, 1, 40, 300}).Draw(t, "rows"), 30)
			slow := rapid.SampledFrom([]int{0, 0, 0, 25}).Draw(t, "slow rows")
			for n, r := range rows {
				if n < slow {
					r.rest = "slow"
				}
				text.WriteString(r.line())
			}
			all.Write(text.Bytes())
			content, name := text.Bytes(), fmt.Sprint("in", i)
			if header != "" {
				content = slices.Concat([]byte(header+"\n"), content)
			}
			switch kind := rapid.SampledFrom([]string{"plain", "crlf", "gzip", "stream"}).Draw(t, "kind"); {
			case kind == "crlf":
				content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
			case kind == "gzip":
				content, name = gzipped(t, content), name+".gz"
			case kind == "stream" && i == files-1:
				stdin.Write(content)
				name = "-"
			}
			if name != "-" {
				write(name, content)
			}
			args = append(args, "-input", name)
		}
		reducers := rapid.IntRange(0, 2).Draw(t, "reducers")
		args = append(args, "-numReduceTasks", strconv.Itoa(reducers), "-reducer", "sh r.sh")

		run := func(output string, failures int, more ...string) string {
			tickets := filepath.Join(dir, "."+output)
			if err := os.Mkdir(tickets, 0o700); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(binary, slices.Concat(args, more, []string{
				"-output", output, "-cmdenv", "TICKETS=" + tickets, "-cmdenv", fmt.Sprint("FAILURES=", failures),
			})...)
			cmd.Dir, cmd.Stdin = dir, bytes.NewReader(stdin.Bytes())
			if log, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %v\n%s", cmd.Args, err, log)
			}
			var parts strings.Builder
			names, _ := filepath.Glob(filepath.Join(dir, output, "part-*"))
			for _, name := range names {
				content, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&parts, "%s:\n%s", filepath.Base(name), content)
			}
			return parts.String()
		}
		want := "part-00000:\n" + all.String()
		if reducers > 0 {
			want = run("plain", 0)
		}
		more := []string{
			"-spread", "all", "-slots", strconv.Itoa(rapid.IntRange(1, 6).Draw(t, "slots")),
			"-memory", rapid.SampledFrom([]string{"64M", "1G"}).Draw(t, "memory"),
			"-D", "fs.local.block.size=" + rapid.SampledFrom([]string{"700", "32M"}).Draw(t, "block size"),
		}
		failures := rapid.SampledFrom([]int{0, 0, 2}).Draw(t, "failures")
		if failures > 0 {
			more = append(more, "-D", "mapreduce.map.maxattempts=3", "-D", "mapreduce.reduce.maxattempts=3")
		}
		if got := run("spread", failures, more...); got != want {
			t.Fatalf("%v gives\n%s\nwant\n%s", more, got, want)
		}
	})
}

func gzipped(t rapid.TB, content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(content); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}
