// Package panics turns a panic in a user's function into an error.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Error describes what recover returned, and wraps it if it is an error.
func Error(recovered any) error {
	if err, ok := recovered.(error); ok {
		return fmt.Errorf("panic: %w", err)
	}
	return fmt.Errorf("panic: %v", recovered)
}

var errGoexit = errors.New("a function called runtime.Goexit")

// Guard returns work's error, or one with the stack if it panics or calls runtime.Goexit. Since
// nothing can stop a Goexit, work runs in a goroutine of its own.
func Guard(work func() error) error {
	outcome := make(chan error, 1)
	go func() {
		var err error
		returned := false
		defer func() {
			if recovered := recover(); recovered != nil {
				// It is not wrapped: a panic with io.EOF would read as the end of the input.
				err = fmt.Errorf("panic: %v\n%s", recovered, debug.Stack())
			} else if !returned {
				err = fmt.Errorf("%w\n%s", errGoexit, debug.Stack())
			}
			outcome <- err
		}()
		err = work()
		returned = true
	}()
	return <-outcome
}

// Guarded returns work under a Guard, for errgroup.Group.Go.
func Guarded(work func() error) func() error {
	return func() error { return Guard(work) }
}
