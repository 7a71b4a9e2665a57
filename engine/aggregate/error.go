package aggregate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/transom/transom/internal/advice/setting"
)

// ErrNoRetract marks the refusal of a function that cannot retract by a plan that needs it to.
var ErrNoRetract = errors.New("no retract method")

// Error is a failure in a user's function: an exception in Python, a panic or an error in Go, or a
// value that does not fit its type. Fields that do not apply are empty.
type Error struct {
	Function string // such as "udafs.py:Average"
	Method   string // such as "add"
	Key      string // such as `sensor="a"`
	Window   string // such as "[2022-01-01T00:00:00Z, 2022-01-01T00:00:05Z)"
	Row      string // such as `temp=1.5 (readings.csv, line 7)`
	// Source and SourcePosition name the input row of an aggregate, as engine.SkipRow takes it.
	Source         string
	SourcePosition int64
	// SourceIsSpent is set if the source cannot give its rows again, as an Inbox or a pipe cannot.
	SourceIsSpent bool
	// Traceback holds the user's Python frames, or the stack of a Go panic.
	Traceback string
	// Err is the cause. For a Python exception its text is like "ZeroDivisionError: division by zero".
	Err error
	// Position is how a runtime tells the engine what failed, so that it can fill in Key, Window
	// and Row: the operation within a step, or the row within a batch. It is -1 if neither applies.
	Position int
}

// Error gives every field, with the traceback on the lines that follow.
func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Function)
	if e.Method != "" {
		text.WriteString(": " + e.Method)
	}
	text.WriteString(" failed")
	for _, part := range [][2]string{{" for key ", e.Key}, {" in window ", e.Window}, {" on row ", e.Row}} {
		if part[1] != "" {
			text.WriteString(part[0] + part[1])
		}
	}
	if e.Err != nil {
		fmt.Fprintf(&text, ": %v", e.Err) // fmt survives a panic in the Error method of a user's error.
	}
	if e.Traceback != "" {
		text.WriteString("\n" + strings.TrimRight(e.Traceback, "\n"))
	}
	if e.Source != "" && !e.SourceIsSpent {
		fmt.Fprintf(&text, "\nTo go on without this row, run again with %s and %s.", setting.SkipRow.With(e.Source, e.SourcePosition), setting.Rejected)
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
