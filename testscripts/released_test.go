package testscripts

import (
	"os"
	"path/filepath"
	"testing"

	"gostream/internal/testkit/e2e"
)

// Release 0.1.0 wrote testdata/0.1.0: an embedded store with a file and two jobs' outputs, and the checkpoint of the last job below.
func TestWhatTheLastReleaseStoredStillOpens(t *testing.T) {
	l := e2e.NewLab(t)
	if err := os.CopyFS(l.Dir, os.DirFS("testdata/0.1.0")); err != nil {
		t.Fatal(err)
	}
	old, _ := filepath.Glob(l.Path("kept/_gostream/*/record"))
	l.Write("sorted", "a\t1\nb\t2\n")
	const inStore = "set -e; export GOSTREAM_HDFS_ROOT=$PWD/store; "
	l.Expect(0, inStore+"gostream fs -cat 'hdfs:///sorted/part-*' | cmp - sorted")
	l.Expect(0, inStore+"gostream fs -text hdfs:///packed/part-00000 | cmp - sorted")
	l.Expect(0, inStore+"gostream -input hdfs:///data -output hdfs:///packed -overwrite -mapper cat; gostream fs -cat 'hdfs:///packed/part-*' | cmp - sorted")

	// Its entries rest on that build, so their tasks run once more.
	for _, reused := range []string{"reused 0 of 1 map", "reused 1 of 1 map"} {
		l.Expect(0, "gostream -input words -output - -mapper 'tr a-z A-Z' -checkpoint kept >got && tr a-z A-Z <sorted | cmp - got", reused)
	}
	if len(old) != 2 {
		t.Fatalf("the release's checkpoint has the entries %q", old)
	}
	for _, record := range old {
		if _, err := os.Stat(record); err == nil {
			t.Errorf("%s has outlived a job that succeeded", record)
		}
	}
}
