package aggregate

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/window"
)

// A Runtime runs functions of one language. It must be comparable: the specs of a window whose
// runtimes are equal open together, as one Instance. One that works in other processes says so
// with a method Remote(), and is then spread over several shards by default. A method
// Language() string names it in the plans of queries.
type Runtime interface {
	// Open checks the plan and prepares its functions, before any row flows.
	Open(ctx context.Context, plan Plan) (Instance, error)
}

// A Plan is the work of one Instance.
type Plan struct {
	Host *Host
	// Args describes the argument columns of each step. From one step to the next a column's type
	// may widen: null to any type, and int64 to float64.
	Args *arrow.Schema
	// Calls are the aggregates. Each has its own accumulator in every slot.
	Calls []Call
	// WindowFunction, if not nil, is the Function of a WindowSpec. The plan then has one call, whose
	// result is the function's only input, or none, and the inputs are the rows added to the slot.
	WindowFunction any
	// Keys describes the key columns. It has no fields if the window has no key.
	Keys *arrow.Schema
	// Windows says what the windows' bounds mean. Only sessions merge.
	Windows window.Kind
	// Retracts is set if steps may retract rows. Open refuses a function that cannot, with an
	// error that wraps ErrNoRetract.
	Retracts bool
	// Merges is set if Open should refuse a function that has no merge method, rather than wait
	// for two sessions to meet.
	Merges bool
	// Durable is set if the run takes snapshots, so that Open refuses state that it cannot save.
	Durable bool
	// Shard numbers the instance among the Shards that share the operator's keys. Shards is 0 or 1
	// if there is only one.
	Shard, Shards int
	// Sole is set if the plan's one call is the window's only aggregate. If it is in the DataStream
	// style, a null result then gives no row and does not reach the window function, as in PyFlink.
	Sole bool
	// Chained is set if other functions will read the results, so that a runtime can preserve
	// more of them than a sink would need.
	Chained bool
	// Lenient is set if all that reads the results takes values of any type, so that a runtime need not
	// enforce a type that is only a hint.
	Lenient bool
	// SideOutputs names the window function's side outputs that the job reads.
	SideOutputs []string
	// Tolerant asks that a step go on past a failure in a function, and list it in Results.Failures. The failure spoils its
	// slot until the next OpClear or OpFree. Other operations on a spoiled slot call no function and give no row, and one that
	// is merged into another slot spoils that. A runtime that ignores this ends the run with its first failure.
	Tolerant bool
}

// A Call is one aggregate in a Plan.
type Call struct {
	// Name is the name of the result column, unique in the plan.
	Name string
	// Function is the value given to NewSpec.
	Function any
	// Columns are the arguments, as positions in Plan.Args.
	Columns []int
}

// An Instance keeps accumulators, in slots, and applies steps to them. One goroutine calls its
// methods, and they take effect in the order called; another may wait for the results.
type Instance interface {
	// Schema describes the results: a column for each call, or the one column "result" if there is
	// a window function. Types may widen when the arguments' do.
	Schema() *arrow.Schema
	// SideSchema describes one of Plan.SideOutputs: the one column "result".
	SideSchema(name string) *arrow.Schema
	// OrderFree reports whether every call has declared that merging partial accumulators, of rows
	// in any order, gives the same result as adding the rows.
	OrderFree() bool
	// Apply starts a step and may return before it is done. It blocks while too much is in flight.
	// An instance whose emits may change its state must heed Step.IsTrial.
	Apply(ctx context.Context, step *Step) Pending
	// Snapshot serialises the given slots and, if the plan is durable, the per-key state that has
	// changed since the last snapshot. It changes no result.
	Snapshot(ctx context.Context, slots []Slot) (Snapshot, error)
	// Restore loads a snapshot into empty slots, which need not be the ones it was taken from.
	Restore(ctx context.Context, slots []Slot, snapshot Snapshot) error
	// Close calls the functions' own close methods and frees everything. If ctx has ended, it
	// waits for nothing.
	Close(ctx context.Context) error
}

// Pending waits for the results of a step. Each is called once, in the order of the steps.
// A failure in a user's function is an *Error. It abandons the rest of that step, but later steps
// still work on slots that it did not touch. Plan.Tolerant changes that.
type Pending func(ctx context.Context) (Results, error)

// Done returns the Pending of a step that has already finished.
func Done(results Results, err error) Pending {
	return func(context.Context) (Results, error) { return results, err }
}

// Results is what a step emitted. Values are captured at the moment of their emit.
type Results struct {
	// Main has one row for each emit, unless Plan.Sole or a window function says otherwise.
	Main Rows
	// Side holds the rows of those Plan.SideOutputs that got any.
	Side map[string]Rows
	// Failures is in the order of the operations, and empty unless the plan is tolerant. Only the first needs a traceback.
	// An emit that failed may have given some of its rows.
	Failures []*Error
}

// Rows are results in the order of their firings. The zero value has no rows.
type Rows struct {
	// Record is in Go memory and is never released.
	Record arrow.Record
	// Firings gives, for each row, the position in Step.Firings of the emit that made it.
	Firings []uint32
}

// A Snapshot is an Instance's state, in bytes that only its runtime reads.
type Snapshot struct {
	// Accumulators holds, under each call's name, a blob for each slot; an empty one if the slot
	// has no accumulator. Restore leaves a call that it does not find here empty.
	Accumulators map[string][][]byte
	// Windows holds a blob for each slot with the window function's rows and per-window state.
	// It is nil if there is no window function.
	Windows [][]byte
	// Keys holds the window function's per-key state, by Firing.Key. An empty blob says that a key has none.
	Keys map[string][]byte
}
