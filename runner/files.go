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

	"gostream/internal/commit"
	"gostream/internal/plan"
	"gostream/internal/stage"
)

// taskFiles sends the files that tasks wrote and left to their places, step after step.
type taskFiles struct {
	plan        *plan.Plan
	undelivered []stage.Move // for the last output's _files
}

// publish commits a step's output with the files that its tasks wrote and left.
func (f *taskFiles) publish(ctx context.Context, s *stepRun) error {
	if err := s.addSideFiles(ctx); err != nil {
		return err
	}
	shared := s.tasks.Shared
	settlement := stage.Settle(shared.Layout, s.results.leftFiles)
	if f.undelivered = append(f.undelivered, settlement.ToOutput...); shared.Number == len(f.plan.Steps) {
		for _, move := range f.undelivered {
			if err := s.addFile(ctx, move.From, move.To); err != nil {
				return err
			}
		}
	}
	if err := s.output.Publish(ctx, shared.Job.MarkSuccess); err != nil || f.plan.Options.DryRun {
		return err
	}
	for _, note := range settlement.Notes {
		s.note("%s", note)
	}
	if err := settlement.Deliver(); err != nil {
		f.plan.Options.Observer.Warn(err.Error())
	}
	return nil
}

// addSideFiles adds what tasks wrote to $mapreduce_task_output_dir. Where
// Hadoop lets one file replace another of its name, the later goes to _files.
func (s *stepRun) addSideFiles(ctx context.Context) error {
	moved := 0
	for _, taskID := range slices.Sorted(maps.Keys(s.results.leftFiles)) {
		if len(s.results.leftFiles[taskID].Output) == 0 {
			continue
		}
		root := filepath.Join(s.results.leftFiles[taskID].Dir, "output")
		err := filepath.WalkDir(root, func(local string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) && local == root {
				return nil // a checkpoint keeps no empty folder
			} else if err != nil || entry.IsDir() {
				return err
			}
			name := local[len(root)+1:]
			if entry.Type()&^fs.ModeSymlink != 0 {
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
		s.plan.Options.Observer.Warn(fmt.Sprintf("with -output - there is no output folder, so files that tasks wrote are in %s", stream.Files.Name))
	}
	if err := s.output.Add(ctx, local, name); err != nil {
		return fmt.Errorf("add %s to the output: %w", name, err)
	}
	return nil
}
