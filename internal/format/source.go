package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"gostream/internal/codec"
	"gostream/internal/format/archive"
	"gostream/internal/format/scan"
	"gostream/internal/hadoop/seqfile"
	"gostream/internal/store"
)

// A source is the decoded bytes of one file, and the range of it to be read.
// A piece has one source, or one for each file of its archive.
type source struct {
	member     string // the path inside the archive, if there is one
	open       scan.Opener
	start, end int64
	aligned    bool // start is known to lie between records
	header     []byte

	sequence bool  // it is a SequenceFile
	size     int64 // of a SequenceFile
}

const (
	// maxNesting stops an archive that holds itself.
	maxNesting  = 4
	unknownSize = -1
	headBytes   = 4
)

// packing returns a name's codec, and the extension of what that decodes to.
func packing(name string) (codec.Codec, string) {
	name = strings.ToLower(name)
	if path.Ext(name) == ".tgz" {
		return codec.Gzip, ".tar"
	}
	c := codec.ByFileName(name)
	return c, path.Ext(strings.TrimSuffix(name, c.Extension()))
}

func isArchive(name string) bool {
	_, extension := packing(name)
	return extension == ".tar" || extension == ".zip"
}

func (in Input) onlySequences() bool { return in.Kind == SequenceFile || in.Kind == SequenceFileAsText }

func (in Input) readsSequences() bool { return in.onlySequences() || in.Kind == Auto }

// wholeFile returns the piece that covers a file.
func (r *Reader) wholeFile(file store.Info) (Piece, error) {
	c, _ := packing(file.Path.Base())
	p := Piece{File: file, Length: file.Size, Packed: c != "" || isArchive(file.Path.Base())}
	if !p.Packed || !r.in.readsSequences() {
		return p, nil
	}
	// Some writers name a SequenceFile after the codec inside it.
	sequence, err := startsSequence(r.opener(p))
	p.Packed = !sequence
	return p, err
}

func startsSequence(open scan.Opener) (bool, error) {
	stream, err := open(0)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	_, sequence, err := peekSequence(stream)
	return sequence, err
}

// peekSequence reports whether content is a SequenceFile, and returns a reader of all of it.
func peekSequence(content io.Reader) (io.Reader, bool, error) {
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	sequence := len(head) == headBytes && seqfile.IsSequenceFile(head)
	return io.MultiReader(bytes.NewReader(head), content), sequence, err
}

func (r *Reader) eachSource(p Piece, visit func(source) error) error {
	open := r.opener(p)
	src := source{open: open, start: p.Start, end: p.Start + p.Length, size: p.File.Size, header: p.Header}
	switch {
	case p.Spool != "":
		src.aligned, src.size, src.end = true, p.Length, scan.NoEnd
	case p.First > 0:
		src.aligned, src.start = true, p.First
	}
	if !p.Packed {
		src.sequence = r.in.onlySequences()
		if r.in.Kind == Auto && (p.Spool == "" || p.Start == 0) {
			var err error
			if src.sequence, err = startsSequence(open); err != nil {
				return err
			}
		}
		return visit(src)
	}
	name := p.File.Path.Base()
	if r.in.Kind != NLine || isArchive(name) {
		src.end = scan.NoEnd
	}
	u := unpacker{r.in, src, visit, 0}
	if c, extension := packing(name); c == "" && extension == ".zip" {
		file := archive.ReaderAt{Open: open}
		defer file.Close()
		return archive.WalkZip(&file, src.size, u.member)
	}
	stream, err := open(0)
	if err != nil {
		return err
	}
	defer stream.Close()
	return u.unpack(name, stream, src.size)
}

// An unpacker finds the sources in content that can be read only once.
type unpacker struct {
	in    Input
	src   source
	visit func(source) error
	depth int
}

func (u unpacker) member(name string, content io.Reader, size int64) error {
	u.src.member = path.Join(u.src.member, name)
	u.depth++
	if err := u.unpack(name, content, size); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (u unpacker) unpack(name string, content io.Reader, size int64) error {
	c, extension := packing(name)
	content, sequence, err := u.in.peek(content)
	if err == nil && !sequence && c != "" {
		var decoded io.ReadCloser
		if decoded, err = c.NewReader(content); err != nil {
			return err
		}
		defer decoded.Close()
		size = unknownSize
		content, sequence, err = u.in.peek(decoded)
	}
	switch {
	case err != nil:
		return err
	case !sequence && u.depth >= maxNesting && isArchive(name):
		return fmt.Errorf("archives lie more than %d deep in one another; unpack them first", maxNesting)
	case !sequence && extension == ".tar":
		return archive.WalkTar(content, u.member)
	case !sequence && extension == ".zip":
		held, err := u.hold(content)
		if err != nil {
			return err
		}
		return archive.WalkZip(held, held.Size(), u.member)
	case sequence && size == unknownSize:
		held, err := u.hold(content)
		if err != nil {
			return err
		}
		content, size = held, held.Size()
	}
	src := u.src
	src.sequence, src.size = sequence || u.in.onlySequences(), size
	src.open = func(offset int64) (io.ReadCloser, error) {
		_, err := io.CopyN(io.Discard, content, offset)
		if errors.Is(err, io.EOF) {
			err = store.ErrChanged
		}
		return io.NopCloser(content), err
	}
	if err := u.visit(src); err != nil || !src.sequence {
		return err
	}
	// A SequenceFile is read by its size, and a checksum may wait past that.
	_, err = io.Copy(io.Discard, content)
	return err
}

// peek is peekSequence for the formats that read SequenceFiles.
func (in Input) peek(content io.Reader) (io.Reader, bool, error) {
	if !in.readsSequences() {
		return content, false, nil
	}
	return peekSequence(content)
}

// hold reads into memory what cannot be read without its size.
func (u unpacker) hold(content io.Reader) (*bytes.Reader, error) {
	limit := u.in.limit()
	data, err := io.ReadAll(io.LimitReader(content, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = fmt.Errorf("a packed zip or SequenceFile may have at most %s; unpack it first", humanize.IBytes(uint64(limit)))
	}
	return bytes.NewReader(data), err
}

// opener opens a piece's stored bytes, and meters them.
func (r *Reader) opener(p Piece) scan.Opener {
	return func(offset int64) (io.ReadCloser, error) {
		if p.Spool == "" {
			stream, err := r.stores.Open(r.ctx, p.File, offset)
			return metered{stream, r}, err
		}
		file, err := os.Open(p.Spool)
		if err != nil {
			return nil, err
		}
		if _, err := file.Seek(offset-p.Start, io.SeekStart); err != nil {
			return nil, cmp.Or(err, file.Close())
		}
		return metered{file, r}, nil
	}
}

type metered struct {
	io.ReadCloser
	r *Reader
}

func (m metered) Read(p []byte) (int, error) {
	if m.r.ctx.Err() != nil {
		return 0, context.Cause(m.r.ctx)
	}
	n, err := m.ReadCloser.Read(p)
	m.r.advance(int64(n))
	return n, err
}
