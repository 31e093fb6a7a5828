package fsshell

import "math"

// A command is one row of the table that parsing, dispatch and help all read.
type command struct {
	names string // the first is the main one
	// options lists the accepted words. "t=N" takes a value.
	options  string
	operands string
	min, max int
	run      func(s *shell, args []string)
	summary  string
}

// many stands for any number of arguments.
const many = math.MaxInt

func commands() []command {
	return []command{
		{"appendToFile", "", "LOCAL... FILE", 2, many, (*shell).appendToFile, "Add local files, or standard input for -, to the end of a file."},
		{"cat", "ignoreCrc", "PATH...", 1, many, (*shell).cat, "Print files as they are."},
		{"chgrp", "R", "GROUP PATH...", 2, many, (*shell).chgrp, "Change the group."},
		{"chmod", "R", "MODE PATH...", 2, many, (*shell).chmod, "Change permissions. MODE is octal, or like u+x,go-w."},
		{"chown", "R", "[OWNER][:GROUP] PATH...", 2, many, (*shell).chown, "Change the owner and the group."},
		{"count", "h q v x", "PATH...", 0, many, (*shell).count, "Count directories, files and bytes. -q adds quota columns and -v a header."},
		{"cp", "f p d t=THREADS q=N", "PATH... TARGET", 2, many, (*shell).cp, "Copy. -f replaces files, and -p keeps permissions and times."},
		{"df", "h", "[PATH...]", 0, many, (*shell).df, "Show the size and free space of the disk behind a local or embedded path."},
		{"du", "s h v x", "[PATH...]", 0, many, (*shell).du, "Show the size of each entry, or with -s of each argument."},
		{"expunge", "immediate fs=URL", "", 0, 0, (*shell).expunge, "Delete what has been in the trash for fs.trash.interval, or with -immediate all of it."},
		{"find", "", "[PATH...] [-name GLOB] [-iname GLOB] [-print | -print0]", 0, many, (*shell).find, "Print the paths in a tree whose last name matches."},
		{"get copyToLocal", "f p crc ignoreCrc t=THREADS q=N", "PATH... [LOCAL]", 1, many, (*shell).get, "Copy to this machine. -f replaces files, and -p keeps permissions and times."},
		{"getmerge", "nl skip-empty-file", "PATH... LOCAL", 2, many, (*shell).getmerge, "Join files into one local file. -nl adds a newline after each."},
		{"head", "", "FILE", 1, 1, (*shell).head, "Print the first 1024 bytes."},
		{"help", "", "[COMMAND...]", 0, many, (*shell).help, "Describe commands."},
		{"ls", "C d h q R t S r u e", "[PATH...]", 0, many, (*shell).ls, "List. -C: paths only; -d: not the contents; -R: recursively; -t, -S, -r: by time, by size, reversed."},
		{"mkdir", "p", "PATH...", 1, many, (*shell).mkdir, "Make directories and their parents. With -p they may exist already."},
		{"moveFromLocal", "f p l d", "LOCAL... TARGET", 1, many, (*shell).moveFromLocal, "Like -put, and then delete the source."},
		{"moveToLocal", "f", "PATH... [LOCAL]", 1, many, (*shell).moveToLocal, "Like -get, and then delete the source."},
		{"mv", "", "PATH... TARGET", 2, many, (*shell).mv, "Move, also between stores. Nothing is ever replaced."},
		{"put copyFromLocal", "f p l d t=THREADS q=N", "LOCAL... [TARGET]", 1, many, (*shell).put, "Copy from this machine, or from standard input for -. -f replaces files, and -p keeps permissions and times."},
		{"rm", "f r R skipTrash safely", "PATH...", 1, many, (*shell).rm, "Delete, or on HDFS move to the trash if there is one. -r takes directories, -f accepts a missing path, and -skipTrash deletes for good."},
		{"rmdir", "-ignore-fail-on-non-empty", "DIR...", 1, many, (*shell).rmdir, "Delete empty directories."},
		{"setrep", "R w", "N PATH...", 2, many, (*shell).setrep, "Check that the paths exist. Replication is not changed."},
		{"stat", "", "[FORMAT] PATH...", 1, many, (*shell).stat, "Describe paths: %n name, %b bytes, %F type, %a %A mode, %u %g owner, %y %Y changed, %x %X read."},
		{"tail", "f s=MILLISECONDS", "FILE", 1, 1, (*shell).tail, "Print the last 1024 bytes, and with -f whatever is added."},
		{"test", "e d f s z", "PATH", 1, 1, (*shell).test, "Exit with 0 if the path exists (-e), is a directory (-d) or a file (-f), has bytes (-s) or none (-z)."},
		{"text", "ignoreCrc", "PATH...", 1, many, (*shell).text, "Print files, decoding compressed ones and SequenceFiles."},
		{"touch", "a m c t=yyyyMMdd:HHmmss", "PATH...", 1, many, (*shell).touch, "Set access (-a) and modification (-m) times. Missing files are made, unless -c."},
		{"touchz", "", "PATH...", 1, many, (*shell).touchz, "Make empty files."},
		{"usage", "", "[COMMAND...]", 0, many, (*shell).usage, "Show how commands are written."},
	}
}

// deprecated returns what an old command stands for, and how Hadoop spells that.
func deprecated(name string) (current, option, advice string) {
	switch name {
	case "rmr":
		return "rm", "-r", "-rm -r"
	case "lsr":
		return "ls", "-R", "ls -R"
	case "dus":
		return "du", "-s", "du -s"
	}
	return "", "", ""
}
