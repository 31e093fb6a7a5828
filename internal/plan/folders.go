package plan

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"gostream/internal/format"
	"gostream/internal/scratch"
	"gostream/internal/store"
	"gostream/internal/task"
)

func (p *Plan) makeFolders(ctx context.Context) (err error) {
	if p.Scratch, err = task.NewScratch(p.Options.Resources.TmpDir); err != nil {
		return err
	}
	p.onClose(p.Scratch.Remove)
	p.Work, p.Shared = p.Scratch, store.Local(p.Scratch.Path)
	if p.Options.OnCluster {
		if err := p.makeSharedFolder(ctx); err != nil {
			return fmt.Errorf("make a folder that all nodes share (choose another place with -workdir): %w", err)
		}
	}
	p.Interim, p.Site.WorkDir = p.Shared, p.Shared
	return nil
}

func (p *Plan) workDir() (store.Path, error) {
	if p.Options.WorkDir == "" {
		return store.Local(p.LaunchDir), nil
	}
	return p.Stores.ParseLocal(p.Options.WorkDir)
}

func (p *Plan) makeSharedFolder(ctx context.Context) error {
	parent, err := p.workDir()
	if err != nil {
		return err
	}
	if name, onDisk := p.Stores.LocalName(parent); onDisk {
		if p.Work, err = scratch.New(name); err != nil {
			return err
		}
		p.onClose(p.Work.Remove)
		p.Shared = store.Local(p.Work.Path)
		return nil
	}
	p.Shared = parent.Join(storedPrefix + strings.ToLower(rand.Text()[:16]))
	now, err := p.claimStoredFolder(ctx, p.Shared)
	if err != nil {
		return err
	}
	p.sweepStoredFolders(ctx, p.Shared, now)
	if p.Stores.CanRename(p.Shared) { // as on HDFS, where folders have permissions
		return p.Stores.Chmod(ctx, p.Shared, 0o700)
	}
	return nil
}

// claimInterim chooses a folder for the steps' outputs that is the same in every
// run with this checkpoint, since tasks see the names of their inputs.
func (p *Plan) claimInterim(ctx context.Context, checkpoint store.Path) error {
	if !p.Shared.IsLocal() {
		p.Interim = p.Shared.Dir().Join(fmt.Sprintf("%ssteps-%s-%08x", storedPrefix, scratch.Host(), crc32.ChecksumIEEE([]byte(checkpoint.Name))))
		err := p.Stores.RemoveAll(ctx, p.Interim)
		if err == nil {
			_, err = p.claimStoredFolder(ctx, p.Interim)
		}
		return err
	}
	name := filepath.Join(p.Checkpoint.Home, "steps")
	if p.Options.OnCluster {
		name = filepath.Join(filepath.Dir(p.Work.Path), fmt.Sprintf(".gostream-steps-%08x", crc32.ChecksumIEEE([]byte(checkpoint.Name))))
	}
	dir, err := scratch.Claim(name, 0o700)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	p.onClose(dir.Remove)
	p.Interim = store.Local(name)
	return nil
}

// checkReach refuses the paths that nodes without a shared disk cannot reach.
func (p *Plan) checkReach(output userOutput, inputs []store.Info) error {
	if !p.Options.NoSharedDisk || !p.Options.OnCluster {
		return nil
	}
	onDisk := func(path store.Path) bool {
		_, local := p.Stores.LocalName(path)
		return local
	}
	work, err := p.workDir()
	if err != nil {
		return fmt.Errorf("-workdir: %w", err)
	} else if onDisk(work) {
		return errors.New("pods share no disk with this machine; give -workdir a folder in a store that they can reach, such as s3://BUCKET/tmp")
	}
	// beside proposes a place in the work folder's store.
	beside := func(path store.Path) string {
		return shellescape.Quote(work.Dir().Join(path.Base()).String())
	}
	for _, file := range inputs {
		if onDisk(file.Path) && !format.IsStream(file) {
			named := p.namedInput(file.Path)
			return fmt.Errorf("pods cannot read %s, which is on this machine; upload it, and give the copy to -input:\n  gostream fs -put %s %s",
				named, shellName(p.Stores, named), beside(named))
		}
	}
	if t := output.target; t != nil && onDisk(t.Path) {
		return fmt.Errorf("pods cannot write %s, which is on this machine; use -output - or -output %s, and then:\n  gostream fs -get %[2]s %s",
			t.Path, beside(t.Path), shellName(p.Stores, t.Path))
	}
	return nil
}

// namedInput returns the file or folder that -input names and that holds the file. For a pattern that is the file's own folder.
func (p *Plan) namedInput(file store.Path) store.Path {
	for _, pattern := range p.Options.Workflow.Inputs() {
		if path, err := p.Stores.Parse(pattern); err == nil && path.Contains(file) {
			return path
		}
	}
	return file.Dir()
}

// shellName is the word for a file of this machine, in the embedded store or not.
func shellName(stores *store.Stores, path store.Path) string {
	name, _ := stores.LocalName(path)
	return shellescape.Quote(name)
}
