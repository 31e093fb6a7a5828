package named

import (
	"cmp"
	"path/filepath"
	"strings"
)

// A codeReader finds the names in a language whose paths are quoted strings.
// A bare word is never a path here, so Python's `in` is not the folder in.
type codeReader struct {
	*script
	lang   language
	tokens []token
	// A string that is assigned to a variable is used as that variable is.
	uses        map[string]Use
	assignments map[string]int  // how often each variable is assigned
	constants   map[string]bool // those that are assigned a plain string
	runsShell   bool
}

func (s *script) scanCode(text string, lang language) {
	r := &codeReader{
		script: s, lang: lang, tokens: tokenize(text, lang),
		uses: map[string]Use{}, assignments: map[string]int{}, constants: map[string]bool{},
	}
	s.Opaque = s.Opaque || lang == other
	for i, t := range r.tokens {
		if t.kind != identifier {
			continue
		}
		if r.assignee(i) != t.text || r.at(i+1).text != "=" {
			r.uses[t.text] |= r.use(i)
		} else if r.assignments[t.text]++; r.isPlainString(i+2) && r.endsExpression(i+3) {
			r.constants[t.text] = true
		}
		r.runsShell = r.runsShell || oneOf(t.text, runsShell) || lang == other
	}
	for i, t := range r.tokens {
		switch {
		case t.kind == literal:
			r.literal(i)
		case t.kind == identifier:
			r.identifier(i)
		case lang == awk:
			r.awkRedirection(i)
		}
	}
	s.Opaque = s.Opaque || r.runsShell
}

// at returns a line's end for an index outside the text.
func (r *codeReader) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{text: "\n", opener: -1}
	}
	return r.tokens[i]
}

// is reports whether the tokens from i on are these words or marks.
func (r *codeReader) is(i int, texts ...string) bool {
	for j, text := range texts {
		if t := r.at(i + j); t.kind == literal || t.text != text {
			return false
		}
	}
	return true
}

func (r *codeReader) isPlainString(i int) bool {
	return r.at(i).kind == literal && template(r.at(i).text) == r.at(i).text
}

func (r *codeReader) endsExpression(i int) bool {
	return r.at(i).kind == punctuation && strings.Contains("\n;,)}", r.at(i).text)
}

// isKnownName reports whether the expression at i is one plain string, or a variable that only ever holds one.
func (r *codeReader) isKnownName(i int) bool {
	name := r.at(i).text
	return r.endsExpression(i+1) && (r.isPlainString(i) || r.constants[name] && r.assignments[name] == 1)
}

// assignee returns the variable to which the statement of token i assigns, if any.
func (r *codeReader) assignee(i int) string {
	first := r.at(i).statement
	if r.at(first).kind == identifier && r.is(first+1, "=") && !r.is(first+2, "=") {
		return r.at(first).text
	}
	return ""
}

// arguments calls visit for the tokens that lie directly within a call's brackets, as far as a mode may come.
func (r *codeReader) arguments(opener int, visit func(i int)) {
	const farthest = 64
	for i := opener + 1; i < min(len(r.tokens), opener+farthest) && r.tokens[i].opener >= opener; i++ {
		if r.tokens[i].opener == opener {
			visit(i)
		}
	}
}

// mode returns what a call like open does, going by its mode.
func (r *codeReader) mode(opener int) Use {
	use := Read
	r.arguments(opener, func(i int) {
		t := r.tokens[i]
		switch isMode := t.kind == literal && t.text != "" && len(t.text) <= 3 && strings.Trim(t.text, "rwaxbt+>") == ""; {
		case !isMode || i == opener+1 && !r.is(opener-2, "."):
			if r.is(i, ",") && r.at(i+1).kind == identifier && !r.is(i+2, "=") && r.lang == python {
				use = Read | Write // a mode in a variable
			}
		case strings.Contains(t.text, "a") || t.text == ">>":
			if use = Append; strings.Contains(t.text, "+") {
				use |= Read
			}
		case strings.ContainsAny(t.text, "x+"):
			use = Read | Write
		case strings.ContainsAny(t.text, "w>"):
			use = Write
		}
	})
	return use
}

