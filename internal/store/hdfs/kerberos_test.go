package hdfs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const sampleProfile = `includedir $DIR/conf.d/
[libdefaults]
  dns_canonicalize_hostname = fallback
  default_realm = LATER
  default_tgs_enctypes = aes
  dns_lookup_kdc = off
  A.TEST = {
    pkinit_anchors = FILE:/etc/ca.pem
  }
[realms]
  A.TEST =
  {
    auth_to_local_names = {
      kdc = nobody
    }
    v4_realm = OLD
    kdc = second:750 # the spare
  }
include $DIR/domains
`

func TestProfile(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"krb5.conf":           sampleProfile,
		"conf.d/a.conf":       "\ufeff[libdefaults]\r\ndefault_realm = \"A.TEST\"\r\n[realms]\r\nA.TEST = {\r\nkdc = first\r\n}",
		"conf.d/0.conf.saved": "[libdefaults]\ndefault_realm = STALE",
		"domains":             "[domain_realm]\n.A.test = A.TEST",
		"second.conf":         "[domain_realm]\n.a.test = LATER\nb.test = B.TEST",
		"loop":                "include $DIR/loop",
	})
	p, err := loadProfile([]string{dir + "/absent", dir + "/krb5.conf", dir + "/second.conf"})
	if err != nil {
		t.Fatal(err)
	}
	config, err := p.clientConfig()
	if err != nil {
		t.Fatal(err)
	}
	defaults := config.LibDefaults
	got := []any{defaults.DefaultRealm, defaults.DNSLookupKDC, len(defaults.DefaultTGSEnctypeIDs) > 0, config.Realms[0].KDC, map[string]string(config.DomainRealm)}
	want := []any{"A.TEST", false, true, []string{"first:88", "second:750"}, map[string]string{".a.test": "A.TEST", "b.test": "B.TEST"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	for _, name := range []string{"absent", "loop"} {
		if _, err := loadProfile([]string{filepath.Join(dir, name)}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTicketCacheNames(t *testing.T) {
	dir := writeFiles(t, map[string]string{"primary": "tktB\n", "tktB": "", "tktA": "\x05\x04\x00"})
	for name, want := range map[string]string{
		"DIR:" + dir:            "/tktB: the ticket cache is empty or damaged",
		"DIR::" + dir + "/tktA": "/tktA: the ticket cache is empty or damaged",
		"FILE:" + dir + "/none": "/none: no such file",
		"KEYRING:persistent:1":  "a KEYRING ticket cache cannot be read",
		"":                      "/tktA: ",
	} {
		t.Setenv("KRB5CCNAME", name)
		if _, err := loadTickets("FILE:" + dir + "/tkt%{null}A"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func FuzzProfile(f *testing.F) {
	f.Add(sampleProfile)
	f.Fuzz(func(t *testing.T, text string) {
		var p profile
		if err := p.parse(text, func(string) error { return nil }); err != nil {
			t.Fatal(err)
		}
		for _, r := range p {
			if len(r.path) < 2 || strings.Contains(r.value, "\n") {
				t.Errorf("got the relation %q", r)
			}
		}
		_, _ = p.clientConfig() // it may refuse a value, but must not panic
	})
}
