package schedule

import (
	"fmt"
	"runtime/debug"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/panics"
)

// A call is the method of the assigner or the trigger that is running. It is zero if none is.
type call struct {
	method method
	key    keyed.ID
}

type method uint8

const (
	methodAssign method = iota + 1
	methodPane
	methodOnRow
	methodOnTimer
	methodOnMerge
)

var methodNames = map[method]string{
	methodAssign: "Assign", methodPane: "Pane", methodOnRow: "OnRow", methodOnTimer: "OnTimer", methodOnMerge: "OnMerge",
}

// blame, when deferred, turns a panic in the assigner or the trigger into an error.
func (s *Scheduler) blame(err *error) {
	if s.calling.method == 0 {
		return
	}
	panicked := recover()
	if panicked == nil { // runtime.Goexit, which the run's guard reports
		return
	}
	failure := &aggregate.Error{
		Function: fmt.Sprintf("the assigner %T", s.assigner), Method: methodNames[s.calling.method],
		Key: s.store.DescribeKey(s.calling.key), Err: panics.Error(panicked), Traceback: string(debug.Stack()), Position: -1,
	}
	if s.calling.method >= methodOnRow {
		failure.Function = fmt.Sprintf("the trigger %T", s.Trigger)
		failure.Window = s.kind.Describe(s.context.Window)
	}
	*err = failure
}
