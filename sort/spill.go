package sort

import (
	"os"

	"gostream/internal/pages"
)

// A spillFile holds any number of runs, one after another. It has no name, so
// its space is freed however the process ends.
type spillFile struct {
	dir   string
	file  *os.File
	size  int64
	block []byte
}

func (s *spillFile) open() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.CreateTemp(s.dir, "spill"); err != nil {
		return &SpillError{err}
	}
	s.block = make([]byte, 0, writeBytes)
	return os.Remove(s.file.Name())
}

func (s *spillFile) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		err = &SpillError{err}
	}
	return n, err
}

// write appends the run that fill adds.
func (s *spillFile) write(o Order, fill func(*runWriter) error) (*run, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	w := runWriter{run: &run{file: s.file, end: s.size}, order: o, out: s, block: s.block}
	if err := fill(&w); err != nil {
		return nil, err
	}
	return w.run, w.flush()
}

// evict moves a run from memory to the file.
func (s *spillFile) evict(r *run) error {
	if err := s.open(); err != nil {
		return err
	}
	base := s.size
	if _, err := s.Write(r.memory[:r.end]); err != nil {
		return err
	}
	for i := range r.starts {
		r.starts[i].Offset += base
	}
	var marks []mark
	for i := 0; i < len(r.marks); i += diskMarkBytes / markBytes {
		marks = append(marks, mark{r.marks[i].offset + base, r.marks[i].weight})
	}
	pages.Release(r.memory)
	r.memory, r.marks, r.file, r.end = nil, marks, s.file, s.size
	return nil
}

func (s *spillFile) close() {
	if s.file != nil {
		s.file.Close()
		s.file = nil
	}
}
