package command

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gostream/pipes"
)

// arguments resolves a program's arguments, so that tasks find the scripts among them.
func (r *resolver) arguments(program string, words []string) ([]argument, error) {
	if isWrapper(program) {
		return r.wrapped(words)
	}
	var args []argument
	lang := languageOf(program)
	wantScript, previous := lang.noScript != "", ""
	for len(words) > 0 {
		w, used := words[0], 1
		arg := literal(w)
		var err error
		switch {
		case strings.HasPrefix(w, "-"):
			wantScript = wantScript && !hasOption(w, lang.noScript)
		case lang.shell && hasOption(previous, "c"):
			err = r.scriptsInShellText(w)
		case lang.afterF && hasOption(previous, "f") && strings.HasSuffix(previous, "f"), wantScript:
			var f file
			var found bool
			if f, used, found = r.findSpaced(words, r.asNamed); found {
				wantScript = false
				r.useShippedNeighbours(f)
				arg, err = r.script(f, lang.rejects)
			} else {
				used, err = 1, r.checkMissingScript(w)
			}
		default:
			arg, err = r.operand(w)
		}
		if err != nil {
			return nil, &pipes.StartError{Program: w, Err: err}
		}
		args, previous, words = append(args, arg), w, words[used:]
	}
	return args, nil
}

// hasOption reports whether word is a cluster of short options with one of letters in it.
func hasOption(word, letters string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, letters)
}

// checkMissingScript refuses a word that is plainly meant as a script. A shell also looks on PATH.
func (r *resolver) checkMissingScript(name string) error {
	if _, onPath := r.inPath(name); onPath || !hasScriptExtension(name) || strings.ContainsAny(name, "=(;") {
		return nil
	}
	return errors.New("No such file or directory" + r.didYouMean(name, false))
}

// wrapped resolves the arguments of a program like env, among which is another program.
func (r *resolver) wrapped(words []string) ([]argument, error) {
	for i, w := range words {
		if strings.HasPrefix(w, "PATH=") {
			break // the wrapper will look elsewhere
		}
		mayBeValue := w[0] >= '0' && w[0] <= '9' || i > 0 && words[i-1][0] == '-'
		if w[0] == '-' || strings.Contains(w, "=") || mayBeValue && !r.namesProgram(w) {
			continue
		}
		args, err := r.invocation(words[i:])
		if err != nil {
			return nil, notFirst(err)
		}
		args[0].text = args[0].path
		return append(literals(words[:i]), args...), nil
	}
	return literals(words), nil
}

// operand resolves an argument that may name anything, or nothing.
func (r *resolver) operand(w string) (argument, error) {
	if f, ok := r.asNamed(w); ok && looksLikeScript(f) {
		return r.script(f, func(head) bool { return false })
	}
	arg := literal(w)
	if !r.SeesAbove && strings.HasPrefix(w, "../") && strings.Trim(w, "./") != "" && r.LaunchDir != "" {
		if _, err := os.Stat(r.LaunchDir + "/" + w); err == nil {
			arg.text = r.LaunchDir + "/" + w
		}
	}
	return arg, nil
}

func looksLikeScript(f file) bool {
	h, err := readHead(f.path)
	return err == nil && (h.shebang != nil || hasScriptExtension(f.name))
}

// scriptsInShellText takes along the scripts that the text after sh -c names.
func (r *resolver) scriptsInShellText(text string) error {
	for _, w := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t\n|&;()'\"`", c) }) {
		f, ok := r.asNamed(w)
		if !ok || !looksLikeScript(f) {
			continue
		}
		// The text is the shell's to read, so a repaired copy helps only under the same name.
		if _, err := r.script(f, func(h head) bool { return f.origin != elsewhere && h.flaws() != "" }); err != nil {
			return err
		}
	}
	return nil
}

// useShippedNeighbours serves `python3 job/m.py -file job/util.py`: the module
// is shipped to the top of the task's directory, but Python looks in job.
func (r *resolver) useShippedNeighbours(script file) {
	if script.origin != launchDir {
		return
	}
	for _, path := range r.shippedPaths() {
		if filepath.Dir(path) == filepath.Dir(script.name) && hasScriptExtension(path) {
			if f, ok := r.asNamed(path); ok {
				r.use(f)
			}
		}
	}
}

// shippedPaths lists the paths that were given to -file.
func (s Search) shippedPaths() (paths []string) {
	for typed := range s.ShippedAs {
		paths = append(paths, filepath.Clean(typed))
	}
	slices.Sort(paths)
	return paths
}
