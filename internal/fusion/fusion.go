// Package fusion is the contract by which neighbouring row functions of one runtime share a pass over each batch.
//
// The stage of the first function starts the pass. What it gives travels with the rows, and each later stage
// takes its own results from there. So the plan, its watermarks and its errors are those of separate stages.
package fusion

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
)

// A Runtime is a transform.Runtime that can fuse its functions.
type Runtime interface {
	// OpenChain opens a function on all of plan.Shards. It may take more, up to mostShards, if that is safe and would help.
	OpenChain(ctx context.Context, plan transform.Plan, mostShards int) (Chain, error)
}

// A Chain is an open function, and those that it has absorbed. One goroutine calls it, and another may wait for the passes.
type Chain interface {
	// Type is that of the first function's values, and Hint the annotation of its keys if they are dynamic all the same.
	Type() arrow.DataType
	Hint() arrow.DataType
	// Absorb makes a function that takes the whole of the chain's rows its last, unless it cannot. It then owns that chain.
	Absorb(ctx context.Context, next Chain) (bool, error)
	// Lend says which functions alone read the chain's rows, and reports whether they will get them from Pass.Objects.
	Lend(readers []any) bool
	// Start is like transform.Instance.Apply.
	Start(ctx context.Context, args arrow.Record, times []int64) func(context.Context) (Pass, error)
	Close(ctx context.Context) error
}

// A Pass is what a chain made of one batch. Each function numbers the rows that reach it from 0, and the
// number after the last function's stands for whatever reads the chain.
type Pass interface {
	Outcome(function int) Outcome
	// Fatal returns the failure that ends the run, or nil. No later function than that has an outcome.
	Fatal() *Fatal
	// Cells has the rows that come out of the last function. It is nil if they are lent, or are that function's own values.
	Cells() arrow.Array
	// Show returns some of the rows that reach a function, other than the first, as dynamic values for a message.
	Show(ctx context.Context, function int, rows []uint32) (arrow.Array, error)
	// Objects returns a column that stands for some of the rows that are lent, which are in order.
	Objects(rows []uint32) arrow.Array
	// Return ends the loan of some rows. The last row to be lent ends that of all.
	Return(rows []uint32)
}

// An Outcome is what one function gave. A map's values are null where they stay objects.
type Outcome struct {
	transform.Results
	// Starts gives, for each row, the number for the next function of its first result. It is nil if that is the row's own.
	Starts []uint32
}

// A Fatal is a failure that ends the run.
type Fatal struct {
	Function int
	Err      *aggregate.Error
	// Row is the one in the batch that led to it.
	Row int
}

// Carried is a pass on its way with a batch, or with what is left of that.
type Carried struct {
	Pass Pass
	// Function is the next one, and Rows has its number for each row.
	Function int
	Rows     []uint32
}

// A Lender is a stage whose rows may stay objects.
type Lender interface {
	// Lend is as for a Chain.
	Lend(readers []any) bool
}

// A Loan is a column from Pass.Objects.
type Loan interface {
	// Show returns one row as a dynamic value for a message.
	Show(ctx context.Context, row int) (arrow.Array, error)
}
