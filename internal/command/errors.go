package command

import (
	"errors"

	"gostream/pipes"
)

// ErrNoProgram says that a command's first word names no program at all.
var ErrNoProgram = errors.New("no such program")

// A notFound is an ErrNoProgram in its own words.
type notFound string

func (n notFound) Error() string        { return string(n) }
func (n notFound) Is(target error) bool { return target == ErrNoProgram }

// notFirst keeps an error about a later word from matching ErrNoProgram.
func notFirst(err error) error {
	if start, ok := errors.AsType[*pipes.StartError](err); ok && errors.Is(err, ErrNoProgram) {
		return &pipes.StartError{Program: start.Program, Err: errors.New(start.Err.Error())}
	}
	return err
}