// flags returns what a call like os.open does, or zero if it has no such flags.
func (r *codeReader) flags(opener int) (use Use) {
	r.arguments(opener, func(i int) {
		switch {
		case r.is(i, "O_APPEND"):
			use = Append
		case use == Append:
		case r.is(i, "O_WRONLY"), r.is(i, "O_RDWR"), r.is(i, "O_CREAT"):
			use = Read | Write
		}
	})
	return use
}

// perlOpen takes in an open whose mode is a string such as ">>" or ">>$name", with or without brackets, and reports whether it is one.
func (r *codeReader) perlOpen(i int) bool {
	const farthest = 6 // as in open(my $f, ">>"
	for j := i + 1; j <= i+farthest && r.at(j).statement == r.at(i).statement; j++ {
		if use, name := redirection(r.at(j).text); r.at(j).kind == literal && use != 0 {
			r.usesFiles, r.writes = true, true
			if name == "" && !r.isKnownName(j+2) || template(name) != name || r.is(j+1, ".") {
				r.computes(use, template(name))
			}
			return true
		}
	}
	return false
}

// redirection splits a string such as Perl's ">> log". The use is zero for any other.
func redirection(text string) (use Use, name string) {
	switch name = strings.TrimLeft(text, "> "); {
	case strings.HasPrefix(text, ">>"):
		return Append, name
	case strings.HasPrefix(text, ">"):
		return Write, name
	}
	return 0, text
}

// callUse returns what the call with this bracket does with a name, or zero if it is not known to take one.
func (r *codeReader) callUse(opener int) Use {
	switch name := r.at(opener - 1).text; {
	case oneOf(name, opens), name == "fopen":
		return cmp.Or(r.flags(opener), r.mode(opener))
	case strings.HasSuffix(name, "FileHandler"), name == "basicConfig", strings.HasPrefix(name, "appendFile"):
		if r.mode(opener) == Write {
			return Write
		}
		return Append
	case oneOf(name, creates), name == "remove" && r.is(opener-3, "os"):
		return Write
	case oneOf(name, changes), name == "replace" && r.is(opener-3, "os"):
		return Read | Write
	case oneOf(name, reads), oneOf(name, listing):
		return Read
	case oneOf(name, examines):
		return examine
	}
	return 0
}

// directUse returns how the code around token i uses it as a file's name, or zero.
func (r *codeReader) directUse(i int) Use {
	switch {
	case r.lang == awk && r.is(i-2, ">", ">"):
		return Append
	case r.lang == awk && r.is(i-1, ">") && r.prints(i):
		return Write
	case r.is(i+1, ")", ".") && r.is(i+4, "(") && r.is(i-2, "Path", "(") && r.callUse(i+4) != 0:
		return r.callUse(i + 4)
	case r.is(i+1, ".") && r.is(i+3, "(") && r.callUse(i+3) != 0:
		return r.callUse(i + 3)
	}
	const deepest = 4
	for opener, depth := r.at(i).opener, 0; opener >= 0 && depth < deepest; opener, depth = r.at(opener).opener, depth+1 {
		// What a file holds may be another's name, as in open(open("list").read(), "w"): the innermost call decides.
		if use := r.callUse(opener); use != 0 && !r.is(opener-1, "Path") {
			return use
		}
	}
	return 0
}

func (r *codeReader) use(i int) Use {
	if use := r.directUse(i); use != 0 {
		return use
	}
	return Read
}

