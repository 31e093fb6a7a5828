// Package task runs one attempt at a map or reduce task, from a Spec to a
// Result. The same code runs in the job's own process and on a cluster's
// nodes, so both types hold only what encoding/gob can carry.
//
// An attempt writes only under the names in its Spec. Making its work count
// is the scheduler's business.
package task

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"sync/atomic"
	"time"

	"gostream/internal/command"
	"gostream/internal/format"
	"gostream/internal/hadoop/writable"
	"gostream/internal/job"
	"gostream/internal/shuffle"
	"gostream/internal/stage"
	"gostream/internal/stage/named"
	"gostream/internal/status"
	"gostream/internal/store"
)

// A Role is the place of a program in a task.
type Role string

// The roles. All but the reducer belong to map tasks.
const (
	Mapper      Role = "mapper"
	Partitioner Role = "partitioner"
	Combiner    Role = "combiner"
	Reducer     Role = "reducer"
)

// Roles lists them in the order in which records meet them.
var Roles = []Role{Mapper, Partitioner, Combiner, Reducer}

// Kind returns the kind of task that runs the program.
func (r Role) Kind() status.Kind {
	if r == Reducer {
		return status.Reduce
	}
	return status.Map
}

// A Step is what all tasks of one map and reduce share. It does not change once they start.
type Step struct {
	Number   int                      // from 1
	Job      *job.Step                // what the user has asked of it
	Commands map[Role]command.Command // for the roles that programs, not classes, play
	// OtherMappers are those of the branches after the first; zero for a class. For picks one.
	OtherMappers []command.Command
	Branch       int // as For has chosen it
	Layout       stage.Layout
	Mapped       writable.Schema // of the mapper's output, if there are reducers
	Shuffled     writable.Schema // the same after any combiner
	Environ      []string        // as inherited
	Details      bool            // results carry what a report shows
	Shrink       bool            // the maps fold what they can for a built-in reducer
	Tap          Tap
	Maps         int
	Inputs       []string
	Output       string
}

// For returns the step as the map tasks of one of its job's branches see it.
func (s *Step) For(branch int) *Step {
	one := *s
	one.Job, one.Branch, one.OtherMappers = s.Job.For(branch), branch, nil
	if branch > 0 {
		one.Commands = maps.Clone(s.Commands)
		if one.Commands[Mapper] = s.OtherMappers[branch-1]; one.Job.Mapper.Class != "" {
			delete(one.Commands, Mapper)
		}
	}
	return &one
}

// CommandsOf returns the commands that tasks of one kind run, in the order in which records meet them.
func (s *Step) CommandsOf(kind status.Kind) (commands []command.Command) {
	for _, role := range Roles {
		if role.Kind() == kind {
			if commands = append(commands, s.Commands[role]); role == Mapper {
				commands = append(commands, s.OtherMappers...)
			}
		}
	}
	return commands
}

// Programs returns what the tasks of one kind run.
func (s *Step) Programs(kind status.Kind) (p named.Programs) {
	for _, c := range s.CommandsOf(kind) {
		for _, stage := range c.Stages {
			p.Commands = append(p.Commands, append([]string{stage.Path}, stage.Args[1:]...))
		}
	}
	p.Environ, p.Given = s.Job.SharedEnviron(s.Environ, kind)
	return p
}

// A Tap diverts one role's input to Live.Stdout, in place of running its program.
// With Run the program runs, and its output is diverted. The zero Tap does nothing.
type Tap struct {
	Role Role
	Run  bool
}

// Diverts reports whether the tap is in tasks of this kind.
func (t Tap) Diverts(kind status.Kind) bool { return t.Role != "" && t.Role.Kind() == kind }

// A Spec describes one attempt.
type Spec struct {
	Step    *Step
	Attempt status.Attempt

	// The input is one of these, by the attempt's kind.
	Split  format.Split
	Branch int // of the job, to which Split belongs
	Join   *shuffle.Join
	Source shuffle.Source
	// Stretch, unless nil, narrows Split under -spread map.
	Stretch *Stretch

	// The output goes to Sink if reducers are to read it, and otherwise to Part.
	Sink shuffle.Sink
	Part Part
	Keep string // a folder for files that programs leave; without one they are dropped

	// Header starts a reducer's part, if the mappers printed it.
	Header format.OutHeader

	Skip Skip
	// Bisect reruns the program of this failure on parts of its input, to fill Result.Culprit.
	Bisect *Failure
}

