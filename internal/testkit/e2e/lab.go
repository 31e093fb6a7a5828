package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A Lab is a launch directory and a temporary folder for one test's jobs. The
// test fails if it ends with a stray process or a temporary file.
type Lab struct {
	t        *testing.T
	Dir, Tmp string
}

// NewLab returns an empty lab.
func NewLab(t *testing.T) *Lab {
	l := &Lab{t: t, Dir: t.TempDir(), Tmp: t.TempDir()}
	t.Cleanup(l.CheckTidy)
	return l
}

// Path returns the name of something in the launch directory.
func (l *Lab) Path(name string) string { return filepath.Join(l.Dir, name) }

// Write makes a file, and its folder.
func (l *Lab) Write(name, content string) {
	l.t.Helper()
	if err := os.MkdirAll(filepath.Dir(l.Path(name)), 0o777); err != nil {
		l.t.Fatal(err)
	}
	if err := os.WriteFile(l.Path(name), []byte(content), 0o666); err != nil {
		l.t.Fatal(err)
	}
}

// Shell returns a command that runs script in the launch directory, and is killed if it hangs.
func (l *Lab) Shell(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(l.t.Context(), 8*time.Minute)
	l.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.WaitDelay = l.Dir, time.Minute
	cmd.Env = append(cmd.Environ(), "TMPDIR="+l.Tmp, "LC_ALL=C")
	return cmd
}

// Expect runs script, which must exit with code and print each of texts.
func (l *Lab) Expect(code int, script string, texts ...string) {
	l.t.Helper()
	cmd := l.Shell(script)
	out, err := cmd.CombinedOutput()
	end := out[max(0, len(out)-4000):]
	if cmd.ProcessState.ExitCode() != code {
		l.t.Fatalf("%s\nwant exit code %d, got %v\n%s", script, code, err, end)
	}
	for _, text := range texts {
		if !bytes.Contains(out, []byte(text)) {
			l.t.Fatalf("%s\nwant %q in\n%s", script, text, end)
		}
	}
}

// Exists reports whether the launch directory holds name.
func (l *Lab) Exists(name string) bool {
	_, err := os.Lstat(l.Path(name))
	return err == nil
}

// Fails runs a job whose output is out. It must exit with 1, print each of texts, and leave nothing.
func (l *Lab) Fails(script string, texts ...string) {
	l.t.Helper()
	l.Expect(1, script, texts...)
	if l.Exists("out") {
		l.t.Fatalf("%s\nleft an output", script)
	}
	l.CheckTidy()
}

// Parts returns all parts of an output, which must be marked as whole.
func (l *Lab) Parts(output string) string {
	l.t.Helper()
	if !l.Exists(output + "/_SUCCESS") {
		l.t.Fatalf("%s has no _SUCCESS", output)
	}
	var all strings.Builder
	names, _ := fs.Glob(os.DirFS(l.Path(output)), "part-*")
	for _, name := range names {
		part, err := os.ReadFile(filepath.Join(l.Path(output), name))
		if err != nil {
			l.t.Fatal(err)
		}
		all.Write(part)
	}
	return all.String()
}

// CheckTidy fails the test if jobs have left anything.
func (l *Lab) CheckTidy() {
	l.t.Helper()
	if left := append(Strays(l.Tmp), Leftovers(l.Dir, l.Tmp)...); len(left) > 0 {
		l.t.Errorf("left behind: %q", left)
	}
}

// Leftovers lists gostream's temporary files below the folders.
func Leftovers(dirs ...string) (left []string) {
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name()[0] == '.' && strings.Contains(entry.Name(), "gostream") {
				left = append(left, path)
			}
			return nil
		})
	}
	return left
}

// Strays lists the processes of tasks that had their folders in tmp, once those that are dying have gone. It needs /proc.
func Strays(tmp string) (strays []string) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		strays = nil
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			environ, _ := os.ReadFile(process + "/environ")
			dir, _ := os.Readlink(process + "/cwd")
			if strings.Contains(dir+string(environ), tmp+"/.gostream") {
				command, _ := os.ReadFile(process + "/cmdline")
				strays = append(strays, fmt.Sprintf("%s %s", process, command))
			}
		}
		if strays == nil || time.Now().After(deadline) {
			return strays
		}
	}
}