func (r *codeReader) literal(i int) {
	text, use := r.tokens[i].text, r.directUse(i)
	if r.lang == python && r.at(i).statement == i && r.is(i+1, "\n") {
		return // a docstring
	}
	if use == 0 {
		use = r.uses[r.assignee(i)]
	}
	if use == 0 {
		use = Read
	}
	if mode, name := redirection(text); r.lang == other && mode != 0 {
		use, text = mode, name
	}
	r.variable(text, use)
	if _, field, found := strings.Cut(text, "{"); found && r.lang == python && strings.ContainsAny(field, "([") {
		r.scan(field, python) // the expressions of an f-string
	}
	if r.is(i-2, "chdir", "(") && r.isKnownName(i) {
		r.visited = append(r.visited, filepath.Clean(text))
	}
	if r.runsShell || r.lang == awk && (r.is(i+1, "|") || r.is(i-1, "|")) {
		r.commandLine(i)
	}
	r.mention(text, use)
	pattern := template(text)
	if folder, _, recursive := strings.Cut(text, "**"); recursive {
		r.mention(folder, use)
		if filepath.Clean(folder) == "." && r.directUse(i) != 0 && !r.isMethod(r.at(i).opener) {
			r.Lists, r.Descends = true, true
		}
	}
	if r.is(i-1, "+") {
		pattern = wildcard + pattern
	}
	if r.is(i+1, "+") || r.lang == awk && r.directUse(i) != 0 && !r.endsExpression(i+1) {
		pattern += wildcard
	}
	r.mention(pattern, use)
	// The parts of os.path.join("a", "b"), and of Path("a") / "b".
	const mostParts = 8
	for j, parts := i, 0; parts < mostParts; parts++ {
		if r.is(j+1, ")", "/") {
			j++
		}
		if !r.is(j+1, "/") && (!r.is(j+1, ",") || !oneOf(r.at(r.at(j).opener-1).text, " join Path path resolve ")) || r.at(j+2).kind != literal {
			break
		}
		j += 2
		if value, isVariable := r.environ[pattern]; isVariable {
			pattern = value
		}
		pattern += "/" + template(r.at(j).text)
		r.mention(pattern, use)
	}
}

// commandLine takes a string for a command, if it stands where one does.
func (r *codeReader) commandLine(i int) {
	text := r.tokens[i].text
	if r.is(i-1, "[") || r.is(i-1, "(") || r.is(i-1, "=") || r.is(i-1, "|") || r.is(i+1, "|") || r.lang == other {
		if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "\n"+wildcard) && r.program(first) != "" {
			r.scan(strings.ReplaceAll(text, "{", "${"), shell)
		}
	}
}

func (r *codeReader) identifier(i int) {
	name := r.tokens[i].text
	switch {
	case r.lang == python && (name == "import" || name == "from") && (r.at(i).statement == i || r.is(i-1, ":")):
		r.imports(i)
	case r.is(i, "sys", ".", "path"), name == "addsitedir":
		r.changesSysPath = true
	case name == "FileType", name == "fromfile_prefix_chars": // argparse opens files
		r.Opaque = true
	case name == "import_module" || name == "__import__":
		r.modules = append(r.modules, r.at(i+2).text)
	case r.lang == other && (name == "use" || name == "require") && r.at(i+1).kind == identifier:
		module := r.at(i + 1).text
		for j := i + 2; r.is(j, ":", ":"); j += 3 {
			module += "/" + r.at(j+2).text
		}
		r.mention(module+".pm", Read)
	case oneOf(name, " environ getenv ENVIRON ENV env "):
		r.environment(i)
	case r.lang == other && name == "open" && r.perlOpen(i):
	case r.is(i+1, "(") && r.callUse(i+1) != 0:
		r.call(i + 1)
	case oneOf(name, opens): // as in map(open, names)
		r.computes(Read|Write, "")
	case r.lang == python && r.callUse(i+1) != 0 && (r.is(i+1, "as") || r.is(i-2, "os", ".") || r.is(i-2, "path", ".")):
		// It is called under another name, as in filter(os.path.exists, names).
		r.Removes = r.Removes || oneOf(name, removes)
		r.computes(r.callUse(i+1), "")
	case r.lang == other && r.is(i, "File", ":", ":", "Find"):
		r.SkipsLinks = true
	case r.lang == other && r.is(i-1, "-") && oneOf(name, " e f d s r ") && r.is(i+1, "$"): // Perl's tests of files
		r.computes(examine, "")
	}
}

// environment takes in a use of the table of variables.
func (r *codeReader) environment(i int) {
	key := i + 2
	if r.is(i+1, ".", "get", "(") {
		key = i + 4
	}
	switch {
	case r.lang == other && r.at(key).kind == identifier:
		r.variable(r.at(key).text, r.use(i))
	case r.is(i, "env") || r.is(i-1, "import") || r.is(i-3, "in", "os") && r.at(i-4).kind == literal:
	case !r.isPlainString(key):
		r.AllVariables = true
	}
}

