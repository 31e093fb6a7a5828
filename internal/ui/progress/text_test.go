package progress

import (
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本\t\\ \uFFFD":    "naïve 日本\t\\ \uFFFD",
		"a\nb\r\x00\x7f":         `a\nb\r\x00\x7f`,
		"\x1b]0;title\a":         `\x1b]0;title\a`,
		"\u009b\xff\u202e\u2028": `\u009b\xff\u202e\u2028`,
	} {
		if got := Inert(text); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzInertLines(f *testing.F) {
	f.Add("a\r\n\x1b[\x1b[0m2J\xc2\x1b[m\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		got := InertLines(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("InertLines(%q) = %q", text, got)
		}
	})
}

func TestInertCommandKeepsItsMeaning(t *testing.T) {
	word := "\x01it's\ta\n\x1b[2J\xff\u202e$x"
	command := InertCommand("printf %s " + shellescape.Quote(word))
	got, err := exec.Command("sh", "-c", command).Output()
	if err != nil || string(got) != word || strings.ContainsAny(command, "\x01\t\x1b\u202e") {
		t.Errorf("%q printed %q (%v)", command, got, err)
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 12345 * time.Microsecond: "12ms", 3449 * time.Millisecond: "3.4s", 307 * time.Second: "5m07s", 125 * time.Minute: "2h05m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}
