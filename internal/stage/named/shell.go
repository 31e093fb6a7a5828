package named

import (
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
		case !quoted && alternatives(r.rest) != "":
			add(wildcard, alternatives(r.rest))
			r.skip(alternatives(r.rest))
		default:
			add(r.rest[:1], r.rest[:1])
			r.rest = r.rest[1:]
		}
	}
	return word{text.String(), source.String()}
}

// alternatives returns the class or list, such as [0-9] or {a,b}, with which a text starts, if any.
func alternatives(text string) string {
	if text[0] != '[' && text[0] != '{' {
		return ""
	}
	end := 1 + strings.IndexAny(text[1:], "]}[{ \t\n;&|()<>'\"$`")
	if end > 1 && (text[0] == '[' && text[end] == ']' || text[0] == '{' && text[end] == '}') {
		return text[:end+1]
	}
	return ""
}

// expansion consumes a variable or a command's substitution, and returns its value.
func (r *shellReader) expansion() string {
	var name, operator string
	switch {
	case r.skip("$(mktemp)"), r.skip("$(mktemp -d)"), r.skip("`mktemp`"):
		return "/dev/TMPDIR" // each task has its own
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
