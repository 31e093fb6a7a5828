package command

import (
	"path/filepath"
	"strings"
)

// interpreterFor gives the words that run a script with no #! line, by its extension.
func interpreterFor(script string) []string {
	switch ext := strings.ToLower(filepath.Ext(script)); ext {
	case ".py":
		return []string{"python3"}
	case ".sh", ".bash", ".zsh", ".php", ".lua":
		return []string{ext[1:]}
	case ".awk", ".sed":
		return []string{ext[1:], "-f"}
	case ".pl":
		return []string{"perl"}
	case ".rb":
		return []string{"ruby"}
	case ".r":
		return []string{"Rscript"}
	case ".js", ".mjs", ".cjs":
		return []string{"node"}
	case ".jl":
		return []string{"julia"}
	}
	return nil
}

func hasScriptExtension(name string) bool { return interpreterFor(name) != nil }

// A language says how an interpreter is told which script to run, and what it cannot read.
type language struct {
	// noScript holds the letters of options after which the next word may be no script, as in python -c.
	noScript string
	afterF   bool // the script follows -f
	shell    bool
	// needsLF and needsNoMark say that CRLF line ends, or a byte-order mark, break a script.
	needsLF, needsNoMark bool
}

// languageOf is the zero language for a program that is no known interpreter.
func languageOf(program string) language {
	switch strings.TrimRight(filepath.Base(program), "0123456789.") {
	case "python", "pypy":
		return language{noScript: "cm"}
	case "sh", "bash", "dash", "ash", "ksh", "zsh":
		return language{noScript: "cs", shell: true, needsLF: true, needsNoMark: true}
	case "awk", "gawk", "mawk", "nawk", "sed", "gsed", "jq":
		return language{afterF: true, needsLF: true, needsNoMark: true}
	case "node", "nodejs", "Rscript", "php":
		return language{noScript: "eprR", needsNoMark: true}
	case "perl", "ruby", "lua", "julia":
		return language{noScript: "eErS"}
	}
	return language{}
}

func (l language) rejects(h head) bool { return l.needsLF && h.crlf || l.needsNoMark && h.bom }

// isWrapper reports whether a program runs another that its arguments name.
func isWrapper(program string) bool {
	switch filepath.Base(program) {
	case "env", "nice", "ionice", "nohup", "stdbuf", "time", "timeout":
		return true
	}
	return false
}

// standIns lists the names to try for a program. Python 2 has no stand-in: its scripts mean something else.
func standIns(name string) []string {
	switch {
	case name == "python", strings.HasPrefix(name, "python3."):
		return []string{name, "python3"}
	case name == "nodejs":
		return []string{name, "node"}
	}
	return []string{name}
}
