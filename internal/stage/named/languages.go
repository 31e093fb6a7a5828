package named

import (
	"path/filepath"
	"slices"
	"strings"
)

// A language decides how a text is scanned.
type language int

const (
	unknown language = iota
	shell
	python
	awk
	sed
	other    // one with quoted strings, whose ways to open a file are not all known here
	settings // JSON, YAML and the like
)

func languageOfFile(path string) language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".sh", ".bash", ".zsh", ".env":
		return shell
	case ".py":
		return python
	case ".awk":
		return awk
	case ".sed":
		return sed
	case ".pl", ".pm", ".rb", ".r", ".js", ".mjs", ".cjs", ".php", ".lua", ".jl":
		return other
	case ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf":
		return settings
	}
	return unknown
}

// languageOfProgram is unknown for all but interpreters.
func languageOfProgram(path string) language {
	switch strings.TrimRight(filepath.Base(path), "0123456789.") {
	case "sh", "bash", "dash", "ash", "ksh", "zsh":
		return shell
	case "python", "pypy":
		return python
	case "awk", "gawk", "mawk", "nawk":
		return awk
	case "perl", "ruby", "Rscript", "node", "nodejs", "php", "lua", "julia":
		return other
	}
	return unknown
}

// isSystemProgram tells the programs that come with the machine, which name none of the user's files.
func isSystemProgram(path string) bool {
	return slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, filepath.Dir(path))
}

// oneOf reports whether word is among the words of a list, which has a space on both sides of each.
func oneOf(word, list string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// Shell commands by what they do with their arguments. Any that is not listed, and is no script, may use any file.
const (
	shellKeywords = " if then else elif fi while until do done esac ! { } function "
	wrappers      = " env exec command nice ionice nohup stdbuf time timeout setsid xargs "
	usesNoFile    = " echo printf read exit return sleep true false : tr seq set shift unset wait kill break continue case" +
		" basename dirname date expr yes pwd let hostname id getopts umask ulimit printenv "
	onlyReads = " cat grep egrep fgrep sed cut sort uniq wc head tail test [ [[ paste join comm rev tac nl fold od cmp diff jq" +
		" zcat cksum column expand fmt bc md5sum sha1sum sha256sum base64 stat ls find du cd readlink realpath "
	onlyWrites     = " tee mkdir touch rm rmdir "
	readsAndWrites = " mv cp ln chmod "
)

// isPlainModule reports whether a module of Python's library opens files only through the calls that scanCode knows.
func isPlainModule(name string) bool {
	return oneOf(name, " __future__ abc argparse array ast base64 binascii bisect calendar codecs collections copy csv dataclasses datetime"+
		" decimal enum fractions functools glob gzip hashlib heapq html io itertools json logging math operator os pathlib pickle"+
		" random re signal statistics string struct sys textwrap time traceback typing unicodedata urllib uuid warnings zlib ")
}

// Calls that take a file's name, by what they do with it.
const (
	opens    = " open GzipFile FileIO "
	reads    = " Path read_text read_bytes "
	examines = " exists lexists isfile isdir getsize getmtime getctime getatime samefile stat access is_file is_dir chdir readlink" +
		" existsSync file_exists " + examinesLinks
	examinesLinks = " islink is_symlink lstat "
	removes       = " remove unlink rmdir "
	listing       = " listdir scandir walk glob iglob rglob iterdir "
	creates       = " mkdir makedirs write_text write_bytes touch unlink rmdir urlretrieve to_csv to_parquet to_pickle save savez savetxt savefig save_model writeFileSync "
	changes       = " rename renames chmod symlink link truncate "
	runsShell     = " system popen subprocess execv execvp execl execlp spawnv __import__ "
)
