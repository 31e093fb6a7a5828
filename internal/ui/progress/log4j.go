package progress

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"gostream/internal/status"
)

// mrjob reads "TIME LEVEL logger: message" as a new message, joins any other
// line to the message before, and then matches whole messages. So every stray
// line needs a prefix, and no line within a message may seem to have one.

type level string

const (
	info    level = "INFO"
	warning level = "WARN"
	failure level = "ERROR"
)

const (
	jobLogger     = "mapreduce.Job"
	streamLogger  = "streaming.StreamJob"
	programLogger = "streaming.PipeMapRed"
)

// Python's \s also matches Unicode's spaces.
var seemsPrefixed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\s\pZ][A-Z]+[\s\pZ].*(?:: | - )`) })

func logPrefix(l level, logger string) string {
	return time.Now().Format("2006-01-02 15:04:05,000 ") + string(l) + " " + logger + ": "
}

// continuation keeps lines within the current message, by making a tab of each space that could end a prefix.
func continuation(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		if seemsPrefixed().MatchString(line) {
			line = strings.ReplaceAll(strings.ReplaceAll(line, ": ", ":\t"), " - ", " -\t")
		}
		out.WriteString(line)
	}
	return out.String()
}

// programLog makes a message of each line. The task's name keeps it from being taken for one of Hadoop's.
func programLog(attempt status.Attempt, lines []byte) string {
	prefix := logPrefix(info, programLogger) + taskPrefix(attempt)
	var out strings.Builder
	for line := range strings.SplitSeq(InertLines(string(lines)), "\n") {
		if !isShellTrace(line) {
			out.WriteString(prefix + line + "\n")
		}
	}
	return out.String()
}

// isShellTrace spots the output of sh -x, under which mrjob runs every task.
func isShellTrace(line string) bool {
	return strings.HasPrefix(line, "+") && strings.HasPrefix(strings.TrimLeft(line, "+"), " ")
}
