package blob

import (
	"context"
	"crypto/rand"
	"io"
	"strings"
	"time"

	"gostream/internal/store"
)

const (
	// fullPage is the longest page of a listing that S3 and GCS give.
	fullPage    = 1000
	contentType = "application/octet-stream"
	// writeIDKey is the metadata that holds a target's writeID. Azure allows no hyphen in it, and proxies drop underscores.
	writeIDKey = "gostreamwrite"
)

// A cloud is one bucket, as its SDK reaches it. Keys go out exactly as they are.
// Errors are explained, and all methods but get repeat a request whose failure may pass.
type cloud interface {
	head(ctx context.Context, key string) (object, error)
	// list returns a page, and a token for the next unless it is the last. The first token is "".
	list(ctx context.Context, q listing, token string) (page []object, next string, err error)
	// get makes one request for count bytes, as they are stored, whatever their Content-Encoding.
	get(ctx context.Context, key string, offset, count int64) (download, error)

	// partSize says how large an upload's part of this number must be, unless it is the last.
	partSize(number int) int64
	// put writes an object that fits in one part.
	put(ctx context.Context, to target, content *part) error
	startUpload(ctx context.Context, to target) (upload, error)
	// copy has the server copy an object, in place of any that has the target's key.
	copy(ctx context.Context, from object, to target) error
	delete(ctx context.Context, key string) error

	// markDir and unmarkDir take a directory's key without a slash at the end.
	markDir(ctx context.Context, key string) error
	unmarkDir(ctx context.Context, key string) error
}

// An upload builds one object from parts. Nothing shows until it is finished. It is used by one goroutine at a time.
type upload interface {
	// send takes the parts in order, and becomes responsible for discarding them.
	send(ctx context.Context, p *part) error
	finish(ctx context.Context) error
	// close comes last, and frees what the upload holds here and, unless it is finished, on the server.
	close(ctx context.Context)
}

// A target is the object that one write creates.
type target struct {
	key string
	// Without replace, the server must refuse the write if the key is taken.
	replace bool
	// writeID is random and stored with the object, so that the writer can recognise it.
	writeID string
}

func newTarget(p store.Path, replace bool) target {
	return target{key: keyOf(p), replace: replace, writeID: rand.Text()}
}

// markerTarget is the marker that S3 and GCS keep inside a directory. Any writer's will do, so it has no ID.
func markerTarget(key string) target { return target{key: key + "/", replace: true} }

func (t target) metadata() map[string]string {
	if t.writeID == "" {
		return nil
	}
	return map[string]string{writeIDKey: t.writeID}
}

// An object is described by a server, or stands for a prefix in a listing.
type object struct {
	key      string
	isMarker bool // a directory's, though its key has no slash at the end
	size     int64
	modified time.Time
	version  string
	writeID  string // only from head
}

func (o object) isDir() bool { return o.isMarker || strings.HasSuffix(o.key, "/") }

// isLegacyMarker recognises the empty NAME_$folder$ that EMR and s3n write beside a directory. Hadoop's listings hide it.
func (o object) isLegacyMarker() bool { return o.size == 0 && strings.HasSuffix(o.key, "_$folder$") }

// isDirType recognises the content types with which some servers and tools mark a directory.
func isDirType(contentType string) bool {
	return contentType == "application/x-directory" || contentType == "httpd/unix-directory"
}

// A listing is a request for the objects whose keys start with a prefix.
type listing struct {
	prefix    string
	delimiter string // "/" folds each subdirectory into one object
	pageSize  int
}

// A download is the reply to a ranged read.
type download struct {
	body         io.ReadCloser
	version      string
	contentRange string // "" if the server sent the whole object
	isSized      bool   // the reply has a Content-Length
}

func unquote(etag string) string { return strings.Trim(etag, `"`) }

// value returns what an optional field of a reply holds, or zero.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

// optional leaves an empty field out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
