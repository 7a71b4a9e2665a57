// Package operator is the contract between a run and its operators, which are in the folders below.
// A Spec describes one, as data in a plan, and opens as a Stage.
package operator

import (
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/reading"
	"github.com/transom/transom/internal/text/eventtime"
)

// A Spec describes an operator. The passes over a plan know nothing else of it until it opens.
type Spec struct {
	// Name says what it does. With Aggregates, it holds all that its state depends on, and is part of the stored format.
	Name       string
	Aggregates map[string]string
	// Detail says more, such as which function it calls. It may change between runs.
	Detail string
	// Functions is for aggregate.Host.
	Functions []any

	// Stateless is set if the stage gives one batch for each that it gets, and keeps no rows.
	Stateless bool
	// KeepsColumns is set if a stateless stage leaves the columns as they are.
	KeepsColumns bool
	// Multiplies is set if a stateless stage may make several rows of one.
	Multiplies bool
	// SetsKey is set if a stateless stage sets the key: to KeyColumns, unless a function makes it.
	SetsKey bool
	// Policy is set if a stateless stage gives rows their times. Watermarks are made after it.
	Policy *watermark.Policy
	// Spelling is set if it reads those times.
	Spelling *eventtime.Spelling
	// IsRule is set if the meaning of later state depends on the Name of this stateless stage, as on a time zone.
	IsRule bool
	// Query is set on the first stage of a SQL query.
	Query *Query

	// Keyed is set if the stage's state is divided by the stream's key or, with OwnKey, by KeyColumns.
	// An own key with nil for its columns is the whole row.
	Keyed, OwnKey bool
	KeyColumns    []string
	// KeepsKey is set if a keyed stage's rows leave with the stream's key.
	KeepsKey bool
	// PassesRows is set if a stage with state uses up no row, so that what becomes of the rows is still counted after it.
	PassesRows bool
	// AwaitsTime is set if the stage holds results back until the watermark advances.
	AwaitsTime bool
	// AwaitsClock is set if the stage has work to do at times of the run's clock. It then has an Env.Alarm.
	AwaitsClock bool
	// Lenient is set if a stage that is not stateless takes any value: a column may turn dynamic for a batch.
	Lenient bool
	// Desk is set if the stage answers questions about its open windows.
	Desk *reading.Desk
	// Output is set for a sink.
	Output *Output

	// Open gets the shape of the first input. Env has those of any others.
	Open func(ctx context.Context, env Env, in Shape) (Stage, error)
	// WithState, which may be nil, returns the operator that takes a stateless one's place if its function turns out to keep
	// keyed state, or else nil. It is asked only where the stream has a key, and may start the function's worker.
	WithState func(ctx context.Context, host *aggregate.Host) (*Spec, error)
	// Err is set by Fail.
	Err error
}

// A Query is what the stages before a SQL query may know of it.
type Query struct {
	// NotNull names columns of the table. The query drops a row that has null in any of them.
	NotNull []string
}

// An Output says where a sink writes.
type Output struct {
	// Target names its file or topic, and is empty if it has none or does not say.
	Target string
	// IsOccupied is set if starting afresh would replace what the target holds.
	IsOccupied bool
	// Recognises, which may be nil, reports whether the target holds what was written by the output that saved some state.
	Recognises func(state []byte) bool
	// Check, which may be nil, refuses columns as opening the sink would, and has no effect.
	Check func(schema *arrow.Schema) error
	// Reconfirm may be nil.
	Reconfirm Reconfirm
}

// StreamDetail is the Detail of a sink that writes to a stream, whose state is not worth keeping without it.
const StreamDetail = "stream"

// Fail returns an operator that cannot be opened. It lets a chain of calls report a mistake at Run.
func Fail(err error) Spec {
	return Spec{Err: err, Open: func(context.Context, Env, Shape) (Stage, error) { return nil, err }}
}

// FunctionName is a function's part in a job's identity: its name without its file or module, and
// nothing for one whose name the compiler made up. Its method Construction, if it has one, adds to that.
func FunctionName(function any) string {
	name := fmt.Sprint(function)
	if strings.Contains(name, ".func") && !strings.Contains(name, ":") {
		return ""
	}
	name, _, _ = strings.Cut(name[strings.LastIndex(name, ":")+1:], "[")
	name = name[strings.LastIndex(name, ".")+1:]
	if constructed, ok := function.(interface{ Construction() string }); ok {
		name += constructed.Construction()
	}
	return name
}

// IsLenient reports whether a function takes a column that turns dynamic.
func IsLenient(function any) bool {
	_, lenient := function.(interface{ TakesAnyValue() })
	return lenient
}

// IsRemote reports whether a function, or a runtime, runs in a worker.
func IsRemote(functionOrRuntime any) bool {
	_, remote := functionOrRuntime.(interface{ Remote() })
	return remote
}
