package progress

import (
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
)

// inNotebook reports whether a terminal is a cell of Jupyter, whose kernel runs !commands on a
// pseudo-terminal with these variables. A cell shows colours and obeys CR, but cannot move its cursor or erase.
func inNotebook() bool {
	return os.Getenv("JPY_PARENT_PID") != "" || os.Getenv("TERM") == "xterm-color" && os.Getenv("GIT_PAGER") == "cat"
}

// blank erases a row by writing over it.
func blank(row string) string { return "\r" + strings.Repeat(" ", runewidth.StringWidth(row)) + "\r" }
