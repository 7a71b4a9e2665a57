package relation

import (
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/stage"
	"github.com/transom/transom/window"
)

// TimeColumn is the last millisecond of a row's window.
const TimeColumn = "window_time"

// Assign repeats each row for each of its windows, with the window's bounds and time as new columns.
func Assign(assigner window.Assigner) operator.Spec {
	assign := stage.Assign(assigner, TimeColumn)
	assign.IsRule = true
	return assign
}
