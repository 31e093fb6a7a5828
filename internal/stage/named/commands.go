package named

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// file mentions a word that is taken for a file's name.
func (s *script) file(w word, use Use) {
	if w.text == "" || isDevice(w.text) {
		return
	}
	s.usesFiles = true
	if w.computed() {
		s.computes(use, w.text)
	}
	s.Lists = s.Lists || w.source == "*" || w.source == "./*"
	s.argument(w.text, use)
}

// command takes in one simple command, and the text of its standard input if that is known.
func (s *script) command(words []word, input string) {
	words = s.skipPrefixes(words)
	if len(words) == 0 {
		return
	}
	name, args := filepath.Base(words[0].text), words[1:]
	hasOption := func(options ...string) bool {
		return slices.ContainsFunc(args, func(w word) bool {
			return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(w.text, option) })
		})
	}
	if name == "for" || name == "select" {
		s.loop(args)
		return
	} else if (name == "source" || words[0].text == ".") && len(args) > 0 {
		s.runScript(args[0], shell)
		return
	}
	path, use := s.program(words[0].text), Read
	switch lang := languageOfProgram(name); {
	case lang != unknown:
		args = s.interpret(lang, args, input)
	case oneOf(name, usesNoFile):
		s.AllVariables = s.AllVariables || name == "printenv" && (len(args) == 0 || args[0].computed())
		args = slices.DeleteFunc(slices.Clone(args), func(w word) bool { return name != "echo" || !w.computed() || strings.Contains(w.source, "$") })
	case name == "tee" && hasOption("-a", "--append"):
		use = Append
	case oneOf(name, onlyWrites):
		s.Removes = s.Removes || name == "rm" || name == "rmdir"
		if use = Write; name == "touch" { // it keeps what a log holds
			use, s.writes = Read, true
		}
	case oneOf(name, readsAndWrites), name == "sed" && hasOption("-i", "--in-place"), name == "sort" && hasOption("-o", "--output"):
		if use = Read | Write; (name == "mv" || name == "cp") && len(args) > 1 && !hasOption("-n", "-u") {
			s.file(args[len(args)-1], Write)
			args = args[:len(args)-1]
		}
	case oneOf(name, onlyReads):
		if oneOf(name, " test [ [[ ") {
			use = examine
		} else if name == "cd" && len(args) > 0 && !args[0].computed() {
			s.visited = append(s.visited, filepath.Clean(args[0].text))
		} else if name == "ls" || name == "find" || name == "du" {
			operand := slices.IndexFunc(args, func(w word) bool { return !strings.HasPrefix(w.text, "-") })
			here := operand < 0 || filepath.Clean(args[operand].text) == "." || name == "find" && operand > 0 && !oneOf(args[0].text, " -L -H -P ")
			s.Lists, s.Descends = s.Lists || here, s.Descends || here && (name != "ls" || hasFlag(args, "R"))
			s.Opaque = s.Opaque || hasOption("-exec", "-delete")
		}
	case name == "eval" || name == "trap":
		for _, w := range args {
			s.scan(w.source, shell)
		}
		s.Opaque, s.AllVariables, args = s.Opaque || name == "eval", s.AllVariables || name == "eval", nil
	default:
		s.Opaque = s.Opaque || words[0].computed() || isSystemProgram(path)
	}
	s.walks(name, args)
	for i, w := range args {
		switch value, attached := attachedFile(name, w); {
		case name == "sed" && (attached || i > 0 && args[i-1].text == "-f"):
			s.runScript(value, sed)
		case attached:
			s.file(value, use)
		case !strings.HasPrefix(w.text, "-") || use == Read && strings.ContainsAny(w.text, "=/."):
			if s.file(w, use); name == "sed" {
				s.scanSed(w.text)
			}
		}
	}
}

// hasFlag reports whether one of the letters is among the short options, as r is in -hr.
func hasFlag(args []word, letters string) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		return strings.HasPrefix(w.text, "-") && !strings.HasPrefix(w.text, "--") && strings.ContainsAny(w.text, letters)
	})
}

// walks takes in a command that may go through a tree of folders.
func (s *script) walks(name string, args []word) {
	recursive := hasFlag(args, "rR") || slices.ContainsFunc(args, func(w word) bool { return w.text == "--recursive" })
	walks := oneOf(name, " find du tar rsync ") || oneOf(name, " grep egrep fgrep cp ") && recursive || name == "cp" && hasFlag(args, "a")
	s.SkipsLinks = s.SkipsLinks || walks
	dotIsNoFolder := oneOf(name, usesNoFile+onlyReads+onlyWrites+readsAndWrites) && !walks // as in jq .
	if last := len(args) - 1; name == "cp" && last >= 0 {
		args = args[:last]
	}
	if !dotIsNoFolder && slices.ContainsFunc(args, func(w word) bool { return w.text == "." || w.text == "./" || walks && w.source == "*" }) {
		s.Lists, s.Descends = true, s.Descends || walks
	}
}

