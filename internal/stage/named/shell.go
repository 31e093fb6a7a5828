package named

import (
	"path/filepath"
	"slices"
	"strings"
)

// A word is a shell's word after expansion, as far as that can be known.
type word struct {
	text   string // with wildcard for each part that is computed or matched
	source string // the same with other variables left as written, for a word that is itself a program's text
}

func (w word) computed() bool { return strings.Contains(w.text, wildcard) }

// An assignment is the value of a shell's variable. It names a file where it is used, which tells how.
type assignment struct {
	value string
	used  bool
}

// retire mentions a value that the script itself has not used: another branch, or another program, may.
func (s *script) retire(a *assignment) {
	if a != nil && !a.used {
		a.used = true
		s.argument(a.value, Read)
	}
}

// A shellReader cuts a text into simple commands. It accepts any text, and is no judge of syntax.
type shellReader struct {
	*script
	rest string
}

func (s *script) scanShell(text string) { (&shellReader{s, text}).commands(0) }

func (r *shellReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// until consumes the text up to and including end, and returns what came before that.
func (r *shellReader) until(end string) (text string) {
	text, r.rest, _ = strings.Cut(r.rest, end)
	return text
}

// commands reads to the end of the text, or to the unmatched closer if that is not zero.
func (r *shellReader) commands(closer byte) {
	var words []word
	var input string // a here-document
	end := func() {
		r.command(words, input)
		words, input = nil, ""
	}
	defer end()
	for open := 0; r.rest != ""; {
		switch c := r.rest[0]; {
		case c == closer && open == 0:
			r.rest = r.rest[1:]
			return
		case r.skip(" "), r.skip("\t"), r.skip("\\\n"):
		case c == '#':
			r.until("\n")
			end()
		case r.skip("<<<"), r.skip(">&"), r.skip("<&"):
			r.word(closer)
		case r.skip("<<"):
			input = r.hereDocument(closer)
		case r.skip("&>>"), r.skip(">>"):
			r.file(r.word(closer), Append)
		case r.skip("<>"):
			r.file(r.word(closer), Read|Write)
		case r.skip("&>"), r.skip(">|"), r.skip(">"):
			r.file(r.word(closer), Write)
		case r.skip("<"):
			r.file(r.word(closer), Read)
		case strings.IndexByte("\n;&|()", c) >= 0:
			if r.rest = r.rest[1:]; c == '(' {
				open++
			} else if c == ')' && open == 0 {
				words = nil // a pattern of case
			} else if c == ')' {
				open--
			}
			end()
		default:
			words = append(words, r.word(closer))
		}
	}
}

// hereDocument takes the document out of the text that follows this line.
func (r *shellReader) hereDocument(closer byte) string {
	r.skip("-")
	mark := r.word(closer).source
	line, after, _ := strings.Cut(r.rest, "\n")
	length := 0
	for text := range strings.Lines(after) {
		if length += len(text); strings.TrimSpace(text) == mark {
			break
		}
	}
	r.rest = line + "\n" + after[length:]
	return after[:length]
}

func (r *shellReader) word(closer byte) word {
	r.rest = strings.TrimLeft(r.rest, " \t")
	var text, source strings.Builder
	add := func(t, s string) {
		text.WriteString(t)
		source.WriteString(s)
	}
	for quoted := false; r.rest != ""; {
		switch c, before := r.rest[0], r.rest; {
		case !quoted && (c == closer || strings.IndexByte(" \t\n;&|()<>", c) >= 0):
			return word{text.String(), source.String()}
		case r.skip(`"`):
			quoted = !quoted
		case !quoted && r.skip("'"):
			literal := r.until("'")
			add(literal, literal)
		case c == '\\' && len(r.rest) > 1:
			add(r.rest[1:2], r.rest[1:2])
			r.rest = r.rest[2:]
		case c == '$' || c == '`':
			if value := r.expansion(); strings.Contains(value, wildcard) {
				add(value, before[:len(before)-len(r.rest)])
			} else {
				add(value, value)
			}
		case !quoted && (c == '*' || c == '?'):
			add(wildcard, r.rest[:1])
			r.rest = r.rest[1:]
		default:
			add(r.rest[:1], r.rest[:1])
			r.rest = r.rest[1:]
		}
	}
	return word{text.String(), source.String()}
}

// expansion consumes a variable or a command's substitution, and returns its value.
func (r *shellReader) expansion() string {
	var name, operator string
	switch {
	case r.skip("`"):
		r.scan(r.until("`"), shell)
		return wildcard
	case r.skip("$(("):
		r.until("))")
		return wildcard
	case r.skip("$("):
		const deepest = 100
		if r.depth++; r.depth < deepest {
			r.commands(')')
		}
		r.depth--
		return wildcard
	case r.skip("${"):
		inner := r.until("}")
		r.AllVariables = r.AllVariables || strings.HasPrefix(inner, "!")
		operator = strings.TrimLeftFunc(inner, isIdentifier)
		name = inner[:len(inner)-len(operator)]
	default:
		after := strings.TrimLeftFunc(r.rest[1:], isIdentifier)
		if name, r.rest = r.rest[1:len(r.rest)-len(after)], after; name == "" && !r.skip("@") && !r.skip("*") && !r.skip("$") && !r.skip("?") {
			return "$"
		}
	}
	value, known := r.environ[name]
	if a := r.assigned[name]; a != nil {
		value, known, a.used = a.value, true, true
	} else if name == "PWD" {
		value, known = ".", true
	} else if name == "TMPDIR" || strings.HasSuffix(name, "_output_dir") {
		value, known = "/dev/"+name, true // each task has its own
	}
	switch fallback, hasFallback := strings.CutPrefix(strings.TrimPrefix(operator, ":"), "-"); {
	case hasFallback && value == "" && !strings.Contains(fallback, "$"):
		if name != "" && name[0] <= '9' { // an argument, which may well be given
			r.computes(Read, "")
		}
		return fallback
	case known && (operator == "" || hasFallback || strings.HasPrefix(operator, ":?")):
		return value
	}
	r.variable(name, Read)
	return wildcard
}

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
		if use = Write; name == "touch" { // it keeps what a log holds
			use, s.writes = Read, true
		}
	case oneOf(name, readsAndWrites), name == "sed" && hasOption("-i", "--in-place"), name == "sort" && hasOption("-o", "--output"):
		if use = Read | Write; (name == "mv" || name == "cp") && len(args) > 1 && !hasOption("-n", "-u") {
			s.file(args[len(args)-1], Write)
			args = args[:len(args)-1]
		}
	case oneOf(name, onlyReads):
		if name == "cd" && len(args) > 0 && !args[0].computed() {
			s.visited = append(s.visited, filepath.Clean(args[0].text))
		} else if name == "ls" || name == "find" || name == "du" {
			operand := slices.IndexFunc(args, func(w word) bool { return !strings.HasPrefix(w.text, "-") })
			s.Lists = s.Lists || operand < 0 || filepath.Clean(args[operand].text) == "." || name == "find" && operand > 0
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
	for _, w := range args {
		if !strings.HasPrefix(w.text, "-") || use == Read && strings.ContainsAny(w.text, "=/.") {
			s.file(w, use)
		}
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
			wrapped, s.Opaque = true, s.Opaque || base == "xargs"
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
