package pipes

import "bytes"

const noexecAdvice = "the tasks' folder is on a file system that is mounted noexec, where no program or library can be run; choose another with -tmpdir"

// warnOfNoexec explains a refusal to execute, which a script may even have outlived.
func (r *run) warnOfNoexec(stderrTail []byte) {
	// The second is the dynamic linker's.
	refused := bytes.Contains(stderrTail, []byte("Permission denied")) || bytes.Contains(stderrTail, []byte("failed to map segment"))
	if refused && isNoexec(r.Dir) {
		r.warn(noexecAdvice)
	}
}
