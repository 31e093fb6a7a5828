package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sort"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"
)

// Config says what paths mean.
type Config struct {
	// DefaultFS owns paths without a scheme. "" and "file:///" are local, and
	// "hdfs:///" is the embedded store unless Properties name a name node.
	DefaultFS string
	// WorkDir is where relative local paths start: an absolute path, or "" for the process's own.
	WorkDir string
	// Properties is Hadoop's configuration: name services, endpoints and keys.
	Properties map[string]string
	// Embedded lists the name nodes that are the embedded store, as NameNodeAddress spells them.
	Embedded []string
	// DeepGlobs makes ** in a pattern reach every depth. To Hadoop it means *.
	DeepGlobs bool
}

// A Driver sets up the store at root. It leaves connecting to the first operation.
type Driver func(root Path, properties map[string]string) (Store, error)

var drivers sync.Map // by scheme

// Register makes driver serve the URLs with these schemes.
func Register(driver Driver, schemes ...string) {
	for _, scheme := range schemes {
		drivers.Store(scheme, driver)
	}
}

// Stores sends each operation to the store that its path names. It is safe for concurrent use.
type Stores struct {
	config Config

	mu   sync.Mutex
	open map[Path]Store // by root
	wrap []func(Store) Store
}

// New does no I/O: each store is opened when first used.
func New(config Config) *Stores { return &Stores{config: config, open: map[Path]Store{}} }

// Intercept puts every store, open or not yet, behind wrap. Tests inject faults with it.
func (s *Stores) Intercept(wrap func(Store) Store) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wrap = append(s.wrap, wrap)
	for root, store := range s.open {
		s.open[root] = wrap(store)
	}
}

// Close ends all connections.
func (s *Stores) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, store := range s.open {
		err = errors.Join(err, store.Close())
	}
	clear(s.open)
	return err
}

func (s *Stores) store(root Path) (Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if store, ok := s.open[root]; ok {
		return store, nil
	}
	store, err := s.setUp(root)
	if err != nil {
		return nil, err
	}
	for _, wrap := range s.wrap {
		store = wrap(store)
	}
	s.open[root] = store
	return store, nil
}

func (s *Stores) setUp(root Path) (Store, error) {
	switch {
	case root.IsLocal():
		return &disk{files: osFiles{}}, nil
	case root.isEmbedded():
		return openEmbedded(s.config.Properties)
	}
	driver, ok := drivers.Load(root.Scheme)
	if !ok {
		return nil, fmt.Errorf("No FileSystem for scheme %q", root.Scheme)
	}
	return driver.(Driver)(root, s.config.Properties)
}

// call runs an operation on p's store, and names p in its error.
func call[T any](s *Stores, op string, p Path, f func(Store) (T, error)) (result T, err error) {
	if !p.OnDisk() && !utf8.ValidString(p.Name) {
		return result, Fail(op, p, errors.New("names in this store must be valid UTF-8"))
	}
	store, err := s.store(p.root())
	if err == nil {
		result, err = f(store)
	}
	if err != nil {
		var none T // a store's nil pointer would make an interface that is not nil
		return none, Fail(op, p, err)
	}
	return result, nil
}

func (s *Stores) do(op string, p Path, f func(Store) error) error {
	_, err := call(s, op, p, func(store Store) (struct{}, error) { return struct{}{}, f(store) })
	return err
}

// Stat describes a file, following links. A path that leads through a file does not exist.
func (s *Stores) Stat(ctx context.Context, p Path) (Info, error) {
	return call(s, "stat", p, func(store Store) (Info, error) { return store.Stat(ctx, p) })
}

// Lstat is like Stat, but describes a link itself.
func (s *Stores) Lstat(ctx context.Context, p Path) (Info, error) {
	return call(s, "stat", p, func(store Store) (Info, error) { return store.Lstat(ctx, p) })
}

// List returns a directory's entries by name. It follows links, and lists one
// that leads nowhere with fs.ModeSymlink.
func (s *Stores) List(ctx context.Context, dir Path) ([]Info, error) {
	entries, err := call(s, "list", dir, func(store Store) ([]Info, error) { return store.List(ctx, dir) })
	sortByName(entries)
	return entries, err
}

