// Package named finds the files, programs and variables that commands name,
// and those that their scripts name in turn.
//
// It reads text and runs nothing, so it errs on the side of too much: a name
// too many costs a copy or a rerun. Where a program may use names that no text
// shows, the Set says so, and its callers take other precautions.
package named

import (
	"path/filepath"
	"strings"
)

// A Use is what a program may do with a file. Uses combine with |.
type Use uint8

const (
	// Read stands for every use that is not plainly one of the others.
	Read Use = 1 << iota
	// Write makes, replaces or removes the file, whatever it held.
	Write
	// Append adds to its end.
	Append
	// examine is a Read that never opens the file, as a test for its presence. A Set shows it as Read.
	examine
)

// changes reports whether a use may make, alter or remove the file.
func (u Use) changes() bool { return u&(Write|Append) != 0 }

func (u Use) public() Use {
	if u&examine != 0 {
		return u&^examine | Read
	}
	return u
}

// Programs are the commands that one kind of task runs.
type Programs struct {
	Commands [][]string // each a program and its arguments
	Environ  []string   // as NAME=value; later beats earlier
	// Given are the variables that the job sets itself. Their values count even if no script names them.
	Given []string
}

// A Set is what some Programs name. Paths are clean, and absolute or relative to the working directory.
type Set struct {
	Paths    map[string]Use // they need not exist
	Patterns map[string]Use // for filepath.Match
	// Opened holds those of Paths whose content, and not only their presence, may be read.
	Opened map[string]bool
	// Listed holds the words of small files that may be lists of names, for programs that compute names.
	Listed map[string]bool
	// Code holds the programs, scripts and modules that exist. All are among Paths.
	Code map[string]bool
	// Compiled holds those of Code that could not be read as text and are not the system's.
	Compiled []string
	// Pythons are the interpreters, and Imports the top-level modules that are not beside a script.
	Pythons []string
	Imports map[string]bool
	// Words holds every identifier in the commands and scripts. Any may name a variable.
	Words        map[string]bool
	AllVariables bool // a program lists its environment, or computes a variable's name

	Computed Use  // of files whose names are made at run time
	Opaque   bool // a program or library may use any file in any way
	Lists    bool // a program lists the working directory
	Descends bool // and also the folders below it
	Removes  bool // a program removes files, so that even a name that is only written must be there
	// SkipsLinks means that a program, as find does, takes a link for no file and enters no link to a folder.
	SkipsLinks bool
	Levels     int // how far above the working directory a path may lead

	usesFiles, writes bool
	// unbounded has the uses of computed names that hold no fixed text, so that Patterns does not bound them.
	unbounded Use
	// unprefixed means that some computed name starts with no fixed text, and so may lead into any folder.
	unprefixed bool
	inCompiled func(variable string) bool // searches the bytes of Compiled
}

// UsesFiles reports whether the programs may touch any file but their own code.
func (s *Set) UsesFiles() bool { return s.usesFiles || s.OpenEnded() }

// MayWrite reports whether the programs may make or change a file.
func (s *Set) MayWrite() bool { return s.writes || s.WritesUnnamed() }

// OpenEnded reports whether the programs may use files that the Set lacks.
func (s *Set) OpenEnded() bool { return s.Opaque || s.Lists || s.Computed != 0 }

// UsesAnyName reports whether they may even use entries of a folder that none of Patterns matches.
func (s *Set) UsesAnyName() bool { return s.Opaque || s.Lists || s.unprefixed }

// SeeksAnyName reports whether the scripts themselves may look for files that none of Patterns leads to.
func (s *Set) SeeksAnyName() bool { return s.Lists || s.NeedsFile(s.unbounded) }

// NeedsFile reports whether a use depends on what was there before. Writing and appending do not.
func (s *Set) NeedsFile(use Use) bool { return use&Read != 0 || use&Write != 0 && s.Removes }

// computes records a name that is made at run time. pattern is what is known of it, with wildcards.
func (s *Set) computes(use Use, pattern string) {
	s.Computed |= use.public()
	s.unprefixed = s.unprefixed || pattern == "" || !isIdentifier(rune(pattern[0]))
	if !strings.ContainsFunc(pattern, isIdentifier) {
		s.unbounded |= use.public()
	}
}

// WritesUnnamed reports whether they may change files that the Set lacks.
func (s *Set) WritesUnnamed() bool { return s.Opaque || s.Computed&^Read != 0 }

// NamesVariable reports whether the programs' text names a variable, or the start of its name, as in "MY_" + key.
func (s *Set) NamesVariable(name string) bool {
	for i := 2; i < len(name); i++ {
		if name[i-1] == '_' && s.Words[name[:i]] {
			return true
		}
	}
	return s.Words[name]
}

// MayRead reports whether the programs may look at a variable.
func (s *Set) MayRead(variable string) bool {
	return s.AllVariables || s.NamesVariable(variable) || len(s.Compiled) > 0 && s.inCompiled(variable)
}

// Writes is the part of a Set that tells a log from a file that is written anew.
type Writes struct {
	Paths, Patterns map[string]Use
	Computed        Use
}

// Writes returns the names that are written or appended to.
func (s *Set) Writes() Writes {
	written := func(all map[string]Use) map[string]Use {
		kept := map[string]Use{}
		for name, use := range all {
			if use&^Read != 0 && !filepath.IsAbs(name) {
				kept[name] = use &^ Read
			}
		}
		return kept
	}
	return Writes{written(s.Paths), written(s.Patterns), s.Computed &^ Read}
}

// Replaces reports whether a name or pattern that fits the path is plainly written anew.
func (w Writes) Replaces(path string) bool { return w.use(path)&Write != 0 }

// use returns what the most specific name that fits a path says of it.
func (w Writes) use(path string) Use {
	use := w.Paths[path]
	if use == 0 {
		for pattern, u := range w.Patterns {
			if matched, _ := filepath.Match(pattern, path); matched {
				use |= u
			}
		}
	}
	if use == 0 { // the program may have put a folder before the name
		use = w.Paths[filepath.Base(path)]
	}
	return use
}

// IsLog reports whether a file that has only gained bytes at its end was
// appended to. Its content cannot tell if it began empty, or was written anew
// with the same start, so the most specific name that fits decides.
func (w Writes) IsLog(path string, beganEmpty bool) bool {
	switch use := w.use(path); {
	case use != 0:
		return use == Append || use&Append != 0 && !beganEmpty
	case w.Computed == Append:
		return true
	case w.Computed == Write:
		return !beganEmpty && strings.HasSuffix(path, ".log")
	}
	return !beganEmpty || strings.HasSuffix(path, ".log")
}
