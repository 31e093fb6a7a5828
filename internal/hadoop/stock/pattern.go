package stock

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// javaToken matches the next unit of a Java pattern outside a character class,
// and classToken inside one.
const (
	escapeToken = `\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\k<\w+>|\\u....|\\x..|\\[pPc].|\\0[0-7]{1,3}|\\.`
	javaToken   = `(?s)^(?:` + escapeToken + `|\(\?<[A-Za-z]\w*>|\(\?[A-Za-z-]+[:)]|\(\??|\[\^?\]?|(?:[*+?]|\{\d+(?:,\d*)?\})[+?]?|.)`
	classToken  = `(?s)^(?:` + escapeToken + `|&&|.)`
)

// A group is one that translate has opened.
type group struct {
	start  int  // in the translation
	dotAll bool // the flag s as it was before, which the group's end restores
}

// translate rewrites the parts of a Java pattern that regexp2 spells otherwise,
// and refuses those that it would silently misread.
func translate(pattern string) (string, error) {
	outside, inside := regexp.MustCompile(javaToken), regexp.MustCompile(classToken)
	var (
		out     []byte
		atom    int // where in out the last thing that can be repeated starts
		open    []group
		names   []string // of the capturing groups so far; regexp2 would number named ones last
		inClass bool
		dotAll  bool
	)
	for pattern != "" {
		next := outside
		if inClass {
			next = inside
		}
		token := next.FindString(pattern)
		pattern = pattern[len(token):]
		if !inClass && len(token) > 1 && strings.Contains("*+?{", token[:1]) && strings.HasSuffix(token, "+") {
			out = append(slices.Insert(out, atom, []byte("(?>")...), token[:len(token)-1]+")"...) // possessive
			continue
		}
		if !inClass {
			atom = len(out)
		}
		switch {
		case strings.HasPrefix(token, `\Q`):
			pattern, token = quote(strings.TrimSuffix(token[2:], `\E`))+pattern, ""
		case strings.HasPrefix(token, `\k<`) && slices.Contains(names, token[3:len(token)-1]):
			token = `(?:\` + strconv.Itoa(1+slices.Index(names, token[3:len(token)-1])) + ")"
		case inClass && (token == "[" || token == "&&"), slices.Contains([]string{`\H`, `\V`, `\X`, `\N`}, token):
			return "", fmt.Errorf("gostream does not support %s here; write \\%[1]s if it is plain text", token)
		case token[0] == '\\':
			token = translateEscape(token, inClass)
		case inClass:
			inClass = token != "]"
		case token[0] == '[':
			inClass = true
		case token == "." && !dotAll:
			token = `[^\n\r\x85\u2028\u2029]` // Java's line terminators; regexp2 knows only the first
		case strings.HasPrefix(token, "(?") && !strings.HasSuffix(token, ">"):
			if !strings.HasSuffix(token, ")") {
				open = append(open, group{atom, dotAll})
			}
			on, off, _ := strings.Cut(token, "-")
			dotAll = (dotAll || strings.Contains(on, "s")) && !strings.Contains(off, "s")
		case token[0] == '(':
			open, names, token = append(open, group{atom, dotAll}), append(names, strings.Trim(token, "(?<>")), "("
		case token == ")" && len(open) > 0:
			closed := open[len(open)-1]
			atom, dotAll, open = closed.start, closed.dotAll, open[:len(open)-1]
		}
		out = append(out, token...)
	}
	return string(out), nil
}

func quote(text string) string {
	var quoted []byte
	for _, r := range text {
		quoted = fmt.Appendf(quoted, `\x{%x}`, r)
	}
	return string(quoted)
}

func translateEscape(token string, inClass bool) string {
	const vertical = `\n-\r\x85\u2028\u2029`
	var class string
	switch name := strings.Trim(token[min(2, len(token)):], "{}"); {
	case token == `\R` && !inClass:
		return `(?:\r\n|[` + vertical + `])`
	case token == `\v`:
		class = vertical
	case token == `\s`: // regexp2's lacks the vertical tab
		class = "[:space:]"
	case token == `\S`:
		class = "[:^space:]"
	case token == `\h`:
		class = `\t\u180e\p{Zs}`
	case !strings.HasPrefix(strings.ToLower(token), `\p{`):
		return token
	case !slices.Contains(strings.Fields("Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space"), name):
		return token[:3] + strings.TrimPrefix(name, "Is") + "}"
	case token[1] == 'P':
		class = "[:^" + strings.ToLower(name) + ":]"
	default:
		class = "[:" + strings.ToLower(name) + ":]"
	}
	if inClass {
		return class
	}
	return "[" + class + "]"
}
