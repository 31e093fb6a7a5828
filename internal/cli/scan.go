package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gostream/internal/secret"
)

// A use is one option on the command line, with one value.
type use struct {
	option
	given string
}

// flag is the only form that the flag library passes on untouched.
func (u use) flag() string {
	if u.value == "" {
		return "--" + u.name
	}
	return "--" + u.name + "=" + u.given
}

// scan reads Hadoop's forms: one dash or two, -Dname=value, and several values after one option.
func (t table) scan(args []string) ([]use, error) {
	var uses []use
	var strays []string
	var strayHint string
	for len(args) > 0 {
		word := args[0]
		if _, _, _, ok := t.match(word); !ok {
			if t.looksLikeOption(word) {
				return nil, t.unrecognized(word, uses)
			}
			if len(strays) == 0 {
				strayHint = t.hintForStray(word, uses)
			}
			if endsInSecret(uses) {
				word = secret.Hidden
			}
			strays, args = append(strays, word), args[1:]
			continue
		}
		next, rest, err := t.take(args)
		if err != nil {
			return nil, err
		}
		uses, args = append(uses, next...), rest
	}
	if len(strays) > 0 {
		return nil, fmt.Errorf("Found %d unexpected arguments on the command line [%s]%s", len(strays), strings.Join(strays, ", "), strayHint)
	}
	return uses, nil
}

// without returns args, which have been scanned, less every use of these options.
func (t table) without(args []string, names ...string) (words []string) {
	for len(args) > 0 {
		uses, rest, _ := t.take(args)
		if !slices.Contains(names, uses[0].name) {
			words = append(words, args[:len(args)-len(rest)]...)
		}
		args = rest
	}
	return words
}

// endsInSecret reports whether a word that is left over may be part of a secret, as in -D db.password = x.
func endsInSecret(uses []use) bool {
	if len(uses) == 0 {
		return false
	}
	last := uses[len(uses)-1]
	name, _, _ := strings.Cut(last.given, "=")
	return last.value == "NAME=VALUE" && secret.IsName(name)
}

// match finds the option that word names, and any value that is attached to it.
func (t table) match(word string) (o option, value string, attached, ok bool) {
	body, isOption := strings.CutPrefix(word, "-")
	if !isOption {
		return option{}, "", false, false
	}
	body = strings.TrimPrefix(body, "-")
	name, value, attached := strings.Cut(body, "=")
	if name == "h" {
		name = "help"
	}
	if o, ok = t.find(name); !ok && attached && strings.HasPrefix(name, "D") {
		o, ok = t.find("D")
		value = body[len("D"):]
	}
	return o, value, attached, ok
}

// take reads the option that starts args, with its values.
func (t table) take(args []string) (uses []use, rest []string, err error) {
	o, value, attached, _ := t.match(args[0])
	rest = args[1:]
	switch {
	case o.value == "" && attached:
		return nil, nil, fmt.Errorf("-%s takes no value", o.name)
	case o.value == "":
		return []use{{option: o}}, rest, nil
	case !attached:
		if len(rest) == 0 || t.isOption(rest[0]) && !o.is(verbatim) {
			return nil, nil, fmt.Errorf("Missing argument for option: %s\nwrite %s; is a shell variable empty?", o.name, o.synopsis())
		}
		value, rest = rest[0], rest[1:]
	}
	uses = []use{{o, unquote(value)}}
	for o.is(several) && len(rest) > 0 && !t.looksLikeOption(rest[0]) {
		uses, rest = append(uses, use{o, unquote(rest[0])}), rest[1:]
	}
	if !o.is(mayBeEmpty) {
		err = refuseEmpty(uses)
	}
	return uses, rest, err
}

func refuseEmpty(uses []use) error {
	for _, u := range uses {
		// Drivers pass -combiner "$COMBINER" whether or not they have one, and none changes no result.
		if u.value != "" && u.given == "" && u.name != "combiner" {
			return fmt.Errorf("-%s has an empty value; is a shell variable empty?", u.name)
		}
	}
	return nil
}

// unquote drops double quotes that wrap a whole value, if there is none inside.
func unquote(value string) string {
	if len(value) >= 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return value[1 : len(value)-1]
	}
	return value
}

func (t table) isOption(word string) bool {
	_, _, _, ok := t.match(word)
	return ok
}

// looksLikeOption also knows an option that was pasted from a document, with a long dash or a stray space.
func (t table) looksLikeOption(word string) bool {
	if strings.HasPrefix(word, "-") {
		return word != "-"
	}
	return strings.ContainsFunc(word, isDash) && bareWord(word) != word && t.isOption("-"+bareWord(word))
}

func isDash(r rune) bool { return r == '−' || unicode.Is(unicode.Dash, r) }

func bareWord(word string) string {
	return strings.TrimLeftFunc(strings.TrimSpace(word), isDash)
}
