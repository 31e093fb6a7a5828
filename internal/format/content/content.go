// Package content says what a file is from its first bytes.
//
// It errs towards text: bytes of no known type are text, and so are lines that
// merely start with the letters of another type's signature.
package content

import (
	"io"
	"sync"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gostream/internal/codec"
)

// HeadBytes is how much of a file Identify looks at. It is the library's own
// limit, and reaches the names by which a workbook differs from a zip.
const HeadBytes = 4096

// A Kind says how a file has to be read.
type Kind int

// The kinds of content.
const (
	Text       Kind = iota // anything that is not known to be something else
	UTF16                  // text to be read through DecodeUTF16
	Compressed             // to be decoded with the Type's Codec, and identified again
	Tar
	Zip // but not a document that is stored as one, which is Binary
	Parquet
	Avro // an object container file
	SequenceFile
	Binary // known not to be text, and to be none of the above
)

// A Type is what a file's first bytes show it to be. The zero Type is plain text.
type Type struct {
	Kind Kind
	// Name completes "the file is ...", as in "an Excel workbook". It is empty for plain text.
	Name string
	// Codec is set for Compressed alone.
	Codec codec.Codec
	// Records is set for Text whose records are not lines: warc, vcf, sam, fastq or fasta.
	Records string
}

// Identify returns the type of a file, given its first HeadBytes bytes or all
// of a shorter one. It allocates nothing for text, and is safe for concurrent use.
func Identify(head []byte) Type {
	register()
	for found := mimetype.Detect(head); found != nil; found = found.Parent() {
		if t, ok := types[found.String()]; ok {
			return t
		}
	}
	return Type{}
}

// DecodeUTF16 converts text that starts with a UTF-16 byte order mark to UTF-8 without one.
func DecodeUTF16(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// types holds what each MIME type means here. It is filled by register.
var types map[string]Type

// register runs on first use, so that a command that reads no input pays nothing.
var register = sync.OnceFunc(func() {
	types = libraryTypes()
	all := signatures()
	// The library tries the signature that was added last first, and its own after all of these.
	for i := len(all) - 1; i >= 0; i-- {
		s := all[i]
		mime := "application/x-gostream-" + s.id
		types[mime] = s.is
		mimetype.Extend(func(head []byte, _ uint32) bool { return s.matches(head) }, mime, "")
	}
})
