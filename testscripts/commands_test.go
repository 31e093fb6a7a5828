package testscripts

import (
	"log"
	"os"
	"strings"
	"syscall"

	"gostream/internal/testkit/e2e"
)

// tidy [OUTPUT...] fails if a script's jobs have left a process, a temporary file or one of these outputs.
func tidy() {
	left := append(e2e.Strays(os.Getenv("TMPDIR")), e2e.Leftovers(os.Getenv("WORK"))...)
	for _, output := range os.Args[1:] {
		if _, err := os.Lstat(output); err == nil {
			left = append(left, output)
		}
	}
	if len(left) > 0 {
		log.Fatalf("left behind: %q", left)
	}
}

// pasted FILE runs the command that the failure report in FILE offers.
func pasted() {
	report, err := os.ReadFile(os.Args[1])
	_, rest, found := strings.Cut(string(report), "to run this task alone:\n")
	if !found {
		log.Fatalf("%s offers no command: %v", os.Args[1], err)
	}
	lines := strings.Split(rest, "\n")
	// The report ends in "Job not successful!" and "Streaming Command Failed!".
	command := strings.Join(lines[:len(lines)-3], "\n")
	log.Fatal(syscall.Exec("/bin/sh", []string{"sh", "-c", command}, os.Environ()))
}
