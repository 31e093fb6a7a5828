// Package codec reads and writes Hadoop's compression formats, and reads xz and lzop.
//
// A reader never yields a short result: data that is cut, damaged or followed
// by anything else ends in a *DamageError. Only a cut exactly between two
// members, frames or blocks leaves a valid file, and cannot be noticed.
package codec

import (
	"io"
	"path"
	"strings"
)

// A Codec names a compression format. The empty one leaves data as it is.
type Codec string

// The supported codecs. XZ and LZOP have no class, and must not be asked to encode; only NewFileWriter writes XZ.
const (
	Gzip    Codec = "gzip"
	Deflate Codec = "deflate"
	BZip2   Codec = "bzip2"
	Snappy  Codec = "snappy"
	LZ4     Codec = "lz4"
	Zstd    Codec = "zstd"
	XZ      Codec = "xz"
	LZOP    Codec = "lzop"
)

const classPackage = "org.apache.hadoop.io.compress."

// A spec is all that sets one codec apart.
type spec struct {
	codec            Codec
	extension, class string
	newDecoder       func() decoder
	// encode appends one complete stream.
	encode func(dst, src []byte) ([]byte, error)
	// blockBytes is what a writer gives to one core at a time.
	blockBytes int
	// workingBytes is roughly the memory that encode works in, or else the decoder.
	workingBytes int64
}

var specs = [...]spec{
	{Gzip, ".gz", "GzipCodec", newGzipDecoder, encodeGzip, 512 << 10, 1 << 20},
	{Deflate, ".deflate", "DefaultCodec", newZlibDecoder, encodeZlib, 512 << 10, 1 << 20},
	{BZip2, ".bz2", "BZip2Codec", newBZip2Decoder, encodeBZip2, bzip2BlockBytes, 32 * bzip2BlockBytes},
	{Snappy, ".snappy", "SnappyCodec", newSnappyDecoder, encodeSnappy, 4 * snappyChunkBytes, 128 << 10},
	{LZ4, ".lz4", "Lz4Codec", newLZ4Decoder, encodeLZ4, 4 * lz4ChunkBytes, 256 << 10},
	{Zstd, ".zst", "ZStandardCodec", newZstdDecoder, encodeZstd, zstdFrameBytes, 2 * zstdFrameBytes},
	{codec: XZ, extension: ".xz", newDecoder: newXZDecoder, workingBytes: smallWindow},
	{codec: LZOP, extension: ".lzo", newDecoder: newLZOPDecoder, workingBytes: 1 << 20},
}

// aliases are other extensions in use, and what each is short for.
var aliases = map[string]string{
	".bgz": ".gz", ".bgzf": ".gz", ".gzip": ".gz", ".zstd": ".zst",
	".tgz": ".tar.gz", ".tbz": ".tar.bz2", ".tbz2": ".tar.bz2", ".txz": ".tar.xz", ".tzst": ".tar.zst", ".tzo": ".tar.lzo",
}

// Unpacked returns the codec that a name implies and the name of what it decodes
// to: a.csv for a.csv.bgz, and a.tar for a.tgz. Without a codec the name stays.
func Unpacked(name string) (Codec, string) {
	extension := path.Ext(name)
	if usual, ok := aliases[strings.ToLower(extension)]; ok {
		name = strings.TrimSuffix(name, extension) + usual
	}
	c := ByFileName(name)
	return c, name[:len(name)-len(c.Extension())]
}

// ByFileName returns the codec that a name's extension stands for, in any letter case.
func ByFileName(name string) Codec {
	extension := path.Ext(name)
	for i := range specs {
		if strings.EqualFold(extension, specs[i].extension) {
			return specs[i].codec
		}
	}
	return ""
}

// ByClass returns the codec with this full Java class name.
func ByClass(class string) (Codec, bool) {
	if name, ok := strings.CutPrefix(class, classPackage); ok {
		for i := range specs {
			if name == specs[i].class && name != "" {
				return specs[i].codec, true
			}
		}
		if name == "DeflateCodec" {
			return Deflate, true
		}
	}
	return "", false
}

// Extension returns the end of a file's name, such as ".gz".
func (c Codec) Extension() string {
	if c == "" {
		return ""
	}
	return specs[c.index()].extension
}

// Class returns the full name of the codec's Java class.
func (c Codec) Class() string {
	if c == "" {
		return ""
	}
	return classPackage + specs[c.index()].class
}

// Encode appends src to dst as one complete stream.
func (c Codec) Encode(dst, src []byte) ([]byte, error) {
	if c == "" {
		return append(dst, src...), nil
	}
	return specs[c.index()].encode(dst, src)
}

// EncodeMemory estimates what it takes to hold and Encode size bytes.
func (c Codec) EncodeMemory(size int) int64 { return 2*int64(size) + specs[c.index()].workingBytes }

// StreamMemory estimates what one reader or writer holds even when SetMemory leaves it nothing.
func (c Codec) StreamMemory() int64 {
	if c == "" {
		return 0
	}
	return c.EncodeMemory(2 * specs[c.index()].blockBytes)
}

func (c Codec) index() int {
	for i := range specs {
		if specs[i].codec == c {
			return i
		}
	}
	panic("unknown codec " + c)
}

// An appender lets a library's writer append to a slice.
type appender struct{ data []byte }

func (a *appender) Write(p []byte) (int, error) {
	a.data = append(a.data, p...)
	return len(p), nil
}

// take returns the slice and forgets it, since appenders are pooled.
func (a *appender) take() (data []byte) {
	data, a.data = a.data, nil
	return data
}

// IsEOF reports whether err is io.EOF itself. An error that only wraps it,
// such as a dropped connection's, is no proper end.
func IsEOF(err error) bool { return err == io.EOF } //nolint:errorlint

// noEOF is for places where a stream may not end.
func noEOF(err error) error {
	if IsEOF(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}