// attachedFile returns the file in an option such as grep's -fstop, or else the word itself.
func attachedFile(command string, w word) (file word, attached bool) {
	var value string
	switch {
	case !strings.HasPrefix(w.text, "-"):
	case strings.HasPrefix(w.text, "--output="), strings.HasPrefix(w.text, "--file="):
		_, value, _ = strings.Cut(w.text, "=")
	case strings.HasPrefix(w.text, "--"):
	case command == "sort":
		_, value, _ = strings.Cut(w.text, "o")
	case oneOf(command, " grep egrep fgrep sed "):
		_, value, _ = strings.Cut(w.text, "f")
	}
	if value == "" {
		return w, false
	}
	return word{value, value}, true
}

// sedFile matches the commands that read or write a file, and the w flag of s.
var sedFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[;{/$!0-9])[ gpI]*([rRwW]) +([^\n]*[^\n/])$`)
})

func (s *script) scanSed(text string) {
	if !strings.Contains(text, " ") {
		return
	}
	for _, match := range sedFile().FindAllStringSubmatch(text, -1) {
		use := Read
		if strings.EqualFold(match[1], "w") {
			use = Write
		}
		s.file(word{match[2], match[2]}, use)
	}
}

// skipPrefixes consumes keywords, assignments, and programs such as env that run another.
func (s *script) skipPrefixes(words []word) []word {
	wrapped, exported := false, false
	var assigned []*assignment
	for ; len(words) > 0; words = words[1:] {
		text := words[0].text
		name, value, assigns := strings.Cut(text, "=")
		switch base := filepath.Base(text); {
		case assigns && name != "" && strings.TrimLeftFunc(name, isIdentifier) == "":
			if name == "PATH" || name == "PYTHONPATH" {
				s.environ[name] = strings.ReplaceAll(value, wildcard, s.dir)
				continue
			}
			s.retire(s.assigned[name])
			s.assigned[name] = &assignment{value: value}
			assigned = append(assigned, s.assigned[name])
		case oneOf(text, " export local readonly declare "):
			exported = exported || text == "export"
		case oneOf(base, wrappers):
			if wrapped = true; base == "xargs" {
				s.Opaque, s.unbounded = true, s.unbounded|Read
			}
			s.AllVariables = s.AllVariables || base == "env" && len(words) == 1
		case oneOf(text, shellKeywords), wrapped && text != "" && (text[0] == '-' || '0' <= text[0] && text[0] <= '9'):
		default:
			if text == "read" {
				for _, w := range words[1:] {
					s.retire(s.assigned[w.text])
					s.assigned[w.text] = &assignment{value: wildcard}
				}
			}
			for _, a := range assigned {
				s.retire(a)
			}
			return words
		}
	}
	for _, a := range assigned {
		if exported {
			s.retire(a)
		}
	}
	return nil
}

// loop takes in the words after for.
func (s *script) loop(words []word) {
	if len(words) == 0 {
		return
	}
	s.retire(s.assigned[words[0].text])
	s.assigned[words[0].text] = &assignment{value: wildcard}
	for _, w := range words[min(2, len(words)):] {
		s.Lists = s.Lists || w.source == "*" || w.source == "./*"
		s.mention(w.text, Read)
	}
}

func (s *script) runScript(w word, lang language) {
	s.programs[w.text] = lang
	s.Opaque = s.Opaque || strings.Contains(strings.TrimPrefix(w.text, wildcard+"/"), wildcard)
}

// interpret finds the script or text that an interpreter is given, and returns its other arguments.
func (s *script) interpret(lang language, args []word, input string) (rest []word) {
	found := false
	for i := 0; i < len(args); i++ {
		w := args[i]
		isOption := len(w.text) > 1 && w.text[0] == '-'
		if found && (lang != awk || w.text != "-f") {
			rest = append(rest, w)
			continue
		}
		var last byte
		if isOption && i+1 < len(args) {
			last = w.text[len(w.text)-1]
		}
		switch {
		case last == 'c' && (lang == shell || lang == python), (last == 'e' || last == 'E') && lang == other:
			i, found = i+1, true
			s.scan(args[i].source, lang)
		case last == 'm' && lang == python:
			i, found = i+1, true
			s.modules = append(s.modules, args[i].text)
		case w.text == "-f" && lang == awk && last != 0:
			i, found = i+1, true
			s.runScript(args[i], lang)
		case last != 0 && len(w.text) == 2 && (lang == awk && (last == 'v' || last == 'F') || lang == python && (last == 'W' || last == 'X') || lang == shell && last == 'o'):
			i++
			s.argument(args[i].text, Read)
		case isOption || w.text == "-":
			s.argument(w.text, Read)
		case lang == awk:
			found = true
			s.scan(w.source, lang)
		default:
			found = true
			s.runScript(w, lang)
		}
	}
	if input != "" {
		s.scan(input, lang)
	} else if !found {
		s.Opaque = true
	}
	return rest
}
