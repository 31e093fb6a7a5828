package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "AWS_SECRET_ACCESS_KEY fs.s3a.session.token fs.azure.account.key.a.blob.core.windows.net PGPASSWORD db_pass OPENAI_KEY --api-key",
		false: "PATH PWD OLDPWD key tokens TOKENIZERS_PARALLELISM SORT_KEY MY_JOIN_KEY MIN_TOKEN_LENGTH TOKEN_FILE fs.s3a.aws.credentials.provider",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) is not %v", name, want)
			}
		}
	}
}

func TestMask(t *testing.T) {
	m := NewMasker("API_TOKEN=hunter2", "LONG_TOKEN=hunter2-and-more", "USE_TOKEN=true", "SORT_KEY=year", "PASSWORD=ab", "m.py --password 'sword fish' -v")
	for text, want := range map[string]string{
		"hunter2-and-more, hunter2":       "****, ****",
		"denied: sword fish":              "denied: ****",
		"PASSWORD=ab x":                   "PASSWORD=**** x",
		"env PASSWORD=a(b m.py":           "env PASSWORD=**** m.py",
		"m.py --token=a(b --secret 'c d'": "m.py --token=**** --secret ****",
		"connect(password='p q', port=1)": "connect(password=****, port=1)",
		"https://h/c?sv=1&sig=a%2Bb&se=2": "https://h/c?sv=1&sig=****&se=2",
		"s3a://id:se/cret@bucket/k":       "s3a://id:****@bucket/k",
		"redis://:s3cret@cache:6379/0":    "redis://:****@cache:6379/0",
		"mysql://u:p@ss@db/a@b":           "mysql://u:****@db/a@b",
		"Authorization: Bearer eyJhbGciO": "Authorization: Bearer ****",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"-mapper token.py", "key=value tokens=5", "token=line.split()[0]", "f(token=5, pass=2)", "KeyError: 'token'",
		"true for the year", "t.py --sig 0.05 --no-token --verbose", "the bearer of news", "hdfs://host:8020/a",
	} {
		if got := m.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestSecretsOfACommandAreKnownAlone(t *testing.T) {
	for _, command := range []string{
		"LC_ALL=C m.py --password hunter2", "API_TOKEN=hunter2 m.py", "-mapper=m.py --token=hunter2", "JAVA_OPTS=-Xmx1g -Ddb.password=hunter2",
	} {
		if got := NewMasker(command).Mask("denied: hunter2"); got != "denied: ****" {
			t.Errorf("after %q: got %q", command, got)
		}
	}
}

func TestOneSecretNeverUncoversAnother(t *testing.T) {
	m := NewMasker("PGPASSWORD=secret", "A_TOKEN=abcdef", "B_TOKEN=defghi")
	for text, want := range map[string]string{"m.py --secret hunter2": "m.py --**** ****", "abcdefghi": "****"} {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	got := Masker{}.Words([]string{"token.py", "DB_PASSWORD=a 'b", "--password", "c&d", "--pass", "2", "m.py --secret x1"})
	want := []string{"token.py", "DB_PASSWORD=****", "--password", "****", "--pass", "2", "m.py --secret ****"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzMaskHidesKnownValues(f *testing.F) {
	f.Add("a token=", "' --password x")
	f.Fuzz(func(t *testing.T, before, after string) {
		if got := NewMasker("TOKEN=hunter2", after).Mask(before + "hunter2" + after); strings.Contains(got, "hunter2") {
			t.Error(got)
		}
	})
}
