package fsshell

import (
	"fmt"
	"io"
	"strings"
)

const usagePrefix = "Usage: gostream fs [generic options]"

func (c command) synopsis() string {
	text := "-" + strings.ReplaceAll(c.names, " ", " | -")
	for option := range strings.FieldsSeq(c.options) {
		text += " [-" + strings.Replace(option, "=", " ", 1) + "]"
	}
	return strings.TrimSpace(text + " " + c.operands)
}

func writeUsage(w io.Writer, commands []command) {
	if len(commands) == 1 {
		fmt.Fprintln(w, usagePrefix, commands[0].synopsis())
		return
	}
	fmt.Fprintln(w, usagePrefix, "COMMAND")
	for _, c := range commands {
		fmt.Fprintln(w, "  "+c.synopsis())
	}
}

// named returns the commands with these names, or all if there are none.
func (s *shell) named(names []string) (found []command) {
	if len(names) == 0 {
		return commands()
	}
	for _, name := range names {
		c, known := lookUp(strings.TrimPrefix(name, "-"))
		if !known {
			s.unknown(name)
			return nil
		}
		found = append(found, c)
	}
	return found
}

func (s *shell) usage(names []string) {
	if found := s.named(names); found != nil {
		writeUsage(s.out, found)
	}
}

func (s *shell) help(names []string) {
	if len(names) == 0 {
		fmt.Fprint(s.out, usagePrefix, " COMMAND\n",
			"Generic options are -fs URL, -D NAME=VALUE and -conf FILE. A PATH may be a URL, and a source a glob.\n",
			"Example: gostream fs -cat 'out/part-*'\n\n")
	}
	for _, c := range s.named(names) {
		fmt.Fprintf(s.out, "%s\n    %s\n", c.synopsis(), c.summary)
	}
}
