package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func contents(c *Conf) map[string]string {
	all := map[string]string{}
	for _, name := range c.Names() {
		all[name] = c.Get(name)
	}
	return all
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadDir(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"first.xml": "\ufeff<?xml version=\"1.0\"?>\r\n" + `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			<property><name> mapred.reduce.tasks </name><value>2</value><final>true</final></property>
			<property><name>spaced</name><value> a &amp; <![CDATA[<b>]]> </value><description>x</description></property>
			<property name="kept" value="first"/>
			<xi:include href="sub/inner.xml"><xi:fallback><property name="unused" value="x"/></xi:fallback></xi:include>
			<xi:include href="absent.xml"><xi:fallback><property name="fallback" value="used"/></xi:fallback></xi:include>
		</configuration>`,
		"sub/inner.xml": `<configuration><xi:include href="leaf.xml"/></configuration>`,
		"sub/leaf.xml":  "<?xml version='1.0' encoding='ISO-8859-1'?><property name='leaf' value='caf\xe9'/>",
		"second.xml": `<configuration>
			<property name="mapreduce.job.reduces" value="9"/>
			<property><name>kept</name><value></value></property>
			<property name="fallback" value="replaced"/>
		</configuration>`,
	})
	c := New()
	if err := c.LoadDir(dir, "first.xml", "missing.xml", "second.xml"); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"mapreduce.job.reduces": "2", "spaced": " a & <b> ", "kept": "first", "leaf": "café", "fallback": "replaced"}
	if diff := cmp.Diff(want, contents(c)); diff != "" {
		t.Error(diff)
	}
	clone := c.Clone()
	clone.Set("mapred.reduce.tasks", "5")
	if c.Get("mapreduce.job.reduces") != "2" || clone.Get("mapreduce.job.reduces") != "5" {
		t.Error("Set must beat a final value, in the clone alone")
	}
}

func TestLoadFileErrors(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"cut.xml":      "<configuration>\n<property><name>a</name>",
		"plain.xml":    "a=b\n",
		"loop.xml":     `<configuration><xi:include href="loop.xml"/></configuration>`,
		"dangling.xml": `<configuration><xi:include href="absent.xml"/></configuration>`,
		"huge.xml":     strings.Repeat(" ", maxBytes+1),
	})
	for name, want := range map[string]string{
		"absent.xml":   "absent.xml: no such file",
		"cut.xml":      "cut.xml: XML syntax error on line 2",
		"plain.xml":    "plain.xml: not Hadoop's XML",
		"loop.xml":     "loop.xml include itself?",
		"dangling.xml": "absent.xml: no such file",
		"huge.xml":     "more than 16 MiB",
	} {
		if _, err := New().LoadFile(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("FULL", "north")
	t.Setenv("EMPTY", "")
	t.Setenv("HOME", "/home/ada")
	c := New()
	for name, value := range map[string]string{
		"a": "1", "b": "${a}2", "n1": "nested", "self": "x${self}", "ping": "${pong}", "pong": "${ping}", "mapreduce.job.name": "nightly",
	} {
		c.Set(name, value)
	}
	for text, want := range map[string]string{
		"${b}${a}":                              "121",
		"${n${a}}":                              "nested",
		"${a}${unknown}${a}":                    "1${unknown}${a}",
		"${} ${a b} $a ${a} ${":                 "${} ${a b} $a 1 ${",
		"${self}":                               "${self}",
		"${ping}":                               "${ping}",
		"${mapred.job.name}":                    "nightly",
		"${user.home}":                          "/home/ada",
		"${env.FULL}|${env.EMPTY}|${env.UNSET}": "north||${env.UNSET}",
		"${env.EMPTY:-d}|${env.EMPTY-d}|${env.UNSET-a-b}|${env.FULL:-d}": "d||a-b|north",
		strings.Repeat("${a}", 21):                                       strings.Repeat("1", 20) + "${a}",
	} {
		if got := c.Expand(text); got != want {
			t.Errorf("Expand(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("${a}/${b${a}}", "${b}${b}", "${a}${env.X:-y}")
	f.Fuzz(func(t *testing.T, text, a, b string) {
		c := New()
		c.Set("a", a)
		c.Set("b", b)
		before, _, _ := strings.Cut(text, "$")
		if got := c.Expand(text); !strings.HasPrefix(got, before) || FirstReference(text) == "" && got != text {
			t.Errorf("Expand(%q) = %q changed plain text", text, got)
		}
	})
}

func FuzzParseXML(f *testing.F) {
	f.Add([]byte(`<configuration><property><name>a</name><value>b</value><final>true</final></property><xi:include href="x"><xi:fallback/></xi:include></configuration>`))
	path := filepath.Join(f.TempDir(), "site.xml")
	f.Fuzz(func(t *testing.T, data []byte) {
		l := loader{conf: New()}
		if err := l.parse(path, data); err != nil {
			return
		}
		for _, name := range l.conf.Names() {
			if name == "" || name != strings.TrimSpace(name) || l.conf.Raw(name) == "" {
				t.Errorf("kept %q = %q", name, l.conf.Raw(name))
			}
		}
	})
}
