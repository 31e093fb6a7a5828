package slurm

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/task"
)

func TestSallocOptions(t *testing.T) {
	for o, want := range map[Options]string{
		{}:                                    "--exclusive",
		{Nodes: 4, Extra: "-p a --mem=2G"}:    "--nodes=4|--exclusive|-p|a|--mem=2G",
		{Extra: "-c8 --comment='two words'"}:  "-c8|--comment=two words",
		{Extra: "--ntasks-per-node 4 -A x"}:   "--ntasks-per-node|4|-A|x",
		{Extra: "--constraint=fast -C large"}: "--exclusive|--constraint=fast|-C|large",
	} {
		got, err := sallocOptions(o)
		if want = "--job-name=gostream|" + want + "|--no-kill"; err != nil || strings.Join(got, "|") != want {
			t.Errorf("%+v: %q, %v; want %s", o, got, err, want)
		}
	}
	for _, extra := range []string{"short", "-p 'open", "--no-shell", "-N1 : -N2", "-p a -- sh"} {
		if got, err := sallocOptions(Options{Extra: extra}); err == nil {
			t.Errorf("%q gave %q", extra, got)
		}
	}
}

func TestFindJobSkipsSiblings(t *testing.T) {
	state, nodes := findJob("120 RUNNING x1\n121 PENDING \n12 RUNNING n[1,3],gpu7\r\n", "12")
	if state != "RUNNING" || nodes != "n[1,3],gpu7" {
		t.Errorf("got %q on %q", state, nodes)
	}
}

func TestResourcesStayWithinGrant(t *testing.T) {
	const mb = 1 << 20
	machine := task.MachineMemory()
	for _, c := range []struct {
		perNode, perCPU string
		asked, want     task.Resources
	}{
		{"400", "", task.Resources{}, task.Resources{Slots: 4, Memory: 100 * mb}},
		{"", "100", task.Resources{Slots: 9}, task.Resources{Slots: 9, Memory: 100 * mb}},
		{"400", "", task.Resources{Memory: 200 * mb}, task.Resources{Slots: 4, Memory: 200 * mb}},
		{"400", "", task.Resources{Memory: 900 * mb}, task.Resources{Slots: 4, Memory: 300 * mb}},
		{"10", "", task.Resources{}, task.Resources{Slots: 4, Memory: task.MinMemory}},
		{"0", "", task.Resources{}, task.Resources{Slots: 4, Memory: machine / 4}},
		{"99999999", "", task.Resources{}, task.Resources{Slots: 4, Memory: machine / 4}},
	} {
		if got := within(c.asked, 4, parseMemoryGrant(c.perNode, c.perCPU).bytes(4)); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestNodeVariablesBeatTheDrivers(t *testing.T) {
	got := onNode([]string{"A=1", "TMPDIR=/login", "SLURM_STEP_ID=3", "SLURMD_NODENAME=a"}, []string{"TMPDIR=/node", "SLURMD_NODENAME=b"})
	if diff := cmp.Diff([]string{"A=1", "TMPDIR=/node", "SLURMD_NODENAME=b"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestInstallCopiesThisProgram(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	want, err := os.ReadFile(self)
	check(t, err)
	dirs := []string{t.TempDir()}
	if otherDisk, err := os.MkdirTemp("/dev/shm", ""); err == nil { //nolint:usetesting // a link must not reach it
		defer os.RemoveAll(otherDisk)
		dirs = append(dirs, otherDisk)
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, "gostream")
		check(t, install(path))
		got, err := os.ReadFile(path)
		check(t, err)
		if info, _ := os.Stat(path); !bytes.Equal(got, want) || info.Mode()&0o100 == 0 {
			t.Errorf("%s: %d bytes of %d, mode %v", path, len(got), len(want), info.Mode())
		}
	}
}

func FuzzSlurmText(f *testing.F) {
	f.Add("12 RUNNING n[1-3]\n", "12")
	f.Add("-p 'a b' -c 2", "4096")
	f.Add(strings.Repeat("srun: error\n", 20), "-1")
	f.Fuzz(func(t *testing.T, text, word string) {
		if state, nodes := findJob(text, word); state == "" && nodes != "" || state != "" && !strings.Contains(text, word) {
			t.Errorf("job %q is %q on %q", word, state, nodes)
		}
		if options, err := sallocOptions(Options{Extra: text}); err == nil && (slices.Contains(options, "--no-shell") || options[len(options)-1] != "--no-kill") {
			t.Errorf("options %q", options)
		}
		if n := parseMemoryGrant(text, word).bytes(4096); n < 0 {
			t.Errorf("%d bytes", n)
		}
		var whole, pieces tail
		_, _ = whole.Write([]byte(text + word))
		_, _ = pieces.Write([]byte(text))
		_, _ = pieces.Write([]byte(word))
		if whole.String() != pieces.String() || len(whole.String()) > tailLines*(longestLine+2) {
			t.Errorf("tails %q and %q", &whole, &pieces)
		}
	})
}

func FuzzLink(f *testing.F) {
	f.Add([]byte("Welcome\ngostream"), []byte("a\x00\n\n"))
	f.Fuzz(func(t *testing.T, noise, stderr []byte) {
		_ = receive(bufio.NewReader(bytes.NewReader(noise)), func() {}, func(event) error { return nil })
		if bytes.Contains(noise, []byte(greeting)) {
			return
		}
		stream := bytes.NewBuffer(slices.Concat(noise, []byte(greeting)))
		out := newMailbox[event]()
		out.put(event{ID: 1, Stderr: stderr})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		check(t, transmit(ctx, stream, out, time.Hour))

		r := bufio.NewReader(stream)
		check(t, skipBanner(r, greeting))
		var got []event
		err := receive(r, func() {}, func(e event) error {
			got = append(got, e)
			return nil
		})
		if err != io.EOF || len(got) != 1 || !bytes.Equal(got[0].Stderr, stderr) { //nolint:errorlint // exactly that
			t.Errorf("got %v, then %v", got, err)
		}
	})
}
