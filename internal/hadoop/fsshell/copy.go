package fsshell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"gostream/internal/store"
	"gostream/internal/ui/progress"
)

var (
	errIncomplete    = errors.New("Not created, because other files could not be copied")
	errSourceChanged = errors.New("Copied but not removed, because it changed meanwhile")
	errSourceOpen    = errors.New("Copied but not removed, because a writer still has it open")
)

func (s *shell) newBar(name string, size int64) *progress.Transfer {
	if !s.showProgress {
		return progress.NewTransfer(io.Discard, name, size)
	}
	return progress.NewTransfer(s.stderr, name, size)
}

// copyTrees copies and publishes the trees. A _SUCCESS file vouches for the others, so it comes last or not at all.
func (t *transfer) copyTrees(trees []*tree, label string) {
	var data, markers []*tree
	for _, tr := range trees {
		if tr.target.isSuccess() {
			markers = append(markers, tr)
		} else {
			data = append(data, tr)
		}
	}
	t.copyTogether(data, label)
	t.copyTogether(markers, label)
}

// copyTogether copies the files of all trees side by side, under one progress bar.
func (t *transfer) copyTogether(trees []*tree, label string) {
	if len(trees) == 0 {
		return
	}
	var size int64
	for _, tr := range trees {
		tr.err = t.makeDirs(tr)
		for _, e := range tr.entries {
			if !e.source.IsDir() {
				size += e.source.Size
			}
		}
	}
	bar := t.newBar(label, size)
	t.eachFile(trees, func(tr *tree, e *entry) {
		if !e.target.isSuccess() {
			e.err = t.copyFile(tr, e, bar)
		}
	})
	for _, tr := range trees {
		for _, e := range tr.entries {
			if e.err != nil {
				addWithParents(t.incomplete, e.target.Path.Dir())
			}
		}
	}
	t.eachFile(trees, func(tr *tree, e *entry) {
		switch {
		case !e.target.isSuccess():
		case t.incomplete[e.target.Path.Dir()]:
			e.err = t.withheld(e.target)
		default:
			e.err = t.copyFile(tr, e, bar)
		}
	})
	bar.Close()
	for _, tr := range trees {
		t.finishTree(tr)
	}
}

func (it item) isSuccess() bool { return it.Path.Base() == "_SUCCESS" }

// withheld says why a marker was not copied, in Hadoop's words if it too would have refused.
func (t *transfer) withheld(marker item) error {
	if _, err := t.stores.Stat(t.ctx, marker.Path); err == nil && !t.options.has("f") {
		return at(marker.name, fs.ErrExist)
	}
	return at(marker.name, errIncomplete)
}

func addWithParents(set map[store.Path]bool, p store.Path) {
	for ; !set[p]; p = p.Dir() {
		set[p] = true
	}
}

// eachFile handles, in parallel, the files that have not failed.
func (t *transfer) eachFile(trees []*tree, handle func(*tree, *entry)) {
	var workers errgroup.Group
	workers.SetLimit(t.threads)
	for _, tr := range trees {
		for i := range tr.entries {
			if e := &tr.entries[i]; tr.err == nil && e.err == nil && !e.source.IsDir() {
				workers.Go(func() error { handle(tr, e); return nil })
			}
		}
	}
	_ = workers.Wait() // errors stay with their entries
}

func (t *transfer) makeDirs(tr *tree) error {
	for i := range tr.entries {
		if e := &tr.entries[i]; e.source.IsDir() {
			if err := t.stores.MkdirAll(t.ctx, tr.destination(e).Path); err != nil {
				return at(e.target.name, err)
			}
		}
	}
	return nil
}

func (t *transfer) keepsAttributes() bool { return t.move || t.options.has("p") }

func (t *transfer) copyFile(tr *tree, e *entry, bar *progress.Transfer) error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	to := tr.destination(e)
	opts := store.CreateOptions{Replace: t.options.has("f") && !tr.staged(), Private: tr.staged()}
	if opts.Replace && t.sameFile(e.source.Path, to.Path) {
		return sameFileError(e.source, to)
	}
	if t.keepsAttributes() && t.stores.CanRename(e.source.Path) {
		opts.Mode = e.source.Mode.Perm()
	}
	err := t.read(e.source, func(r io.Reader) error {
		return t.create(to, opts, func(w io.Writer) error { return store.CopyBlocks(w, bar.Reader(r)) })
	})
	if err != nil {
		return err
	}
	return t.copyAttributes(e.source, to)
}

func (t *transfer) copyAttributes(from, to item) error {
	if !t.keepsAttributes() || !from.IsDir() && !from.Mode.IsRegular() {
		return nil
	}
	err := t.setTimes(to.Path, from.AccessTime, from.ModTime)
	if (err == nil || errors.Is(err, errors.ErrUnsupported)) && t.stores.CanRename(from.Path) { // objects have no real mode
		err = t.stores.Chmod(t.ctx, to.Path, from.Mode&(fs.ModePerm|fs.ModeSticky))
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return at(to.name, err)
}

// finishTree reports on a tree, and either completes it or drops what was staged.
func (t *transfer) finishTree(tr *tree) {
	ok := t.check(tr.err)
	for _, e := range tr.entries {
		ok = t.check(e.err) && ok
	}
	if !ok && tr.staged() {
		t.check(at(tr.target.name, errIncomplete))
	}
	ok = ok && t.check(t.publish(tr))
	if !ok && tr.staged() {
		t.check(t.stores.RemoveAll(context.WithoutCancel(t.ctx), tr.staging))
	}
	if !ok {
		addWithParents(t.incomplete, tr.target.Path.Dir())
	} else if t.move {
		t.removeSource(tr)
	}
}

// publish makes a tree's directories durable and visible.
func (t *transfer) publish(tr *tree) error {
	for i := range slices.Backward(tr.entries) {
		if e := &tr.entries[i]; e.source.IsDir() {
			to := tr.destination(e)
			if err := t.stores.SyncDir(t.ctx, to.Path); err != nil {
				return at(to.name, err)
			}
			if err := t.copyAttributes(e.source, to); err != nil {
				return err
			}
		}
	}
	if !tr.staged() {
		return nil
	}
	err := t.stores.Rename(t.ctx, tr.staging, tr.target.Path)
	if err == nil {
		err = t.stores.SyncDir(t.ctx, tr.target.Path.Dir())
	}
	return at(tr.target.name, err)
}

// removeSource removes what was copied, and so spares whatever has come since.
func (t *transfer) removeSource(tr *tree) {
	for _, e := range slices.Backward(tr.entries) {
		if !e.behindLink && t.ctx.Err() == nil {
			t.check(at(e.source.name, t.removeCopied(e)))
		}
	}
}

func (t *transfer) removeCopied(e entry) error {
	if e.source.IsDir() && !e.isLink {
		err := t.removeDir(e.source)
		if errors.Is(err, fs.ErrNotExist) { // on an object store it went with its last file
			return nil
		}
		return err
	}
	if !e.isLink {
		now, err := t.stores.Stat(t.ctx, e.source.Path)
		if err == nil {
			now, err = t.stores.Measure(t.ctx, now)
		}
		if err != nil {
			return err
		}
		if now.StillOpen {
			return errSourceOpen
		}
		changed := now.Version != e.source.Version
		if now.Path.OnDisk() { // where removing another hard link changes the version too
			changed = !now.ModTime.Equal(e.source.ModTime)
		}
		if changed || now.Size != e.source.Size {
			return errSourceChanged
		}
	}
	return t.removeFile(e.source.Path)
}
