package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/types"
)

// kerberosClient signs in with the ticket that kinit left.
func kerberosClient() (*krb.Client, error) {
	settings, err := loadProfile(filepath.SplitList(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")))
	if err != nil {
		return nil, fmt.Errorf("Kerberos configuration: %w", err)
	}
	config, err := settings.clientConfig()
	if err != nil {
		return nil, fmt.Errorf("Kerberos configuration: %w", err)
	}
	cache, err := loadTickets(settings.libDefault("default_ccache_name"))
	if err != nil {
		return nil, fmt.Errorf("the cluster needs a Kerberos ticket; run kinit: %w", err)
	}
	return krb.NewFromCCache(cache, config)
}

// loadTickets returns the user's ticket cache, if it holds a ticket-granting ticket that is still valid.
func loadTickets(configured string) (*credentials.CCache, error) {
	name := os.Getenv("KRB5CCNAME")
	file, err := cacheFile(cmp.Or(name, expandCacheName(configured)))
	unreadableDefault := err
	if name == "" && file == "" { // Java's client looks only here, so a Hadoop user's tickets often are
		file, err = "/tmp/krb5cc_"+strconv.Itoa(os.Getuid()), nil
	}
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, cmp.Or(unreadableDefault, err)
	}
	cache, err := parseTickets(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", cache.DefaultPrincipal.Realm}})
	switch {
	case !ok:
		return nil, fmt.Errorf("%s holds no ticket-granting ticket", file)
	case ticket.EndTime.Before(time.Now()):
		return nil, fmt.Errorf("the ticket in %s expired at %s", file, ticket.EndTime.Format(time.DateTime))
	}
	return cache, nil
}

// parseTickets guards the library, which reads past the end of a file that is cut short.
func parseTickets(data []byte) (cache *credentials.CCache, err error) {
	defer func() {
		if recover() != nil {
			cache, err = nil, errors.New("the ticket cache is empty or damaged")
		}
	}()
	cache = &credentials.CCache{}
	return cache, cache.Unmarshal(data[:len(data):len(data)])
}

// cacheFile returns the file that a cache's name, [TYPE:]REST, stands for.
func cacheFile(name string) (string, error) {
	kind, rest, typed := strings.Cut(name, ":")
	switch {
	case !typed || strings.Contains(kind, "/"):
		return name, nil
	case kind == "FILE":
		return rest, nil
	case kind != "DIR":
		return "", fmt.Errorf("a %s ticket cache cannot be read; first export KRB5CCNAME=FILE:$HOME/.krb5cc", kind)
	case strings.HasPrefix(rest, ":"): // one file of a collection
		return rest[1:], nil
	}
	primary, _ := os.ReadFile(filepath.Join(rest, "primary")) // without it, the first cache has the usual name
	return filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
}

// expandCacheName replaces the parameters that MIT Kerberos allows in default_ccache_name.
func expandCacheName(name string) string {
	login := ""
	if me, err := user.Current(); err == nil {
		login = me.Username
	}
	uid := strconv.Itoa(os.Getuid())
	return strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()),
		"%{username}", login, "%{TEMP}", os.TempDir(), "%{null}", "").Replace(name)
}
