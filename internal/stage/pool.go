package stage

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// A Pool hands out working directories, and uses each again once it is
// released. It is safe for concurrent use. The caller removes its root.
type Pool struct {
	layout   Layout
	root     string
	contents func() (*contents, error)
	built    atomic.Int64

	mu   sync.Mutex
	idle []*Dir
	// running counts the directories in use, and acquired all uses so far.
	running, acquired int
}

// contents is what all directories of a pool hold.
type contents struct {
	manifest   *manifest
	top        *plan
	tracked    []string // the paths of which Left.Read tells
	onDemand   bool     // some folder gains links while tasks run
	showsReads bool     // the file system keeps access times
}

// NewPool returns a pool whose directories lie below root, which is its alone. It touches nothing yet.
func NewPool(l Layout, root string) *Pool {
	p := &Pool{layout: l, root: root}
	p.contents = sync.OnceValues(p.load)
	return p
}

func (p *Pool) load() (c *contents, err error) {
	c = &contents{}
	if c.manifest, err = p.layout.readManifest(); err != nil {
		return nil, err
	}
	if c.top, err = p.layout.plan(c.manifest); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(p.root, 0o777); err != nil {
		return nil, err
	}
	c.tracked = trackedPaths(c.manifest, c.top)
	c.top.walk(func(p *plan) { c.onDemand = c.onDemand || p.unlinked != nil })
	c.showsReads = (len(c.tracked) > 0 || c.onDemand) && showsReads(p.root)
	if p.layout.LaunchDir != "" {
		err = os.Symlink(p.layout.LaunchDir, filepath.Join(p.root, launchAlias))
	}
	return c, err
}

// A Dir is the private, writable space of one running task.
type Dir struct {
	Work   string // the working directory
	Tmp    string // $TMPDIR, empty
	Output string // $mapreduce_task_output_dir, empty

	pool             *Pool
	contents         *contents
	top, tmp, output *folder
	tracked          []string // the paths of which Left.Read tells
	linker           *linker

	// These describe the start of the present use.
	number       int              // among the pool's
	joinedOthers bool             // another task was running
	absolute     map[string]watch // see manifest.Absolute
}

// Left describes what an attempt left behind. All its files are in the one folder Dir.
type Left struct {
	Dir    string   // the keep of Release
	Output []string // names in OutputDir, which holds no links
	Files  []Change // by path
	// Read lists, in order, the files that the attempt may have read, among those about which the layout asks.
	Read []string
	// ReadIsGuess means that Read has them all, because the file system keeps no access times.
	ReadIsGuess bool
}

// OutputDir holds what the attempt wrote to $mapreduce_task_output_dir.
func (l Left) OutputDir() string { return filepath.Join(l.Dir, keptOutput) }

// Acquire returns a directory that no other task uses.
func (p *Pool) Acquire() (d *Dir, err error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		d, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if d == nil {
		if d, err = p.build(); err != nil {
			return nil, fmt.Errorf("prepare a working directory: %w", err)
		}
	}
	d.watchAbsolute()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running, p.acquired = p.running+1, p.acquired+1
	d.number, d.joinedOthers = p.acquired, p.running > 1
	return d, nil
}

// endUse reports whether another task ran at any time during d's.
func (p *Pool) endUse(d *Dir) (overlapped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	return d.joinedOthers || p.acquired > d.number
}

func (p *Pool) build() (*Dir, error) {
	c, err := p.contents()
	if err != nil {
		return nil, err
	}
	top := filepath.Join(p.root, strconv.FormatInt(p.built.Add(1), 10))
	d := &Dir{pool: p, contents: c, Work: filepath.Join(top, c.manifest.Work), Tmp: top + "-tmp", Output: top + "-output"}
	own := c.top
	if d.tracked = slices.Clip(c.tracked); c.onDemand {
		own = own.clone()
	}
	d.top, d.tmp, d.output = newFolder(top, own), newFolder(d.Tmp, newPlan(".", 0o700)), newFolder(d.Output, newPlan(".", 0o700))
	if c.manifest.InLaunchDir && p.layout.LaunchDir != "" {
		d.Work = p.layout.LaunchDir
	}
	d.linker = newLinker(d)
	if err := d.restore(true); err != nil {
		return nil, err
	}
	if err := d.linker.searchLists(); err != nil {
		return nil, err
	}
	return d, d.resetReads()
}

// Release ends a successful task's use of d, whose processes must be gone. It
// moves what the task has left to the folder keep, which it makes only if
// there is something. With keep empty it discards that.
func (d *Dir) Release(keep string) (Left, error) { return d.release(keep, true) }

// Abandon is Release for a task that has failed. Only the lines that it added to logs are kept.
func (d *Dir) Abandon(keep string) (Left, error) { return d.release(keep, false) }

func (d *Dir) release(keep string, succeeded bool) (Left, error) {
	d.linker.mu.Lock()
	defer d.linker.mu.Unlock()
	var conflict error // fails a task whose programs succeeded
	if overlapped := d.pool.endUse(d); succeeded {
		conflict = cmp.Or(d.checkAbsolute(overlapped), d.linker.checkListing())
	}
	c := &collector{dir: d, left: Left{Dir: keep, Read: d.reads(), ReadIsGuess: !d.contents.showsReads}, succeeded: succeeded && conflict == nil}
	err := c.collect()
	if d.linker.endTask(); err == nil {
		// A cache may be of modules that this task made, and hides the reading of the others.
		err = d.restore(c.touched || d.contents.manifest.TracksReads)
	}
	if err == nil {
		// Not only what the task read: checking a folder that it has touched reads every link there.
		err = d.resetReads()
	}
	if err != nil {
		return Left{}, fmt.Errorf("collect the task's files: %w", err)
	}
	slices.Sort(c.left.Output)
	d.pool.mu.Lock()
	defer d.pool.mu.Unlock()
	d.pool.idle = append(d.pool.idle, d)
	return c.left, conflict
}

func (d *Dir) restore(dropCaches bool) error {
	if err := d.top.restore(dropCaches); err != nil {
		return err
	}
	for _, f := range []*folder{d.tmp, d.output} {
		if err := f.restore(true); err != nil {
			return err
		}
	}
	return nil
}
