package store

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"gostream/internal/bytesize"
)

const (
	// DefaultNameNodePort is the port of an hdfs:// URL that gives none.
	DefaultNameNodePort = "8020"
	// DefaultHDFSBlockSize is Hadoop's default for dfs.blocksize.
	DefaultHDFSBlockSize = 128 << 20
)

// A Cluster is a Store with what only real HDFS has.
type Cluster interface {
	// Measure returns file with the Size that a reader can reach, and with StillOpen set.
	Measure(ctx context.Context, file Info) (Info, error)
	// User returns the short name under which the name node knows this process. It does no I/O.
	User() string
	// TrashInterval returns the name node's own fs.trash.interval.
	TrashInterval(ctx context.Context) (time.Duration, error)
}

// cluster returns p's store if that is real HDFS and can be set up. Any operation on p says why it cannot.
func (s *Stores) cluster(p Path) (Cluster, bool) {
	if p.Scheme != "hdfs" || p.isEmbedded() {
		return nil, false
	}
	store, _ := s.store(p.root())
	cluster, ok := store.(Cluster)
	return cluster, ok
}

// Measure returns file with the Size that a reader can reach. Call it before
// reading what Stat or List described: a name node does not count the bytes
// that a writer has flushed to a file that is still open. In other stores it does nothing.
func (s *Stores) Measure(ctx context.Context, file Info) (Info, error) {
	cluster, ok := s.cluster(file.Path)
	if !ok || file.IsDir() {
		return file, nil
	}
	measured, err := cluster.Measure(ctx, file)
	if err != nil {
		return file, Fail("open", file.Path, err)
	}
	return measured, nil
}

// OpenWhole measures a file and reads all of it.
func (s *Stores) OpenWhole(ctx context.Context, file Info) (io.ReadCloser, error) {
	file, err := s.Measure(ctx, file)
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, file, 0)
}

// home returns the user's directory in the store of p, which is not local.
func (s *Stores) home(p Path) Path {
	if cluster, ok := s.cluster(p); ok {
		return p.root().Join("user", cluster.User())
	}
	return p.root().Join("user", UserName())
}

// A Trash is where the file shell puts what it removes.
type Trash struct {
	Dir Path
	// Interval is how long things stay there at least. Zero means that they are deleted at once.
	Interval time.Duration
}

// Trash returns the user's trash in p's store. Only HDFS has one, real or
// embedded. As in Hadoop, a name node's setting beats the client's.
func (s *Stores) Trash(ctx context.Context, p Path) (Trash, error) {
	if p.Scheme != "hdfs" {
		return Trash{}, nil
	}
	trash := Trash{Dir: s.home(p).Join(".Trash")}
	if cluster, ok := s.cluster(p); ok {
		var err error
		if trash.Interval, err = cluster.TrashInterval(ctx); err != nil || trash.Interval > 0 {
			return trash, Fail("find the trash for", p, err)
		}
	}
	if text := strings.TrimSpace(s.config.Properties["fs.trash.interval"]); text != "" {
		const longest = 1e8 // minutes; a Duration holds little more
		minutes, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return trash, fmt.Errorf("fs.trash.interval is %q, which is not a number of minutes", text)
		}
		trash.Interval = time.Duration(max(min(minutes, longest), 0) * float64(time.Minute))
	}
	return trash, nil
}

// BlockSize returns dfs.blocksize in bytes, or 0 if it is not set.
func BlockSize(properties map[string]string) (int64, error) {
	text := strings.TrimSpace(properties["dfs.blocksize"])
	if text == "" {
		return 0, nil
	}
	n, err := bytesize.Parse(text)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("dfs.blocksize is %q, which is not a size such as 134217728 or 128m", text)
	}
	return n, nil
}

// NameNodeAddress returns HOST[:PORT] as host:port, the form in which two are compared.
func NameNodeAddress(authority string) string {
	if _, _, err := net.SplitHostPort(authority); err != nil {
		authority += ":" + DefaultNameNodePort
	}
	return strings.ToLower(authority)
}

// withoutEmbeddedHost takes the host off the root of a name node that is declared to be the embedded store.
func (c Config) withoutEmbeddedHost(root Path) Path {
	if root.Scheme == "hdfs" && slices.Contains(c.Embedded, NameNodeAddress(root.Host)) {
		root.Host = ""
	}
	return root
}

// HasNameNode reports whether the default file system is real HDFS.
func (c Config) HasNameNode() bool {
	root, err := New(c).defaultRoot(c.DefaultFS)
	return err == nil && root.Scheme == "hdfs" && !root.isEmbedded()
}
