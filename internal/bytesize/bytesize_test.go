package bytesize

import (
	"strconv"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "4096": 4096, "64M": 64 << 20, "64mb": 64 << 20, "1.5G": 3 << 29, "2GiB": 2 << 30, " 1 k ": 1024, "7B": 7} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "M", "-1G", "1,5G", "1X", "1e3", "9E", "50%"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %d, want an error", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1.5GiB")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := Parse(text)
		if err != nil || size > 1<<53 {
			return
		}
		if again, err := Parse(strconv.FormatInt(size, 10)); size < 0 || err != nil || again != size {
			t.Errorf("%q is %d, which reads back as %d, %v", text, size, again, err)
		}
	})
}
