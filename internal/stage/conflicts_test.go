package stage

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestTasksThatMeetByAnAbsolutePath(t *testing.T) {
	for script, fails := range map[string]bool{
		"echo a >@/t; cat @/t": true, "echo a >@/side; sort @/side": true, "echo a >@/t; cat @/t; rm @/t": true,
		"echo a >>@/side; cat @/side": false, "test -e @/mark || echo a >@/mark": false, "cat @/side >t": false,
	} {
		for _, atOnce := range []bool{false, true} {
			j := newJob(t, nil)
			check(t, os.Chtimes(j.launch, unread, unread))
			script := strings.ReplaceAll(script, "@", j.launch)
			pool := NewPool(j.view(script).Layout, t.TempDir())
			d := acquire(t, pool)
			if atOnce {
				acquire(t, pool)
			}
			sh(t, d.Work, script)
			if _, err := d.Release(t.TempDir()); fails && atOnce {
				wantError(t, err, "was rewritten while tasks ran at once")
			} else if err != nil {
				t.Errorf("%s: %v", script, err)
			}
		}
	}
}

func TestTasksThatMeetThroughALink(t *testing.T) {
	if !showsReads(t.TempDir()) {
		t.Skip("the file system keeps no access times")
	}
	for script, met := range map[string]string{
		`echo a >"$(echo big)/t"`: "big/t", `echo a >"$(echo big/7)"`: "big/7",
		`echo a >"$(echo big/new$$)"`: "", `echo a >>"$(echo big/7)"`: "",
	} {
		files := tree{}
		for i := range unnamedCopies + 1 {
			files[fmt.Sprint("big/", i)] = ""
		}
		j := newJob(t, files)
		if _, known := birthTime(j.launch); !known {
			t.Skip("the file system keeps no times of birth")
		}
		time.Sleep(20 * time.Millisecond) // a step of its clock
		if err := j.phase("sleep 0.02; "+script, script); met != "" {
			wantError(t, err, met+" was rewritten")
		} else if err != nil {
			t.Errorf("%s: %v", script, err)
		}
	}
}
