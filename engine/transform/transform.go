// Package transform holds the contract for stateless functions of one row: map, flat-map, filter,
// key and time functions. Programs get them from engine.Func and from package bridge.
//
// # For users
//
// A [Spec] is such a function, and [Spec.On] names the columns that it reads. A program needs nothing else here.
//
// # For authors of runtimes
//
// [NewSpec] describes a function of a [Runtime], which opens a [Plan] for one [Role] as an [Instance]. That answers
// each batch with a [Pending] of [Results].
package transform

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
)

// A Spec describes a function and its arguments.
type Spec struct {
	runtime  Runtime
	function any
	columns  []string
}

// NewSpec describes a function that runtime can run. It reads the whole row until On says otherwise.
func NewSpec(runtime Runtime, function any) Spec { return Spec{runtime: runtime, function: function} }

// On names the argument columns.
func (s Spec) On(columns ...string) Spec {
	s.columns = append([]string{}, columns...)
	return s
}

// Runtime returns the runtime given to NewSpec.
func (s Spec) Runtime() Runtime { return s.runtime }

// Function returns the function given to NewSpec.
func (s Spec) Function() any { return s.function }

// Columns returns the argument columns, or nil if the function reads the whole row.
func (s Spec) Columns() []string { return slices.Clone(s.columns) }

// Role is the use that a pipeline makes of a function.
type Role uint8

// The roles.
const (
	Map     Role = iota // one value for each row
	FlatMap             // any number of values for each row
	Filter              // a bool for each row
	Key                 // the row's key
	Time                // the row's event time: a number, a timestamp or text
)

// String returns the role's name, such as "flat_map".
func (r Role) String() string { return [...]string{"map", "flat_map", "filter", "key", "time"}[r] }

// A Runtime runs functions of one language.
type Runtime interface {
	// Open checks the plan and prepares its function, before any row flows.
	Open(ctx context.Context, plan Plan) (Instance, error)
}

// A Plan is the work of one Instance.
type Plan struct {
	Host     *aggregate.Host
	Function any
	Role     Role
	// Args describes the argument columns. Their types may widen, as in an aggregate.Plan.
	Args *arrow.Schema
	// Rejects is set if a failure on one row is reported in Results.Failures, and the rest go on.
	Rejects bool
	// Lenient is as in an aggregate.Plan.
	Lenient bool
	// Shard numbers the instance among the Shards that take batches in turn.
	Shard, Shards int
}

// An Instance is an open function. One goroutine calls it, and another may wait for the results.
type Instance interface {
	// Type is the type of the values. A filter's is boolean.
	Type() arrow.DataType
	// Apply starts on a batch and may return before it is done. It blocks while too much is in
	// flight. times holds the rows' event times, or is nil if they have none yet.
	Apply(ctx context.Context, args arrow.Record, times []int64) Pending
	// Close calls the function's own close method. If ctx has ended, it waits for nothing.
	Close(ctx context.Context) error
}

// Pending waits for the results of a batch. Each is called once, in the order of the batches.
// A failure in the function is an *aggregate.Error whose Position is the row.
type Pending func(ctx context.Context) (Results, error)

// Results is what a function gave for a batch.
type Results struct {
	// Values is in Go memory and is never released.
	Values arrow.Array
	// Parents gives, for each value of a flat map, the row that made it. Other roles leave it nil.
	Parents []uint32
	// Failures has an error for each row that failed, in order, if the plan rejects. Such a row's
	// value is null; a flat map gives it none.
	Failures []*aggregate.Error
}
