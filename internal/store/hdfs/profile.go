package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	krbconfig "github.com/jcmturner/gokrb5/v8/config"
)

// maxIncludeDepth stops a file that includes itself.
const maxIncludeDepth = 8

// A profile is krb5.conf as MIT Kerberos reads it, with its included files in
// place. Where a setting has one value, the first counts. The Kerberos library
// has a reader of its own, but that follows no includes, and fails on values
// and subsections that it has no use for.
type profile []relation

// A relation is one line NAME = VALUE.
type relation struct {
	path  []string // the section, any subsections, and NAME
	value string
}

// loadProfile skips missing files, unless all are.
func loadProfile(files []string) (profile, error) {
	var p profile
	var missing []error
	for _, file := range files {
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, err)
		} else if err := p.include(file, 0); err != nil {
			return nil, err
		}
	}
	if len(missing) == len(files) {
		return nil, errors.Join(missing...)
	}
	return p, nil
}

// include adds a file, or those files of a directory that MIT Kerberos would read.
func (p *profile) include(name string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", name)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		return p.parse(string(text), func(name string) error { return p.include(name, depth+1) })
	}
	for _, entry := range entries {
		if isProfileName(entry.Name()) && !entry.IsDir() {
			if err := p.include(filepath.Join(name, entry.Name()), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// isProfileName leaves out hidden files, and the copies that editors and package managers keep.
func isProfileName(name string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name[0] != '.' && (strings.HasSuffix(name, ".conf") || strings.Trim(name, plain) == "")
}

// parse adds the relations of one file, and calls include where that names another.
func (p *profile) parse(text string, include func(name string) error) error {
	var path []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		words := strings.Fields(line)
		line = strings.TrimSpace(line)
		name, value, isRelation := strings.Cut(line, "=")
		name, value = strings.TrimRight(name, "* \t"), strings.Trim(value, "\" \t")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case len(words) > 1 && (words[0] == "include" || words[0] == "includedir") && words[1][0] != '=':
			if err := include(strings.TrimSpace(line[len(words[0]):])); err != nil {
				return err
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			path = []string{section}
		case line[0] == '}' && len(path) > 1:
			path = path[:len(path)-1]
		case !isRelation || len(path) == 0:
		case value == "{" || strings.HasSuffix(line, "="): // the brace may stand on the next line
			path = append(path, name)
		default:
			*p = append(*p, relation{append(slices.Clone(path), name), value})
		}
	}
	return nil
}

func (p profile) libDefault(name string) string {
	for _, r := range p {
		if slices.Equal(r.path, []string{"libdefaults", name}) {
			return r.value
		}
	}
	return ""
}

// clientConfig returns the settings that bear on trading a ticket for another.
func (p profile) clientConfig() (*krbconfig.Config, error) {
	text := "[libdefaults]\n"
	for _, name := range []string{"default_realm", "clockskew", "udp_preference_limit", "default_tgs_enctypes"} {
		if value := p.libDefault(name); value != "" {
			text += name + " = " + value + "\n"
		}
	}
	config, err := krbconfig.NewFromString(text)
	if err != nil {
		return nil, err
	}
	defaults := &config.LibDefaults
	if len(defaults.DefaultTGSEnctypeIDs) == 0 { // it named families, such as aes, which the library does not know
		defaults.DefaultTGSEnctypeIDs = krbconfig.New().LibDefaults.DefaultTGSEnctypeIDs
	}
	lookUp := strings.ToLower(cmp.Or(p.libDefault("dns_lookup_kdc"), p.libDefault("dns_fallback")))
	defaults.DNSLookupKDC = !slices.Contains([]string{"n", "no", "false", "nil", "0", "off"}, lookUp)

	for _, r := range p {
		value, _, _ := strings.Cut(r.value, " ") // a comment may follow
		switch {
		case len(r.path) == 2 && r.path[0] == "domain_realm":
			domain := strings.ToLower(r.path[1])
			config.DomainRealm[domain] = cmp.Or(config.DomainRealm[domain], value)
		case len(r.path) == 3 && r.path[0] == "realms" && r.path[2] == "kdc":
			addKDC(config, r.path[1], value)
		}
	}
	return config, nil
}

func addKDC(config *krbconfig.Config, realm, address string) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address += ":88"
	}
	i := slices.IndexFunc(config.Realms, func(r krbconfig.Realm) bool { return r.Realm == realm })
	if i < 0 {
		i, config.Realms = len(config.Realms), append(config.Realms, krbconfig.Realm{Realm: realm})
	}
	config.Realms[i].KDC = append(config.Realms[i].KDC, address)
}
