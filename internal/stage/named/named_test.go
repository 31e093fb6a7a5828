package named

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// find runs a shell's command line in a folder that holds the files.
func find(t *testing.T, line string, files map[string]string) *Set {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "launch")
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	environ := []string{"PATH=bin:/usr/bin:/bin", "HOME=/home/me", "TABLE=/data/my table", "LOG=run.txt"}
	return Find(Programs{Commands: [][]string{{"sh", "-c", line}}, Environ: environ}, func(path string) string { return filepath.Join(dir, path) })
}

func TestUses(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       map[string]Use // of paths and patterns; zero for what must not be named
	}{
		{"m.sh", "cat <a >b 2>>'c d'; tee -a e | tee f; mv g h # i", map[string]Use{"a": Read, "b": Write, "c d": Append, "e": Append, "f": Write, "g": Read | Write, "h": Write, "i": 0}},
		{"m.sh", "for x in a; do echo out; done; case $x in\nb) ;; esac", map[string]Use{"a": Read, "in": 0, "out": 0, "b": 0}},
		{"m.sh", `L=debug; echo "$(wc -l <t)" >>"$L"; grep -f "$TABLE" ~/x >"tmp$n.txt" 2>>${LOG:-other}`,
			map[string]Use{"debug": Append, "t": Read, "/data/my table": Read, "/home/me/x": Read, "tmp*.txt": Write, "run.txt": Append}},
		{"job/m.sh", `cat "$(dirname "$0")/../data/stop"`, map[string]Use{"data/stop": Read}},
		{"m.sh", "python3 - <<'END' >o\nopen('a', 'a')\nEND\nawk '$1 > 2 { print >> \"b\"; getline x < \"c\" }'", map[string]Use{"o": Write, "a": Append, "b": Append, "c": Read}},
		{"m.py", "'''Reads in and out'''\nfor w in open('stop'): out = 1 # 'x'\n", map[string]Use{"stop": Read, "in": 0, "out": 0, "x": 0}},
		{"m.py", "LOG = 'log'\nopen(LOG, mode='a')\nopen(f'tmp{n}.txt', 'w')\nopen('t' + n)\nPath('m').write_text(x)",
			map[string]Use{"log": Append, "tmp*.txt": Write, "t*": Read, "m": Write}},
		{"m.py", "open(os.environ['LOG'], 'a'); os.getenv('TABLE'); logging.basicConfig(filename='l')", map[string]Use{"run.txt": Append, "/data/my table": Read, "l": Append}},
		{"m.py", "Path(__file__).parent.parent / 'data' / 'stop'\nos.path.join(d, '..', 'x')", map[string]Use{"../data/stop": Read, "../x": Read}},
		{"m.py", "import subprocess\nsubprocess.run('sort > t', shell=True)", map[string]Use{"t": Write}},
		{"m.py", "os.chdir('..')\nopen('t', 'w')\nprint(f\"{os.environ['TABLE']}\")", map[string]Use{"../t": Write, "/data/my table": Read}},
		{"job/m.sh", "cd work; cat >t", map[string]Use{"work/t": Write, "job/t": 0}},
		{"m.sh", "cat t{1,2} u[0-9]; [ -e v ]; grep -vfstop; sort -ores; sort --output=res2; sed -e '1r foot' -e 's/a/b/w seen'",
			map[string]Use{"t*": Read, "u*": Read, "v": Read, "stop": Read, "res": Read | Write, "res2": Read | Write, "foot": Read, "seen": Write}},
		{"m.py", `glob('u[0-9]'); open('it\'s'); open("caf\u00e9"); print('%s\t%s')`, map[string]Use{"u*": Read, "it's": Read, "café": Read, `*\t*`: 0}},
		{"m.pl", `open(F, ">>log"); open(my $f, '>', "o"); use My::Util;`, map[string]Use{"log": Append, "o": Write, "My/Util.pm": Read}},
	} {
		s := find(t, "./"+c.file, map[string]string{c.file: c.text})
		for name, want := range c.want {
			if got := s.Paths[name] | s.Patterns[name]; got != want {
				t.Errorf("%q uses %q as %03b, want %03b", c.text, name, got, want)
			}
		}
	}
}

func TestLogsAreToldFromOtherFiles(t *testing.T) {
	for text, isLog := range map[string]bool{
		`m.pl:$f = "hist"; open H, ">>$f";`:                            true,
		`m.pl:open my $h, ">>", shift;`:                                true,
		`m.pl:open H, ">$f";`:                                          false,
		"m.py:os.open('hist', os.O_WRONLY | os.O_APPEND | os.O_CREAT)": true,
		"m.py:os.open('hist', os.O_WRONLY | os.O_CREAT)":               false,
	} {
		file, text, _ := strings.Cut(text, ":")
		if s := find(t, "./"+file, map[string]string{file: text}); s.Writes().IsLog("hist", true) != isLog || !s.MayWrite() {
			t.Errorf("%q: want a log: %t; got %+v", text, isLog, s.Writes())
		}
	}
}

