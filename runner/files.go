package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"gostream/internal/checkpoint"
	"gostream/internal/commit"
	"gostream/internal/plan"
	"gostream/internal/stage"
	"gostream/internal/status"
)

// taskFiles is what the job's tasks find and leave, step after step.
type taskFiles struct {
	workspace *stage.Workspace
	cache     *checkpoint.Cache // nil without a checkpoint
}

func newTaskFiles(p *plan.Plan, cluster Cluster) *taskFiles {
	f := &taskFiles{workspace: stage.NewWorkspace(p.Files)}
	if p.Checkpoint == nil {
		return f
	}
	code := map[string]bool{}
	for _, step := range p.Steps {
		for _, kind := range []status.Kind{status.Map, status.Reduce} {
			maps.Copy(code, f.workspace.Scan(step.Shared.Programs(kind)).Code)
		}
	}
	software := ""
	if cluster != nil {
		software = cluster.Software()
	}
	f.cache = checkpoint.New(checkpoint.Config{
		Folder: p.Checkpoint, Stores: p.Stores, Code: code, Software: software, Sources: p.ShippedSources(),
		LaunchDir: p.LaunchDir, Interim: p.Interim, Warn: p.Options.Observer.Warn,
	})
	return f
}

// noteFiles names in the summary the files that the step, which ended with err, has changed.
func (s *stepRun) noteFiles(err error) {
	for _, note := range s.files.workspace.Notes(err == nil) {
		s.note("%s", note)
	}
}

// publish commits the step's output with the files that its tasks wrote and left.
func (s *stepRun) publish(ctx context.Context) error {
	if err := s.addSideFiles(ctx); err != nil {
		return err
	}
	shared := s.tasks.Shared
	delivery, err := s.files.workspace.Prepare(shared.Number == len(s.plan.Steps))
	if err != nil {
		return err
	}
	defer delivery.Close()
	for _, move := range delivery.ToOutput {
		if err := s.addFile(ctx, move.From, move.To); err != nil {
			return err
		}
	}
	if err := s.output.Publish(ctx, shared.Job.MarkSuccess); err != nil {
		return err
	}
	s.filesLeft += delivery.Files()
	return delivery.Commit()
}

// addSideFiles adds what tasks wrote to $mapreduce_task_output_dir. Where
// Hadoop lets one file replace another of its name, the later goes to _files.
func (s *stepRun) addSideFiles(ctx context.Context) error {
	moved := 0
	for _, taskID := range slices.Sorted(maps.Keys(s.results.leftFiles)) {
		root := s.results.leftFiles[taskID].OutputDir()
		err := filepath.WalkDir(root, func(local string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) && local == root {
				return nil // a checkpoint keeps no empty folder
			} else if err != nil || entry.IsDir() {
				return err
			}
			name := local[len(root)+1:]
			if !entry.Type().IsRegular() {
				return nil // a pipe or socket holds nothing
			}
			if err = s.addFile(ctx, local, name); errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
				moved++
				return s.addFile(ctx, local, filepath.Join(commit.FilesName, taskID, name))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if moved > 0 {
		s.note("%d files in $mapreduce_task_output_dir had a name that was taken, and are in the output's %s/TASK/", moved, commit.FilesName)
	}
	return nil
}

func (s *stepRun) addFile(ctx context.Context, local, name string) error {
	if stream, ok := s.output.(*commit.Stream); ok {
		s.plan.Options.Observer.Warn(fmt.Sprintf("there is no output folder, so files that tasks wrote are in %s", stream.Files.Name))
	}
	if err := s.output.Add(ctx, local, name); err != nil {
		return fmt.Errorf("add %s to the output: %w", name, err)
	}
	s.filesLeft++
	return nil
}
