package store

import (
	"strconv"
	"testing"
)

func blockSizeOf(text string) (int64, error) {
	return BlockSize(map[string]string{"dfs.blocksize": text})
}

func FuzzBlockSize(f *testing.F) {
	for text, want := range map[string]int64{"": 0, "512": 512, " 128m ": 128 << 20, "2G": 2 << 30, "0": 0, "-1": 0, "m": 0, "8388608t": 0} {
		if got, err := blockSizeOf(text); got != want || (err != nil) != (want == 0 && text != "") {
			f.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, _ := blockSizeOf(text); size != 0 {
			if again, err := blockSizeOf(strconv.FormatInt(size, 10)); again != size {
				t.Errorf("%q is %d, which reads back as %d, %v", text, size, again, err)
			}
		}
	})
}
