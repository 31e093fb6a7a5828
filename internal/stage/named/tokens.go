package named

import (
	"strconv"
	"strings"
)

type tokenKind int

const (
	punctuation tokenKind = iota // one byte; a line's end only outside brackets
	identifier
	literal // a quoted string, without its quotes
)

// A token is a word, string or mark of a script.
type token struct {
	kind tokenKind
	text string
	// opener is the index of the innermost round bracket around the token, or -1.
	opener int
	// statement is the index of the first token of its statement.
	statement int
}

// tokenize cuts code into tokens and drops its comments. A quote that is not
// closed on its line, as in a regular expression, is taken for punctuation.
func tokenize(text string, lang language) (tokens []token) {
	openers, statement := []int{-1}, 0
	add := func(kind tokenKind, text string) {
		tokens = append(tokens, token{kind, text, openers[len(openers)-1], statement})
	}
	for text != "" {
		c := text[0]
		if rest := strings.TrimLeftFunc(text, isIdentifier); len(rest) < len(text) {
			name := text[:len(text)-len(rest)]
			isPrefix := lang == python && len(name) <= 2 && strings.Trim(name, "rbfuRBFU") == "" && rest != "" && (rest[0] == '"' || rest[0] == '\'')
			if text = rest; !isPrefix {
				add(identifier, name)
			}
			continue
		}
		if c == '"' || c == '\'' && lang != awk || c == '`' && lang == other {
			if content, rest, closed := cutString(text, lang); closed {
				add(literal, content)
				text = rest
				continue
			}
		}
		switch {
		case c == '#' && (lang != other || len(text) > 1 && (text[1] == ' ' || text[1] == '!')):
			comment, _, _ := strings.Cut(text, "\n")
			text = text[len(comment):]
			continue
		case c == ' ', c == '\t', c == '\\', c == '\n' && len(openers) > 1 && lang == python:
		case c == ')' && len(openers) > 1:
			openers = openers[:len(openers)-1]
			add(punctuation, ")")
		default:
			if add(punctuation, text[:1]); c == '(' {
				openers = append(openers, len(tokens)-1)
			} else if c == '\n' || c == ';' {
				statement = len(tokens)
			}
		}
		text = text[1:]
	}
	return tokens
}

func cutString(text string, lang language) (content, rest string, closed bool) {
	if triple := strings.Repeat(text[:1], 3); lang == python && strings.HasPrefix(text, triple) {
		return strings.Cut(text[3:], triple)
	}
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return unescape(text[1:i]), text[i+1:], true
		}
	}
	return "", "", false
}

// unescape resolves the escapes that most languages share, and leaves the others as they are.
func unescape(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found {
			return b.String()
		}
		if after != "" && (after[0] == '"' || after[0] == '\'') {
			b.WriteByte(after[0])
			text = after[1:]
		} else if c, _, rest, err := strconv.UnquoteChar(text[len(before):], 0); err == nil && c != 0 {
			b.WriteRune(c)
			text = rest
		} else {
			b.WriteByte('\\')
			text = after
		}
	}
}

// template puts a wildcard for each field of a format string, each variable, each star and each class of characters.
func template(text string) string {
	var b strings.Builder
	for text != "" {
		rest := text[1:]
		switch c := text[0]; {
		case (c == '{' || (c == '$' || c == '#') && strings.HasPrefix(rest, "{")) && strings.Contains(rest, "}"):
			_, rest, _ = strings.Cut(rest, "}")
		case c == '[' && strings.Contains(rest, "]"):
			_, rest, _ = strings.Cut(rest, "]")
		case c == '%' && rest != "":
			rest = strings.TrimLeft(rest, "0123456789.-")
			rest = rest[min(1, len(rest)):]
		case c == '$':
			rest = strings.TrimLeftFunc(rest, isIdentifier)
		case c != '*' && c != '?':
			b.WriteByte(c)
			text = rest
			continue
		}
		b.WriteString(wildcard)
		text = rest
	}
	return b.String()
}
