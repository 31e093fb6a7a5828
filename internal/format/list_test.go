package format

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestList(t *testing.T) {
	f := newFolder(t)
	for _, name := range []string{"in/b", "in/a", "in/a.lzo.index", "in/_meta", "in/.dot", "in/_logs/x", "tree/top", "tree/sub/deep", "odd[1]", "odd1", "dir{a}/x", "dira/y", "broken/ok"} {
		f.write(t, name, "")
	}
	must(t, syscall.Mkfifo("fifo", 0o666))
	must(t, os.Symlink("nowhere", "broken/link"))
	for _, c := range []struct {
		in                    Input
		patterns, want, fault string
	}{
		{patterns: "in in/a", want: "in/a in/b in/a"},
		{patterns: "in/*", want: "in/a in/b"},
		{patterns: "in/_meta in/_logs odd[1]", want: "in/_meta in/_logs/x odd[1]"},
		{patterns: `dir{a} odd1 odd[1] odd[12] odd\[1]`, want: "dir{a}/x odd1 odd[1] odd1 odd[1]"},
		{patterns: "- fifo", want: "<standard input> <fifo>"},
		{in: Input{Recursive: true}, patterns: "tree", want: "tree/sub/deep tree/top"},
		{in: Input{IgnoreSubdirs: true}, patterns: "tree", want: "tree/top"},
		{patterns: "tree", fault: "Not a file: file:" + f.dir + "/tree/sub\n"},
		{patterns: "tre/top", fault: "Input path does not exist: file:" + f.dir + "/tre/top\ndid you mean tree/top?"},
		{patterns: "absent none*", fault: "/absent\nInput Pattern file:" + f.dir + "/none* matches 0 files"},
		{patterns: "in/_*", fault: "matches 0 files; a wildcard skips names"},
		{patterns: "in/[a", fault: "Illegal file pattern"},
		{patterns: "broken", fault: "link that leads nowhere"},
		{patterns: "- -", fault: "only once"},
	} {
		files, err := c.in.List(f.ctx, f.stores, strings.Fields(c.patterns))
		if c.fault != "" {
			wantError(t, err, c.fault)
			continue
		}
		var names []string
		for _, file := range files {
			name := displayName(file.Path)
			if IsStream(file) {
				name = "<" + name + ">"
			}
			names = append(names, name)
		}
		if got := strings.Join(names, " "); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.patterns, got, err, c.want)
		}
	}
}

func TestFileWithoutSizeIsAStream(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	f := newFolder(t)
	if files, err := (Input{}).List(f.ctx, f.stores, []string{"/proc/version"}); err != nil || !IsStream(files[0]) {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestWhyEmpty(t *testing.T) {
	f := newFolder(t)
	for _, name := range []string{"hidden/_SUCCESS", "blank/a", "blank/b", "nested/sub/a", "a.tgz"} {
		f.write(t, name, "")
	}
	must(t, os.Mkdir("none", 0o777))
	for patterns, want := range map[string]string{
		"none":        "none is an empty folder",
		"hidden":      "hidden holds only hidden names, such as _SUCCESS,",
		"blank":       "all 2 files of blank are empty",
		"nested":      "nested holds only folders",
		"a.tgz":       "in an archive too",
		"- blank/a":   "standard input held none; blank/a is an empty file",
		"- - - - - -": "; 3 more inputs",
	} {
		if got := (Input{IgnoreSubdirs: true}).WhyEmpty(f.ctx, f.stores, strings.Fields(patterns)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", patterns, got, want)
		}
	}
}