// call takes in a call that is given a file's name.
func (r *codeReader) call(opener int) {
	name, use, first := r.at(opener-1).text, r.callUse(opener), opener+1
	if name == "basicConfig" {
		first = -1
		r.arguments(opener, func(i int) {
			if r.is(i, "filename", "=") {
				first = i + 2
			}
		})
	}
	if first < 0 || r.is(first, "sys", ".") && strings.HasPrefix(r.at(first+2).text, "std") || r.is(first, "0") || r.is(first, "1") {
		return
	}
	r.usesFiles, r.writes = true, r.writes || use.changes()
	r.Removes, r.SkipsLinks = r.Removes || oneOf(name, removes), r.SkipsLinks || oneOf(name, examinesLinks)
	isMethod := r.isMethod(opener)
	if !isMethod && r.at(first).kind == literal && r.endsExpression(first+1) && !r.isKnownName(first) {
		r.computes(use, template(r.at(first).text))
	} else if !isMethod && r.isGivenName(first) {
		r.Computed |= use.public()
	} else if isMethod || !r.isKnownName(first) {
		r.computes(use, "")
	}
	if oneOf(name, listing) {
		if oneOf(r.at(first).text, " . ./ * ./* ") && !isMethod || r.is(first, ")") && !isMethod || r.is(first, "os", ".", "getcwd") ||
			r.is(opener-5, "cwd") || r.is(opener-5, "Path") || r.at(opener-4).text == "." || r.is(opener-3, "parent") || r.is(first, "os", ".", "curdir") {
			r.Lists = true
			r.Descends = r.Descends || name == "walk" || name == "rglob" || strings.Contains(r.at(first).text, "**")
		}
	}
}

// isMethod reports whether the call with this bracket is made on a path, and so is not given one.
func (r *codeReader) isMethod(opener int) bool {
	return r.is(opener-2, ".") && !oneOf(r.at(opener-3).text, " os path io gzip codecs glob logging pathlib ")
}

// isGivenName reports whether the expression at i is one argument or variable of the program's, whose value has been mentioned.
func (r *codeReader) isGivenName(i int) bool {
	return (r.is(i, "sys", ".", "argv", "[") || r.is(i, "os", ".", "environ", "[") && r.isPlainString(i+4)) && r.is(i+5, "]") && r.endsExpression(i+6)
}

// imports takes in an import statement.
func (r *codeReader) imports(start int) {
	var from, name string
	flush := func() {
		if name != "" {
			r.modules = append(r.modules, from+name)
		}
		name = ""
	}
	for i := start + 1; !r.is(i, "\n") && !r.is(i, ";"); i++ {
		switch t := r.tokens[i]; {
		case r.is(i, "import"):
			r.modules = append(r.modules, name)
			if from, name = name, ""; !strings.HasSuffix(from, ".") {
				from += "."
			}
		case r.is(i, "as"):
			i++
		case t.kind == identifier || t.text == ".":
			name += t.text
		default:
			flush()
		}
	}
	flush()
}

// prints reports whether token i lies in a print statement of awk's, outside its brackets.
func (r *codeReader) prints(i int) bool {
	for j := i - 1; j >= r.at(i).statement && !r.is(j, "{") && !r.is(j, "}"); j-- {
		if r.is(j, "print") || r.is(j, "printf") {
			return r.at(j).opener == r.at(i).opener
		}
	}
	return false
}

func (r *codeReader) awkRedirection(i int) {
	reads := r.is(i, "<") && (r.is(i-1, "getline") || r.is(i-2, "getline"))
	switch {
	case r.is(i, "|") && !r.is(i-1, "|") && (r.is(i+1, "getline") || r.prints(i) && !r.is(i+1, "|")):
		r.Opaque = true
	case reads, r.is(i, ">") && !r.is(i+1, ">") && r.prints(i):
		if isDevice(r.at(i + 1).text) {
			return
		}
		if r.usesFiles = true; !r.isKnownName(i + 1) {
			r.computes(r.use(i+1), "")
		}
	}
}
