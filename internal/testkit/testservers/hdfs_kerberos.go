package testservers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const (
	// KerberosUser is the one principal that is not a service. It is no superuser.
	KerberosUser = "ada"

	realm    = "GOSTREAM.TEST"
	service  = "hdfs/localhost@" + realm
	krb5Conf = "krb5.conf"
)

// HDFSWithKerberos starts MIT's KDC and a secure HDFS with encrypted transfers,
// and runs kinit for KerberosUser. Env's KRB5_CONFIG is laid out as on Fedora,
// with the realm in an included folder.
func HDFSWithKerberos(t testing.TB) *Server {
	s, kdc := newServer(t), newServer(t)
	keytab := filepath.Join(kdc.dir, "keytab")
	realms := kdc.startKDC(keytab)
	s.check(os.WriteFile(filepath.Join(s.dir, krb5Conf), []byte(realms), 0o600))

	client := map[string]string{
		"hadoop.security.authentication":  "kerberos",
		"dfs.namenode.kerberos.principal": service,
		"dfs.data.transfer.protection":    "privacy",
	}
	properties := []string{
		"dfs.datanode.kerberos.principal=" + service, "dfs.web.authentication.kerberos.principal=HTTP/localhost@" + realm,
		"dfs.namenode.keytab.file=" + keytab, "dfs.datanode.keytab.file=" + keytab,
		"dfs.block.access.token.enable=true", "ignore.secure.ports.for.testing=true",
	}
	for name, value := range client {
		properties = append(properties, name+"="+value)
	}
	s.URL = "hdfs://127.0.0.1:" + s.startHDFS("single", 1, properties...)[0]
	s.Env = kdc.Env
	s.configure(client)
	return s
}

// startKDC puts every principal's key in keytab, and returns a plain krb5.conf for the realm.
func (s *Server) startKDC(keytab string) string {
	tools, address := s.installed("kerberos"), "127.0.0.1:"+s.freePorts(1)[0]
	write := func(name, text string) string {
		path := filepath.Join(s.dir, name)
		s.check(os.MkdirAll(filepath.Dir(path), 0o700))
		s.check(os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	realms := fmt.Sprintf("[libdefaults]\ndefault_realm = %s\nudp_preference_limit = 1\n[realms]\n%[1]s = {\nkdc = %s\n}\n", realm, address)
	included := filepath.Dir(write("krb5.conf.d/realm", realms))
	s.Env = []string{
		"KRB5_CONFIG=" + write(krb5Conf, "includedir "+included+"/\n[libdefaults]\ndns_lookup_realm = false\nrdns = false\n"+
			"dns_canonicalize_hostname = fallback\nqualify_shortname = \"\"\ndefault_ccache_name = KEYRING:persistent:%{uid}\n"),
		"KRB5CCNAME=FILE:" + filepath.Join(s.dir, "tickets"),
	}
	env := append([]string{"KRB5_KDC_PROFILE=" + write("kdc.conf", fmt.Sprintf(
		"[kdcdefaults]\nkdc_listen = %s\nkdc_tcp_listen = %[1]s\n[logging]\ndefault = STDERR\n"+
			"[realms]\n%s = {\ndatabase_name = %[3]s/database\nkey_stash_file = %[3]s/stash\n}\n", address, realm, s.dir))}, s.Env...)
	run := func(tool string, args ...string) error {
		cmd := exec.Command(filepath.Join(tools, tool), args...)
		cmd.Env = append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", tool, err, out)
		}
		return nil
	}
	s.check(run("sbin/kdb5_util", "create", "-s", "-P", Secret))
	for _, principal := range []string{service, "HTTP/localhost", KerberosUser} {
		s.check(run("sbin/kadmin.local", "addprinc", "-randkey", principal))
		s.check(run("sbin/kadmin.local", "ktadd", "-k", keytab, principal))
	}
	s.start(exec.Command(filepath.Join(tools, "sbin/krb5kdc"), "-n"), env...)
	s.await(func() error { return run("bin/kinit", "-k", "-t", keytab, KerberosUser) })
	return realms
}