func sortByName(files []Info) {
	// By index, since an Info is too large to copy for each comparison. In a
	// bucket, a file and a directory can have the same name.
	sort.Slice(files, func(i, j int) bool {
		a, b := &files[i], &files[j]
		return cmp.Or(strings.Compare(a.Path.Name, b.Path.Name), cmp.Compare(a.Mode, b.Mode)) < 0
	})
}

// Open reads from offset up to file.Size, or a pipe or device to its end.
// Opening or reading fails with ErrChanged if the file has shrunk, or been
// replaced or rewritten; it may grow. A remote read that breaks is resumed.
// Closing early is cheap.
func (s *Stores) Open(ctx context.Context, file Info, offset int64) (io.ReadCloser, error) {
	if file.IsDir() {
		return nil, Fail("open", file.Path, syscall.EISDIR)
	}
	return call(s, "open", file.Path, func(store Store) (io.ReadCloser, error) { return store.Open(ctx, file, offset) })
}

// Create starts a file, and makes any missing parents.
func (s *Stores) Create(ctx context.Context, p Path, opts CreateOptions) (Writer, error) {
	return call(s, "create", p, func(store Store) (Writer, error) { return store.Create(ctx, p, opts) })
}

// Append adds to a file, or creates it. Unlike a new file's, the bytes may
// show before Commit. On object stores it is errors.ErrUnsupported.
func (s *Stores) Append(ctx context.Context, p Path) (Writer, error) {
	return call(s, "append to", p, func(store Store) (Writer, error) { return store.Append(ctx, p) })
}

// MkdirAll makes a directory and its parents, unless they exist.
func (s *Stores) MkdirAll(ctx context.Context, dir Path) error {
	return s.do("mkdir", dir, func(store Store) error { return store.MkdirAll(ctx, dir) })
}

// Rename moves a file or directory atomically into an existing directory, and
// never replaces anything. Where that takes a copy, as it always does on an
// object store, it gives ErrCrossStore.
func (s *Stores) Rename(ctx context.Context, from, to Path) error {
	return s.do("rename "+from.String()+" to", to, func(store Store) error {
		switch {
		case from.root() != to.root():
			return ErrCrossStore
		case from == to:
			return syscall.EEXIST
		case from.Contains(to):
			return errors.New("cannot move a directory into itself")
		}
		return store.Rename(ctx, from, to)
	})
}

// Remove removes a file, a link or an empty directory.
func (s *Stores) Remove(ctx context.Context, p Path) error {
	if p.IsRoot() {
		return Fail("remove", p, ErrRoot)
	}
	return s.do("remove", p, func(store Store) error { return store.Remove(ctx, p) })
}

// RemoveAll removes p and all below it, following no links. A missing path is no error.
func (s *Stores) RemoveAll(ctx context.Context, p Path) error {
	if p.IsRoot() {
		return Fail("remove", p, ErrRoot)
	}
	return s.do("remove", p, func(store Store) error { return store.RemoveAll(ctx, p) })
}

// Chmod sets permissions. On object stores it is errors.ErrUnsupported.
func (s *Stores) Chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	return s.do("chmod", p, func(store Store) error { return store.Chmod(ctx, p, mode) })
}

// Chown sets the owner and the group; "" leaves either as it is.
// On object stores it is errors.ErrUnsupported.
func (s *Stores) Chown(ctx context.Context, p Path, owner, group string) error {
	return s.do("chown", p, func(store Store) error { return store.Chown(ctx, p, owner, group) })
}

// SyncDir makes a directory's entries durable, in stores where that takes a step of its own.
func (s *Stores) SyncDir(ctx context.Context, dir Path) error {
	return s.do("sync", dir, func(store Store) error { return store.SyncDir(ctx, dir) })
}

// CanRename reports whether p's store has Rename. Object stores do not.
func (s *Stores) CanRename(p Path) bool { return p.IsLocal() || p.Scheme == "hdfs" }
