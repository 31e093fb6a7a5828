package named

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gostream/internal/lists"
)

const (
	// largestScript bounds the time of a scan. A larger script counts as a compiled program.
	largestScript = 4 << 20
	// largestSettings tells a file of settings, which may name others, from data in the same format.
	largestSettings = 64 << 10
	longestPath     = 1024 // macOS's PATH_MAX; a longer string is taken for data
)

// Find scans the programs. locate returns where the file that a task knows by a relative path is now.
func Find(p Programs, locate func(path string) string) *Set {
	f := &finder{
		Set: &Set{
			Paths: map[string]Use{}, Patterns: map[string]Use{}, Code: map[string]bool{},
			Opened: map[string]bool{}, Listed: map[string]bool{}, Imports: map[string]bool{}, Words: map[string]bool{},
		},
		locate: locate, environ: map[string]string{}, followed: map[string]bool{},
	}
	f.inCompiled = f.compiledSearch()
	for _, pair := range p.Environ {
		name, value, _ := strings.Cut(pair, "=")
		f.environ[name] = value
	}
	top := f.newScript(".")
	for _, command := range p.Commands {
		top.addWords(strings.Join(command, " "))
		words := make([]word, len(command))
		for i, text := range command {
			words[i] = word{text: text, source: text}
		}
		top.command(words, "")
	}
	top.finish()
	for _, name := range p.Given {
		if !f.Words[name] && (f.Opaque || f.AllVariables) {
			top.variable(name, Read)
		}
		f.Lists = f.Lists || f.environ[name] == "." && f.UsesAnyName()
	}
	top.finish()
	if f.Opaque || f.unbounded&Read != 0 {
		top.scanLists()
		top.finish()
	}
	return f.Set
}

// A finder follows names from one file to the next.
type finder struct {
	*Set
	locate   func(string) string
	environ  map[string]string
	followed map[string]bool // the files that have been scanned
	// moduleDirs are where imports are looked for: beside each script, and in the folders that those which change sys.path name.
	moduleDirs []string
}

// place returns where a task's file is now.
func (f *finder) place(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return f.locate(path)
}

func (f *finder) isFile(path string) bool {
	info, err := os.Stat(f.place(path))
	return err == nil && info.Mode().IsRegular()
}

func (f *finder) isFolder(path string) bool {
	info, err := os.Stat(f.place(path))
	return err == nil && info.IsDir()
}

// A script collects what one text names, until finish resolves it.
type script struct {
	*finder
	dir       string
	extension string
	names     map[string]Use // with wildcard for each part that is computed
	programs  map[string]language
	modules   []string
	// climbs counts the words, such as dirname, each of which may lead one folder up from the script.
	climbs         int
	locatesItself  bool
	visited        []string // the folders that it makes its working directory
	changesSysPath bool
	depth          int // of texts within texts

	assigned map[string]*assignment // a shell's variables
}

// wildcard stands for a computed part of a name. No path holds it.
const wildcard = "\x00"

func (f *finder) newScript(dir string) *script {
	return &script{finder: f, dir: dir, names: map[string]Use{}, programs: map[string]language{}, assigned: map[string]*assignment{}}
}

// mention records a text that may be a path.
func (s *script) mention(name string, use Use) {
	s.writes = s.writes || use.changes() && !isDevice(name)
	if name != "" && len(name) <= longestPath && !strings.ContainsAny(name, "\n\t") {
		s.names[name] |= use
	}
}

// variable mentions the value of a variable, unless that is a place for all programs and not one that holds this one's data.
func (s *script) variable(name string, use Use) {
	if !slices.Contains([]string{"HOME", "PATH", "PWD", "OLDPWD", "TMPDIR", "SHELL", "_"}, name) {
		s.argument(s.environ[name], use)
	}
}

// argument mentions a word, and the paths within one such as --table=a,b.
func (s *script) argument(text string, use Use) {
	s.mention(text, use)
	if _, value, found := strings.Cut(text, "="); found {
		s.mention(value, use)
		text = value
	} else if len(text) > 2 && text[0] == '-' && text[1] != '-' {
		s.mention(text[2:], use)
	}
	if strings.ContainsAny(text, ",:") && !strings.Contains(text, " ") {
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ':' }) {
			s.mention(part, use)
		}
	}
}

