// Package processing is the contract of keyed process functions, in any language.
//
// The host numbers the keys, as slots, and orders the results. State and timers stay where the function runs, since any
// call may set a timer that is due before the next row.
package processing

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/keys"
)

// A Spec describes a function. Its fields are hidden because package process exports the type.
type Spec struct {
	runtime  Runtime
	function any
}

// NewSpec describes a function that runtime can run.
func NewSpec(runtime Runtime, function any) Spec { return Spec{runtime, function} }

// Runtime returns the runtime given to NewSpec.
func (s Spec) Runtime() Runtime { return s.runtime }

// Function returns the function given to NewSpec.
func (s Spec) Function() any { return s.function }

// A Runtime runs the process functions of one language.
type Runtime interface {
	OpenProcess(ctx context.Context, plan Plan) (Instance, error)
}

// A Detector is a Runtime of row functions, some of which keep keyed state.
type Detector interface {
	Runtime
	KeepsState(ctx context.Context, host *aggregate.Host, function any) (bool, error)
}

// A Declarer is a function that knows the names of its state. They tell it from another that has no name either.
type Declarer interface{ StateNames() []string }

// A Role is the use that a job makes of a function. All but Process have no timers and no side outputs.
type Role string

// The roles. A filter gives a value for each row that it keeps.
const (
	Process Role = "process"
	Map     Role = "map"
	FlatMap Role = "flat_map"
	Filter  Role = "filter"
)

// ChainedPerTimer is what each timer that is already set adds to Plan.ChainedTimers.
const ChainedPerTimer = 32

// StopPatience is how long a stop waits for timers that may never end. A run that can take its rows again gives up sooner.
const StopPatience = 6 * time.Second

// A Plan is the work of one Instance.
type Plan struct {
	Function any
	Role     Role
	// Inputs describes the arguments from each. It is nil for one that no row will come from.
	Inputs []*arrow.Schema
	// Rejects is set if a call that fails is reported in Results.Failures, and the rest go on.
	Rejects bool
	// DropsState is set if Restore may pass over state that the function no longer has.
	DropsState bool
	// ChainedTimers limits the timers that one advance of time both sets and fires.
	ChainedTimers int64
	// Overdue ends if the run is still going StopPatience after its stop. An advance that then takes another second fails.
	Overdue context.Context

	// The rest are as in an aggregate.Plan.
	Host                      *aggregate.Host
	Keys                      *arrow.Schema
	SideOutputs               []string
	Durable, Chained, Lenient bool
	Shard, Shards             int
}

// An Instance is an open function. One goroutine calls it, and another may wait for the results.
// A snapshot has each slot's state and timers in Windows.
type Instance interface {
	keys.Keeper
	// Field describes the values of the main output. Those of side outputs are dynamic.
	Field() arrow.Field
	// Apply starts a step and may return before it is done.
	Apply(ctx context.Context, step *Step) Pending
	Close(ctx context.Context) error
}

// Pending waits for the results of a step. Each is called once, in the order of the steps.
type Pending func(ctx context.Context) (Results, error)

// A Step is some rows of one input, and the passing of time around them. An instance frees and opens the slots, fires the
// timers that are due by the clock, and then takes each row after the watermarks that come before it.
type Step struct {
	Freed, Opened []aggregate.Slot
	// Keys has a row for each slot that is opened. A slot that was restored is opened too.
	Keys arrow.Record
	// Identities has those of the same keys, which the operator keeps anyway.
	Identities []string

	Input int
	// Args and Times have all the rows of the batch. Times is nil if they have none.
	Args  arrow.Record
	Times []int64
	// Rows lists the instance's own. Slots has the slot of each, and Passed the index of the watermark before it.
	Rows, Slots, Passed []uint32
	// Watermarks starts with the one that holds when the step begins.
	Watermarks []int64
	// Now is the run's clock, in epoch milliseconds. It is the least time in a step that only opens restored keys, where no timer fires.
	Now int64
	// FirstOrder counts the operator's rows before the batch. A timer has the order of the row that set it, or of the
	// timer that did. Of the timers for one time, that of the least order fires first.
	FirstOrder uint64
	// Portion, if not nil, limits the timers of event time that fire. Consecutive portions count as one advance.
	Portion *Portion
}

// A Portion is the first so many timers, as far as a rank.
type Portion struct {
	Count int64
	Until Rank
}

// A Rank places a timer among the others.
type Rank struct {
	Time  int64
	Order uint64
}

// The ranks that no timer precedes, and that none follows.
var (
	FirstRank = Rank{math.MinInt64, 0}
	LastRank  = Rank{math.MaxInt64, math.MaxUint64}
)

// Compare is as cmp.Compare.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(cmp.Compare(r.Time, other.Time), cmp.Compare(r.Order, other.Order))
}

// Results is what a step came to. Its calls are numbered: first those of Step.Rows, and then those of Fired.
type Results struct {
	// Results has those numbers in place of firings.
	aggregate.Results
	// Fired has the timers that gave a value or failed, in the order in which they fired.
	Fired []Fired
	// Failures have the number of their call as their position, and gave no value.
	Failures []*aggregate.Error
	// IsCutShort is set if the last of them has ended the step, which then has nothing else but Fired.
	IsCutShort bool

	// Touched has the slots that changed with no row, and Emptied those that changed and are left with nothing. Both may repeat.
	Touched, Emptied []aggregate.Slot
	// Live counts the slots that have state, and all timers. ClockTimers counts those of processing time.
	Live, ClockTimers int
	// NextByClock is no later than the first of those, or is flow.Never.
	NextByClock int64
	// Reached is the greatest rank in a portion, and IsFull is set if that had its count of timers.
	Reached Rank
	IsFull  bool
}

// Fired is one call for a timer. The calls of all shards are in order when sorted by Passed and Rank.
type Fired struct {
	// Passed is the index of the watermark that fired it, or 0 for the clock.
	Passed uint32
	Slot   aggregate.Slot
	Time   int64
	// Rank is the greatest so far in this advance. A timer may set an earlier one, which follows it.
	Rank Rank
}