// A Part says where the job's output from one attempt goes. The zero Part drops it.
type Part struct {
	Path   store.Path
	Direct bool // to Live.Part
	// Private means that only this attempt knows the path. Contested means that
	// rival attempts share it, and that whichever finishes first has done the task.
	Private, Contested bool
	// Spooled means that the file is a record.Spool, which is yet to be joined with others.
	Spooled   bool
	Temporary bool // it need not survive a crash
}

// A Result is the account of an attempt. One that failed has only ProgramCPU, StderrTail and Left.
type Result struct {
	Counters   status.Counters
	WrotePart  bool
	PartBytes  int64
	End        Position // of a stretch, after all its cuts
	Shuffled   shuffle.Output
	Left       []stage.Left // by each working directory that has any
	ProgramCPU time.Duration
	StderrTail []byte
	HeavyKeys  []status.KeyCount
	Head       []byte // the first records of the part, as text
	Header     format.OutHeader
	Culprit    string
	Rejects    []Reject
	Reused     bool // it comes from a checkpoint
}

// add takes in the result of one of the attempt's several processes.
func (r *Result) add(other Result) error {
	r.Left, r.ProgramCPU, r.HeavyKeys = append(r.Left, other.Left...), r.ProgramCPU+other.ProgramCPU, Heaviest(append(r.HeavyKeys, other.HeavyKeys...))
	if len(other.StderrTail) > 0 {
		r.StderrTail = other.StderrTail
	}
	return r.Counters.Add(other.Counters)
}

// A Failure is the error of an attempt that failed by itself.
type Failure struct {
	Role        Role // empty if no program is at fault
	Message     string
	Signal      string
	StderrTail  []byte
	Hints       []string
	LaterStages int   // of a pipeline, after the program that failed
	UnreadBytes int64 // fed, but never read by the program
	Final       bool  // another attempt would fail too
}

func (f *Failure) Error() string { return f.Message }

// Errors that are no failure of the task.
var (
	// ErrLost means that the attempt's node failed. It may serve again.
	ErrLost = errors.New("lost contact with the node")
	// ErrNodeGone is an ErrLost after which the node takes no more tasks.
	ErrNodeGone = fmt.Errorf("%w for good", ErrLost)
)

// A Node is a machine that runs up to Slots attempts at once.
type Node struct {
	Name  string
	Slots int
}

// A Site is what the nodes of a cluster need to know before the first task.
type Site struct {
	WorkDir   store.Path // the job's private folder, which every node must see
	Stores    store.Config
	Resources Resources // the user's limits for each node
}

// Live shows an attempt while it runs. Its methods are safe for concurrent use.
type Live struct {
	// Stdout is the job's standard output. Only an attempt in the job's own process has it.
	Stdout io.Writer
	// Part takes the bytes of a Part that is Direct.
	Part io.Writer
	// Stderr receives whole lines from the attempt's programs, and must not keep them.
	Stderr func(lines []byte)
	// Warn receives a line on what looks wrong. Many tasks may send the same one.
	Warn func(text string)
	// Probe, unless nil, is filled in as the program runs. An attempt at a stretch has none.
	Probe *Probe

	// Share asks an attempt at a stretch to give part of it away, if that is worth it. Cut tells
	// that it has, from this position on. It may also do so unasked, but never after it has ended.
	Share chan struct{}
	Cut   func(at Position)

	progress atomic.Pointer[func() (done, total int64)]
	status   atomic.Pointer[string]
}

// Unwatched returns a Live that drops all that an attempt prints and says.
func Unwatched() *Live {
	return &Live{Stdout: io.Discard, Stderr: func([]byte) {}, Warn: func(string) {}}
}

// Follow makes done, out of total bytes, the measure of progress.
func (l *Live) Follow(done *atomic.Int64, total int64) {
	l.FollowFunc(func() (int64, int64) { return done.Load(), total })
}

// AskToShare sends on Share, unless a request is already waiting there.
func (l *Live) AskToShare() {
	select {
	case l.Share <- struct{}{}:
	default:
	}
}

// FollowFunc makes what progress returns the measure of progress.
func (l *Live) FollowFunc(progress func() (done, total int64)) { l.progress.Store(&progress) }

// Progress returns the bytes of input consumed, and how many there are.
func (l *Live) Progress() (done, total int64) {
	if progress := l.progress.Load(); progress != nil {
		return (*progress)()
	}
	return 0, 0
}

// SetStatus records the text of a reporter:status line.
func (l *Live) SetStatus(text string) { l.status.Store(&text) }

// Status returns the last such text.
func (l *Live) Status() string {
	if text := l.status.Load(); text != nil {
		return *text
	}
	return ""
}
