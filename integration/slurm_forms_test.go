//go:build integration

package integration

import (
	"strings"
	"testing"
)

func TestSlurmShortFormsAndSeveralMappers(t *testing.T) {
	l := newLab(t)
	l.env = append(l.env, l.Allocate("--nodes=3", "--exclusive")...)
	job := func(second string) []string {
		return []string{
			"gostream", "-input", "in/[0-3]", "-mapper", `sed 's/ x/\t/'`, "-input", "in/[4-7]", "-mapper", second, "-reducer", ":sum", "-numReduceTasks", "2",
			"-then", "-mapper", "cat", "-input", "in/8", "-mapper", `sed 's/ x/\t-/'`, "-group", "1", "-order", "2nr", "-reducer", "cat", "-numReduceTasks", "3",
		}
	}
	first, changed := job(`sed 's/ x/\t0./'`), job(`sed 's/ x/\t1./'`)
	l.start(first, "-output", "out", "-spread", "all").Want(0)
	l.wantLocalBytes(first)
	if lines := strings.Count(l.read("out/part-00000")+l.read("out/part-00001")+l.read("out/part-00002"), "\n"); lines != 1009+3000 {
		t.Errorf("%d lines, want a sum for each of 1009 keys and the 3000 lines of the last input", lines)
	}
	l.start(first, "-output", "out", "-overwrite", "-checkpoint", "kept").Want(0)
	l.start(changed, "-output", "out", "-overwrite", "-checkpoint", "kept").Want(0, "step 1: reused 4 of 8 map tasks", "step 2: reused 1 of 3 map tasks")
	l.wantLocalBytes(changed)
}
