package stage

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func crowdedJob(t *testing.T) *job {
	j := newJob(t, tree{"model.bin": "model", "tool": "\x7fELF\x00", "list": "img_4001.jpg\n", "first": "old"})
	for i := range largestFolder + 1 {
		check(t, os.Link(j.launch+"/first", fmt.Sprintf("%s/img_%04d.jpg", j.launch, i)))
	}
	return j
}

func TestLinksOnDemand(t *testing.T) {
	j := crowdedJob(t)
	d := acquire(t, NewPool(j.view("./tool list").Layout, t.TempDir()))
	sh(t, d.Work, "test -e model.bin; test -e img_4001.jpg; test ! -e img_4002.jpg; test ! -e img_4003.jpg")
	stdin := d.Stdin(io.Discard)
	for _, text := range []string{"a\timg_40", "02.jpg\n"} {
		_, err := io.WriteString(stdin, text)
		check(t, err)
	}
	check(t, d.Expect("4003"))
	sh(t, d.Work, "test -e img_4002.jpg; test -e img_4003.jpg; test ! -e img_4004.jpg")
	left, err := d.Release(t.TempDir())
	if check(t, err); left.Files != nil {
		t.Errorf("links were taken for changes: %v", left.Files)
	}

	d = acquire(t, d.pool)
	if showsReads(t.TempDir()) {
		sh(t, d.Work, "ls")
		_, err = d.Release(t.TempDir())
		wantError(t, err, "-cmdenv LIST=.")
		d = acquire(t, d.pool)
	}
	check(t, d.Expect(strings.Repeat(" ", mostSearched)))
	sh(t, d.Work, "test -e img_4004.jpg")

	check(t, j.phase(`printf new >"$(echo img_4500.jpg)"`), j.phase(`printf + >>"$(echo img_4600.jpg)"`))
	j.deliver()
	sh(t, j.launch, `test "$(cat img_4500.jpg img_4600.jpg)" = newold+`)
}
