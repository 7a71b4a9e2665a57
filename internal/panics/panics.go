// Package panics turns a panic in a user's function into an error.
package panics

import "fmt"

// Error describes what recover returned, and wraps it if it is an error.
func Error(recovered any) error {
	if err, ok := recovered.(error); ok {
		return fmt.Errorf("panic: %w", err)
	}
	return fmt.Errorf("panic: %v", recovered)
}