func isDevice(path string) bool {
	return strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/")
}

func isIdentifier(c rune) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (s *script) addWords(text string) {
	for w := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isIdentifier(c) }) {
		s.Words[w] = true
		switch w {
		case "dirname", "parent", "pardir":
			s.climbs++
		case "__file__", "argv", "BASH_SOURCE", "0":
			s.locatesItself = true
		case "parents":
			s.climbs += 4
		}
	}
}

// scan reads a text in a language. Texts hold others, as a shell's holds awk's.
func (s *script) scan(text string, lang language) {
	const deepest = 8
	if s.depth++; s.depth > deepest {
		s.Opaque = true
	} else if lang == shell {
		s.scanShell(text)
	} else if lang == settings {
		s.scanSettings(text)
	} else if lang == sed {
		s.scanSed(text)
	} else {
		s.scanCode(text, lang)
	}
	s.depth--
}

// finish adds the script's names to the Set, and scans the scripts among them.
func (s *script) finish() {
	for _, a := range s.assigned {
		s.retire(a)
	}
	// A name may be meant from the working directory, from the script's folder, from one above that, or from one that it enters.
	bases := []string{"."}
	if s.locatesItself || s.climbs > 0 || s.extension != "" {
		bases = append(bases, s.dir)
	}
	for range min(s.climbs, 8) - 1 {
		bases = append(bases, filepath.Join(bases[len(bases)-1], ".."))
	}
	s.climb(bases[len(bases)-1])
	bases = slices.Compact(append(bases, s.visited[:min(len(s.visited), 8)]...))
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(s.names)) {
		paths = append(paths, s.resolve(name, s.names[name], bases)...)
	}
	if s.changesSysPath {
		s.moduleDirs = slices.Concat(s.moduleDirs, bases, slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !s.isFolder(p) }))
	}
	for _, name := range slices.Sorted(maps.Keys(s.programs)) {
		for _, path := range s.resolve(name, Read, bases) {
			s.follow(path, s.programs[name], true)
		}
	}
	for _, module := range s.modules {
		s.importModule(module)
	}
	for _, path := range paths {
		if s.Paths[path]&Read != 0 {
			s.follow(path, unknown, false)
		}
	}
	s.names, s.programs, s.modules = map[string]Use{}, map[string]language{}, nil
}

// climb raises Levels to what a path needs.
func (f *finder) climb(path string) {
	for level := 1; strings.HasPrefix(path+"/", strings.Repeat("../", level)); level++ {
		f.Levels = max(f.Levels, level)
	}
}

// resolve adds a name as seen from each base, and returns the paths.
func (s *script) resolve(name string, use Use, bases []string) (paths []string) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = s.environ["HOME"] + "/" + rest
	}
	// A computed folder is most often the script's own, or one near it.
	name = strings.TrimPrefix(name, wildcard+"/")
	if filepath.IsAbs(name) {
		bases = []string{"/"}
	}
	for _, base := range bases {
		path := filepath.Join(base, name)
		if isDevice(path) {
			continue
		}
		s.climb(path)
		if strings.Contains(path, wildcard) {
			if strings.ContainsFunc(name, isIdentifier) {
				s.Patterns[strings.ReplaceAll(path, wildcard, "*")] |= use.public()
			}
			continue
		}
		s.Paths[path] |= use.public()
		if use&Read != 0 {
			s.Opened[path] = true
		}
		paths = append(paths, path)
		// As in require("./util").
		if s.extension != "" && s.isFile(path+s.extension) {
			s.Paths[path+s.extension] |= Read
			paths = append(paths, path+s.extension)
		}
	}
	return paths
}