func TestNamesAreFollowed(t *testing.T) {
	s := find(t, "sh m.sh", map[string]string{
		"m.sh": ". ./settings\ntool | python3 job/m.py", "settings": "STOP=stop", "bin/tool": "#!/bin/sh\ncat $MIN first",
		"job/m.py":             "import sys, util\nsys.path.insert(0, '../lib')\nfrom deep.inner import x\nimport numpy as np",
		"job/util.py":          "open('conf.json')",
		"conf.json":            `{"table": "second.csv"}`,
		"../lib/deep/inner.py": "from . import sibling", "../lib/deep/sibling.py": "open('third')", "unused.py": "open('never')",
	})
	for _, name := range []string{"stop", "first", "second.csv", "third", "bin/tool", "../lib/deep/sibling.py"} {
		if s.Paths[name] != Read {
			t.Errorf("%s is not named", name)
		}
	}
	if s.Paths["never"] != 0 || !s.Imports["numpy"] || s.Imports["util"] || !s.NamesVariable("MIN") || s.Levels < 1 {
		t.Errorf("got %+v", s)
	}
}

func TestWhatProgramsMayDo(t *testing.T) {
	for text, want := range map[string]string{
		"m.py:import sys\nfor l in sys.stdin: print(l.replace('a', ''), file=sys.stderr)": "",
		"m.py:import json\njson.load(open('a'))":                                          "files",
		"m.py:open('a', 'w')":                                                             "files write",
		"m.py:open(input())":                                                              "files open",
		"m.py:import os\nos.listdir()":                                                    "files open",
		"m.py:list(map(open, names))":                                                     "files write open",
		"m.py:from os.path import exists as e":                                            "files open",
		"m.py:import pandas":                                                              "files write open",
		"m.sh:while read l; do echo \"$l\" >&2; done 2>/dev/null | tr a b":                "",
		"m.sh:tee \"$mapreduce_task_output_dir/x\" | awk '$1 > 2 { print $1 }'":           "",
		"m.sh:read f; cat \"$f\"":                                                         "files open",
		"m.sh:read f; cat >\"$f\"":                                                        "files write open",
		"m.sh:xargs cat":                                                                  "files write open",
		"m.awk:{ print > $1 }":                                                            "files write open",
		"m:\x7fELF\x00":                                                                   "files write open",
	} {
		file, text, _ := strings.Cut(text, ":")
		s, got := find(t, "./"+file, map[string]string{file: text}), []string{}
		for i, holds := range []bool{s.UsesFiles(), s.MayWrite(), s.OpenEnded()} {
			if holds {
				got = append(got, []string{"files", "write", "open"}[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCommentsAreSkippedWithoutCopies(t *testing.T) {
	text := strings.Repeat("# a comment\n", 1000)
	if allocations := testing.AllocsPerRun(1, func() { tokenize(text, python) }); allocations > 100 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzFind(f *testing.F) {
	for _, text := range []string{"cat <<E\n$(a `b` ${c:-d})\nE", "from . import (a as b)\nopen(f'{x}' + 'y', 'a')", `{ print > "a" $1 | "sort" }`} {
		f.Add(text)
	}
	empty := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		commands := [][]string{{"sh", "-c", text}, {"python3", "-c", text}, {"awk", text}, {"perl", "-e", text}}
		s := Find(Programs{Commands: commands}, func(string) string { return empty })
		for path := range s.Paths {
			if path != filepath.Clean(path) || strings.Contains(path, wildcard) || isDevice(path) {
				t.Errorf("%q is no clean path of a file", path)
			}
		}
	})
}

func TestCompiledProgramIsSearchedInPieces(t *testing.T) {
	program := "\x7fELF" + strings.Repeat("\x00", searchBytes-6) + "TABLE" + strings.Repeat("\x00", 64*searchBytes) + "map_input_file"
	s := find(t, "./tool", map[string]string{"tool": program})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for variable, want := range map[string]bool{"TABLE": true, "LOG": false, "map_input_file": true, "map_input_start": false} {
		if got := s.MayRead(variable); got != want {
			t.Errorf("MayRead(%q) = %v", variable, got)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(len(program)/4) {
		t.Errorf("searching %d bytes took %d of memory", len(program), after.TotalAlloc-before.TotalAlloc)
	}
}
