package config

import (
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// decodeCharset reads XML that declares an encoding of single bytes. The
// library's index of all names would bring the tables of Chinese, Japanese and Korean.
func decodeCharset(label string, r io.Reader) (io.Reader, error) {
	plain := strings.NewReplacer(" ", "", "-", "", "_", "", "cp", "windows", "latin1", "iso88591")
	name := plain.Replace(strings.ToLower(label))
	if name == "utf8" || name == "ascii" || name == "usascii" {
		return r, nil
	}
	for _, encoding := range charmap.All {
		if plain.Replace(strings.ToLower(fmt.Sprint(encoding))) == name {
			return encoding.NewDecoder().Reader(r), nil
		}
	}
	return nil, fmt.Errorf("the encoding %q is not supported; save the file as UTF-8", label)
}