// follow scans a file if it is code. lang is what its reader takes it for, if that is known.
func (f *finder) follow(path string, lang language, runs bool) {
	if f.followed[path] || !f.isFile(path) {
		return
	}
	if lang == unknown {
		lang = languageOfFile(path)
	}
	if isSystemProgram(path) && lang == unknown || runs && languageOfProgram(path) != unknown {
		f.followed[path], f.Code[path] = true, true
		return
	}
	text, whole, executable := f.read(path, lang, runs)
	compiled := bytes.IndexByte(text, 0) >= 0
	if !runs && (lang == settings && !whole || lang == unknown && !bytes.HasPrefix(text, []byte("#!")) && (!compiled || !executable)) {
		return
	}
	f.followed[path] = true
	f.Paths[path] |= Read
	if lang != settings {
		f.Code[path] = true
	}
	if compiled || !whole {
		f.Opaque, f.Compiled = true, append(f.Compiled, path)
		return
	}
	dir := filepath.Dir(path)
	if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
		dir = filepath.Dir(real)
	}
	s, source := f.newScript(dir), strings.TrimPrefix(string(text), "\ufeff")
	if line, _, _ := strings.Cut(source, "\n"); strings.HasPrefix(line, "#!") {
		lang = s.interpreter(strings.Fields(line[2:]))
	} else if lang == unknown {
		lang = shell
	}
	switch lang {
	case python:
		f.moduleDirs = lists.AppendNew(f.moduleDirs, dir)
	case other:
		s.extension = filepath.Ext(path)
	}
	s.addWords(source)
	s.scan(strings.ReplaceAll(source, "\r\n", "\n"), lang)
	s.finish()
}

// read returns a file's text, or only its start if it is too large or shows no sign of being a script.
func (f *finder) read(path string, lang language, runs bool) (text []byte, whole, executable bool) {
	file, err := os.Open(f.place(path))
	if err != nil {
		return nil, false, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, false, false
	}
	const head = 256
	text, err = io.ReadAll(io.LimitReader(file, head))
	isScript := (runs || lang != unknown || bytes.HasPrefix(text, []byte("#!"))) && bytes.IndexByte(text, 0) < 0
	if err == nil && isScript && info.Size() <= largestScript && (lang != settings || info.Size() <= largestSettings) {
		rest, err := io.ReadAll(io.LimitReader(file, largestScript))
		return append(text, rest...), err == nil, false
	}
	return text, false, info.Mode()&0o111 != 0 && (bytes.HasPrefix(text, []byte("\x7fELF")) || bytes.HasPrefix(text, []byte("\xcf\xfa\xed\xfe")))
}

// interpreter records the program on a #! line, and returns its language.
func (s *script) interpreter(line []string) language {
	for _, name := range line {
		if filepath.Base(name) != "env" && !strings.HasPrefix(name, "-") && !strings.Contains(name, "=") {
			s.program(name)
			if lang := languageOfProgram(name); lang != unknown {
				return lang
			}
			break
		}
	}
	return other
}

// program records a name that is run, and returns the file that it stands for, if there is one.
func (s *script) program(name string) (path string) {
	if strings.Contains(name, "/") {
		path = name
	} else {
		for _, dir := range append(filepath.SplitList(s.environ["PATH"]), ".") {
			if candidate := filepath.Join(dir, name); s.isFile(candidate) {
				path = candidate
				break
			}
		}
	}
	if path == "" {
		return ""
	}
	if _, known := s.programs[path]; !known {
		s.programs[path] = unknown
	}
	if languageOfProgram(name) == python {
		s.Pythons = lists.AppendNew(s.Pythons, path)
	}
	return path
}

// importModule follows a dotted Python name to the files that importing it runs.
func (s *script) importModule(module string) {
	name := strings.TrimLeft(module, ".")
	dirs := slices.Concat(s.moduleDirs, filepath.SplitList(s.environ["PYTHONPATH"]), []string{"."})
	if dots := len(module) - len(name); dots > 0 {
		dirs = []string{filepath.Join(s.dir, strings.Repeat("../", dots-1))}
	}
	found := name != module
	for _, path := range dirs {
		for part := range strings.SplitSeq(name, ".") {
			path = filepath.Join(path, part)
			for _, file := range []string{path + ".py", path + "/__init__.py", path + "/__main__.py"} {
				if s.isFile(file) {
					found = true
					s.climb(file)
					s.follow(file, python, false)
				}
			}
			if !s.isFolder(path) {
				break
			}
		}
	}
	if top, _, _ := strings.Cut(name, "."); !found && top != "" {
		s.Imports[top] = true
		s.Opaque = s.Opaque || !isPlainModule(top)
	}
}
