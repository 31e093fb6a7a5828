package sort

import (
	"errors"
	"fmt"
)

// ErrDamaged means that stored records are not what was written.
var ErrDamaged = errors.New("sorted records are damaged")

// A SpillError says that records could not be written to Config.Dir.
type SpillError struct{ Err error }

func (e *SpillError) Error() string { return "spill sorted records: " + e.Err.Error() }
func (e *SpillError) Unwrap() error { return e.Err }

// A MemoryError says that the system refused memory that Config.Memory allows.
type MemoryError struct {
	Bytes int
	Err   error
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("reserve %d bytes for sorting: %v", e.Bytes, e.Err)
}
func (e *MemoryError) Unwrap() error { return e.Err }
