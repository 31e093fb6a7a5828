package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Attempt is one that has ended, with what it left.
type Attempt struct {
	Task string // its id, which also gives the order of lines in logs
	Left Left
}

// A Move takes the local file From to To, which is relative to the job's output.
type Move struct{ From, To string }

// A pendingChange is a Change with its author.
type pendingChange struct {
	Change
	task  string
	local string // where File is
}

// An outcome is what became of a path, as the summary puts it.
type outcome string

const (
	arrived    outcome = "files left by tasks go to the launch directory"
	extended   outcome = "tasks added lines to"
	removed    outcome = "tasks removed"
	contested  outcome = "files left by several tasks under one name are in the output's _files/TASK/"
	notOwnFile outcome = "files that are shipped or the job's own were not replaced; the tasks' versions are in the output's _files/TASK/"
)

// EndPhase takes in what a phase's tasks left, one attempt for each. Lines reach their logs at once, so it
// must also be called for a phase that has failed. It fails if tasks met in a file.
func (w *Workspace) EndPhase(v *View, attempts []Attempt) error {
	slices.SortStableFunc(attempts, func(a, b Attempt) int { return cmp.Compare(a.Task, b.Task) })
	byPath := map[string][]pendingChange{}
	for _, a := range attempts {
		for _, change := range a.Left.Files {
			byPath[change.Path] = append(byPath[change.Path], pendingChange{change, a.Task, filepath.Join(a.Left.Dir, change.File)})
		}
	}
	err := cmp.Or(w.checkWatches(v, attempts), w.checkLinks(v, attempts))
	var unlinked []string
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		var others []pendingChange
		for _, change := range byPath[path] {
			switch {
			case w.isShipped(path) || w.isReserved(path) || change.Kind != MadeFolder && slices.ContainsFunc(w.reserved, func(r string) bool { return within(r, path) }):
				w.sendToOutput(change, notOwnFile)
			case change.Kind == Appended:
				err = cmp.Or(err, w.append(change))
			default:
				others = append(others, change)
			}
		}
		if w.merge(others); len(others) > 0 && w.pending[path].Kind == Unlinked {
			unlinked = append(unlinked, path)
		}
	}
	w.keepUnlinked(unlinked)
	return err
}

// checkWatches fails if tasks met in a file that was too large to copy.
func (w *Workspace) checkWatches(v *View, attempts []Attempt) error {
	for _, path := range slices.Sorted(maps.Keys(v.watches)) {
		users := 0
		for _, a := range attempts {
			if _, read := slices.BinarySearch(a.Left.Read, path); read {
				users++
			}
		}
		if users == 0 {
			continue
		} else if changed := v.watches[path](path); changed != "" && (users > 1 || w.isShipped(path)) {
			return sharedFileError(changed)
		} else if changed != "" {
			w.outcomes[arrived] = append(w.outcomes[arrived], path)
		}
	}
	return nil
}

// merge decides among the changes that one phase's tasks made to one path.
func (w *Workspace) merge(changes []pendingChange) {
	if len(changes) == 0 {
		return
	}
	winner := changes[0]
	if len(changes) > 1 && slices.ContainsFunc(changes, func(c pendingChange) bool {
		return c.Kind == Written || c.Kind != winner.Kind || c.Target != winner.Target
	}) {
		for _, change := range changes {
			w.sendToOutput(change, contested)
		}
		// Other tasks' files may lie in it.
		i := slices.IndexFunc(changes, func(c pendingChange) bool { return c.Kind == MadeFolder })
		if i < 0 {
			return
		}
		winner = changes[i]
	}
	if earlier, ok := w.pending[winner.Path]; ok {
		winner.New, winner.InPlace = earlier.New, winner.InPlace && earlier.InPlace
	}
	if w.pending[winner.Path] = winner; winner.Kind == Removed && winner.New {
		delete(w.pending, winner.Path)
	}
}

// movedAway returns the paths from which pending changes move a file or folder.
func (w *Workspace) movedAway() map[string]bool {
	moved := map[string]bool{}
	for _, change := range w.pending {
		if change.Kind == Moved {
			moved[change.Target] = true
		}
	}
	return moved
}

// keepUnlinked spares what tasks had only as a link. Removing a link is no proof that the file was meant: it may have been moved to $TMPDIR.
func (w *Workspace) keepUnlinked(paths []string) {
	moved := w.movedAway()
	paths = slices.DeleteFunc(paths, func(path string) bool { return moved[path] })
	for _, path := range paths {
		delete(w.pending, path)
	}
	if len(paths) > 0 {
		w.config.Warn("tasks removed only their links to these, which stay in the launch directory: " + listOf(paths))
	}
}

// sendToOutput is for a task's file that cannot go where the task put it.
func (w *Workspace) sendToOutput(change pendingChange, why outcome) {
	if change.File == "" {
		return
	}
	// Twice, since one "/../" shares its slash with the next.
	inside := strings.ReplaceAll("/"+change.Path, "/../", "/__/")
	to := filepath.Join("_files", change.task, strings.ReplaceAll(inside, "/../", "/__/"))
	w.toOutput = append(w.toOutput, Move{change.local, to})
	w.outcomes[why] = append(w.outcomes[why], change.Path)
}

// append adds a task's lines to a log: to the real one, unless that has yet to be delivered.
func (w *Workspace) append(change pendingChange) error {
	path := change.Path
	if _, waits := w.pending[path]; waits || w.config.DryRun {
		return w.appendToPending(change)
	}
	w.outcomes[extended], w.delivered[path] = append(w.outcomes[extended], path), true
	delete(w.copies, path)
	w.views = nil // a new log needs a link
	if err := cmp.Or(os.MkdirAll(filepath.Dir(w.real(path)), 0o777), appendFile(w.real(path), change.local)); err != nil {
		return fmt.Errorf("add the tasks' lines to %s: %w", path, err)
	}
	return nil
}

// appendToPending adds the lines to a copy in the snapshot, which it marks with ownFolder as its File.
func (w *Workspace) appendToPending(change pendingChange) error {
	earlier, waits := w.pending[change.Path]
	if earlier.File != ownFolder { // a checkpoint may share the task's own file
		own, err := w.newOwnFile()
		if err != nil {
			return err
		}
		own = filepath.Join(w.config.Snapshot, own)
		if start := w.locate(change.Path); isRegular(start) {
			if err := appendFile(own, start); err != nil {
				return err
			}
		}
		earlier = pendingChange{Change{Path: change.Path, Kind: Written, File: ownFolder, New: earlier.New || !waits && change.New}, change.task, own}
		w.pending[change.Path] = earlier
	}
	return appendFile(earlier.local, change.local)
}

func appendFile(name, addition string) error {
	from, err := os.Open(addition)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Notes names the files that have changed since the last call, a line for each outcome.
func (w *Workspace) Notes(published bool) (notes []string) {
	if !published {
		delete(w.outcomes, contested)
		delete(w.outcomes, notOwnFile)
	}
	for _, o := range []outcome{arrived, extended, removed, contested, notOwnFile} {
		if paths := w.outcomes[o]; len(paths) > 0 && !w.config.DryRun {
			notes = append(notes, string(o)+": "+listOf(paths))
		}
	}
	clear(w.outcomes)
	return notes
}

func listOf(paths []string) string {
	const most = 100
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
