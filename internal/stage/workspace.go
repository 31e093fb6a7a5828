package stage

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gostream/internal/stage/named"
	"gostream/internal/store"
)

// Config describes the files of one job.
type Config struct {
	Snapshot  string // as Snapshot and AddScripts have filled it
	Shipped   []Item // what options put there
	LaunchDir string
	// ClusterRules gives tasks the snapshot alone, and drops what they change.
	ClusterRules bool
	// Remote means that the snapshot leaves this machine. It then holds no file that nothing names, since that may be private.
	Remote bool
	// Inputs yields the absolute names of the job's local input files, which are never copied. It may be nil.
	Inputs iter.Seq[string]
	// Reserved are absolute paths that belong to the job, such as its output. They are never copied, and no task's file goes there.
	Reserved []string
	// TrackReads makes each Left list the files that its task read.
	TrackReads bool
	// DryRun changes nothing in the launch directory. Later tasks see the changes all the same.
	DryRun bool
	Warn   func(text string)
}

// A Workspace is the launch directory as one job's tasks see and change it.
//
// For each phase, the maps or the reduces of a step, call View before its
// tasks start and EndPhase once all have ended. After a step that succeeded,
// call Prepare, publish the step's output, and Commit the delivery. Until
// then the launch directory gains nothing but lines in logs.
//
// Its methods are not safe for concurrent use.
type Workspace struct {
	config   Config
	launch   string                 // without links, since .. leads to the real parent
	reserved []string               // Config.Reserved, relative to launch
	byOption map[string]bool        // the names of Config.Shipped
	inputs   func() map[string]bool // Config.Inputs and their folders, by path

	views  []*View
	copies map[string]snapshotCopy // the latest of each path
	made   int                     // files in the snapshot's own folder
	// pending holds the changes that later tasks see, and that are not yet delivered.
	pending   map[string]pendingChange
	delivered map[string]bool      // the paths that this job has changed in the launch directory
	toOutput  []Move               // for the output's _files
	outcomes  map[outcome][]string // paths, for Notes
}

// A snapshotCopy is a file of the launch directory as it was when tasks were given it.
type snapshotCopy struct {
	source   string // in the snapshot
	original fs.FileInfo
}

// NewWorkspace touches nothing yet.
func NewWorkspace(c Config) *Workspace {
	w := &Workspace{
		config: c, launch: store.RealName(c.LaunchDir), byOption: map[string]bool{},
		copies: map[string]snapshotCopy{}, pending: map[string]pendingChange{}, delivered: map[string]bool{}, outcomes: map[outcome][]string{},
	}
	for _, item := range c.Shipped {
		w.byOption[item.Name] = true
	}
	for _, name := range c.Reserved {
		w.reserved = append(w.reserved, w.relative(store.RealName(name)))
	}
	w.inputs = sync.OnceValue(w.listInputs)
	return w
}

func (w *Workspace) listInputs() map[string]bool {
	paths, folders := map[string]bool{}, map[string]string{}
	if w.config.Inputs != nil {
		for name := range w.config.Inputs {
			dir, base := filepath.Split(name)
			if _, known := folders[dir]; !known {
				folders[dir] = w.relative(store.RealName(filepath.Clean(dir)))
				paths[folders[dir]], paths[w.relative(dir)] = true, true
			}
			if paths[filepath.Join(folders[dir], base)] = true; strings.HasPrefix(dir, w.launch+"/") {
				paths[name[len(w.launch)+1:]] = true
			}
		}
	}
	return paths
}

func (w *Workspace) relative(name string) string {
	path, _ := filepath.Rel(w.launch, name) // both are absolute
	return path
}

func (w *Workspace) real(path string) string { return filepath.Join(w.launch, path) }

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func (w *Workspace) isReserved(path string) bool {
	return slices.ContainsFunc(w.reserved, func(dir string) bool { return !isAbove(dir) && within(path, dir) })
}

func (w *Workspace) isShipped(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return w.byOption[top]
}

// locate returns where the file that a task would know by a relative path is now, or "" if it has been removed.
func (w *Workspace) locate(path string) string {
	path = canonical(w.launch, path)
	shipped := filepath.Join(w.config.Snapshot, path)
	if change, ok := w.pending[path]; ok {
		switch change.Kind {
		case Written:
			return change.local
		case Moved:
			return w.real(change.Target)
		case Removed, Unlinked:
			return ""
		}
	}
	switch local := filepath.IsLocal(path); {
	case local && (w.config.ClusterRules || w.isShipped(path) || !w.delivered[path] && isRegular(shipped)):
		return shipped
	case w.config.ClusterRules:
		return ""
	}
	return w.real(path)
}

// Scan returns what the programs name, as the files are now.
func (w *Workspace) Scan(p named.Programs) *named.Set { return named.Find(p, w.locate) }

// View takes the files that the programs name as they are now, with the changes of the phases that have ended.
func (w *Workspace) View(ctx context.Context, p named.Programs) (*View, error) {
	v := &View{Layout: Layout{Shipped: w.config.Snapshot}, Names: &named.Set{}, workspace: w}
	if w.config.ClusterRules && !w.config.TrackReads {
		return v, nil
	}
	v.Names = w.Scan(p)
	if !w.config.ClusterRules {
		v.Layout.LaunchDir = w.launch
	}
	if err := newBuilder(ctx, v).build(); err != nil {
		return nil, fmt.Errorf("prepare the tasks' files: %w", err)
	}
	// Phases that see the same have one layout, and so share a pool's directories.
	if n := len(w.views); n > 0 && reflect.DeepEqual(w.views[n-1].manifest, v.manifest) {
		v.Layout = w.views[n-1].Layout
		return v, nil
	}
	name, err := w.newOwnFile()
	if err == nil {
		v.Layout.Manifest, w.views = name, append(w.views, v)
		err = v.manifest.write(filepath.Join(w.config.Snapshot, name))
	}
	return v, err
}

// newOwnFile returns an unused name, relative to the snapshot.
func (w *Workspace) newOwnFile() (name string, err error) {
	if w.made++; w.made == 1 {
		err = os.MkdirAll(filepath.Join(w.config.Snapshot, ownFolder), 0o777)
	}
	return fmt.Sprint(ownFolder, "/", w.made), err
}
