//go:build integration

package codec

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestToolsOutputIsRead(t *testing.T) {
	plain := slices.Concat(sampleText(1<<20), noise(100_000))
	for command, c := range map[string]Codec{
		"gzip": Gzip, "bzip2": BZip2, "zstd": Zstd, "zstd --long=27": Zstd,
		"lz4": LZ4, "lz4 -l": LZ4, "lz4 -B4 -BD -BX --no-frame-crc": LZ4,
		"zstd --long=31": Zstd, "pzstd -q": Zstd, "bgzip": Gzip,
		"xz -1": XZ, "xz -9 -T2 --block-size=300000 --check=sha256": XZ, "xz --x86 --delta --lzma2=preset=0 --check=none": XZ,
		"lzop": LZOP, "lzop -1 --crc32": LZOP, "lzop -7 -CC": LZOP, "lzop -F": LZOP,
	} {
		t.Run(command, func(t *testing.T) {
			words := append(strings.Fields(command), "-c")
			packed := filter(t, plain, words...)
			wantDecoded(t, c, slices.Concat(packed, filter(t, nil, words...), packed), slices.Concat(plain, plain))
			wantDamage(t, c, packed[:len(packed)-1])
		})
	}
}

func TestToolsReadOurOutput(t *testing.T) {
	for _, plain := range [][]byte{nil, sampleText(5 << 20)} {
		for _, c := range []Codec{Gzip, BZip2, Zstd} {
			if got := filter(t, compress(t, c, plain), string(c), "-dc"); !bytes.Equal(got, plain) {
				t.Errorf("%s read %d of %d bytes", c, len(got), len(plain))
			}
		}
	}
}
