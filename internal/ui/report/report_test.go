package report

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gostream/internal/status"
)

func written(t *testing.T, name string, s status.Summary) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := Write(path, s); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("folder.html", 0o755); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"r.json":         "",
		"R.HTML":         "",
		"r.txt":          "cannot write -report r.txt: the name must end in .html or .json",
		"absent/r.json":  "cannot write -report absent/r.json: there is no local folder absent; create it first",
		"folder.html":    "cannot write -report folder.html: it exists and is not a regular file",
		"/dev/null/.htm": "cannot write -report /dev/null/.htm: not a directory",
	} {
		got := ""
		if err := Check(path); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("Check(%q) = %q, want %q", path, got, want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("Check left files: %v", entries)
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("real.json", []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("real.json", "link.json"); err != nil {
		t.Fatal(err)
	}
	unencodable := madeUpJob(1, 1)
	unencodable.Ended = unencodable.Ended.AddDate(10_000, 0, 0)
	err := Write("link.json", unencodable)
	if text, _ := os.ReadFile("real.json"); err == nil || string(text) != "old" {
		t.Errorf("a failed Write gave %v and left %q", err, text)
	}
	err = Write("link.json", madeUpJob(1, 1))
	if text, _ := os.ReadFile("real.json"); err != nil || !json.Valid(text) {
		t.Errorf("Write gave %v and left %q behind the link", err, text)
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("Write left files: %v", entries)
	}
}

// A change to testdata/failed.json that is not an addition needs a new schema version.
func TestPrivateReportStaysPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.json")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, madeUpJob(1, 1)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v: %v", info, err)
	}
}

func TestJSONSchema(t *testing.T) {
	want, err := os.ReadFile("testdata/failed.json")
	if err != nil {
		t.Fatal(err)
	}
	got := written(t, "r.json", failedJob("x"))
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
	manual, err := os.ReadFile("../../../docs/reports.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range regexp.MustCompile(`"([a-z_]{4,})":`).FindAllStringSubmatch(got, -1) {
		if !bytes.Contains(manual, []byte("`"+field[1]+"`")) {
			t.Errorf("the manual does not describe %s", field[1])
		}
	}
}

func TestJobThatNeverStarted(t *testing.T) {
	s := status.Summary{State: status.Failed, Error: "Input path does not exist", Steps: []status.Step{{}}}
	for _, name := range []string{"r.json", "r.html"} {
		if text := written(t, name, s); !strings.Contains(text, s.Error) || regexp.MustCompile(`null|NaN|0001`).MatchString(text) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	page := written(t, "r.html", failedJob("\"'><script>x</script>\x1b\xff\u202e"))
	for _, active := range []string{"<script", `"'>`, "\x1b", "\xff", "\u202e", "ZgotmplZ"} {
		if strings.Contains(page, active) {
			t.Errorf("the page holds %q", active)
		}
	}
	if !strings.Contains(page, `&lt;script&gt;x&lt;/script&gt;\x1b\xff\u202e`) {
		t.Error("the text is not shown")
	}
}

func TestPageOfAHugeJobIsSmallAndHidesNoFailure(t *testing.T) {
	s := madeUpJob(90_000, 10_000)
	failed := &s.Steps[0].Attempts[54_321]
	failed.State, failed.StderrTail = status.Failed, []byte("the one that failed")
	page := written(t, "r.html", s)
	if len(page) > 100<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
	for _, want := range []string{`<i class="failed"`, "the one that failed", "map 85500–89999", `title="#0: 21,000"`, "And 99,980 more."} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestTimeline(t *testing.T) {
	step := madeUpJob(3, 0).Steps[0]
	step.Ended = step.Started.Add(1e9)
	retry := step.Attempts[0]
	retry.Started, retry.Ended = retry.Ended, step.Ended.Add(1e9) // on a node whose clock runs ahead
	step.Attempts[0].State, step.Attempts[1].Reused = status.Lost, true
	step.Attempts = append(step.Attempts[:2], retry)
	want := []timelineRow{
		{Label: "map 0", Time: "1.8s", Spans: []span{{"map", 25, 75}, {"failed", 0, 25}}},
		{Label: "map 1", Time: "reused"},
	}
	if diff := cmp.Diff(want, newTimeline(step).Rows); diff != "" {
		t.Error(diff)
	}
}
