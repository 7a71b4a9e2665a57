package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
)

// Main is the port of a stage's ordinary output.
const Main = ""

// A Shape is what is known of a stream before its first row.
type Shape struct {
	// Schema is nil if the stream's source has ended with no columns.
	Schema *arrow.Schema
	// Keys is nil if the stream has no key.
	Keys *arrow.Schema
	// Timed is set if rows have times, and Updating if they are a changelog.
	Timed, Updating bool
	// TimeColumn names the column that the times were read from, if the stream still has it.
	TimeColumn string
}

// CheckKeyed refuses a stream that is no input for state by its key.
func (s Shape) CheckKeyed() error {
	switch {
	case s.Keys == nil:
		return fmt.Errorf("its state belongs to a key, and the stream has none; give it one with %s", setting.Key)
	case s.Updating:
		return errors.New("it cannot read updating input, such as the result of a GROUP BY with no window")
	}
	return nil
}

// A Stage is an open operator.
type Stage interface {
	Shape(port string) Shape
	// Needs flags the columns that the stage reads of its first input, given those that are read from each port.
	Needs(in []bool, out map[string][]bool)
	// Run gets the messages of all its inputs as one stream, with one watermark.
	Run(ctx context.Context, in flow.Input, out Outputs) error
	// Close follows Run, if that was called. If ctx has ended, the run has failed.
	Close(ctx context.Context) error
}

// A Joint is a Stage with several inputs. A batch's Input says which it came by.
type Joint interface {
	// NeedsOf is Needs for a later input.
	NeedsOf(input int, in []bool, out map[string][]bool)
}

// An Aligner is a Joint that gives all its inputs the same columns, so that the rows of several may share a batch.
type Aligner interface {
	// Align does that to a batch that has rows, and sets its Input to flow.Aligned. It may be called while Run goes on.
	Align(batch flow.Batch) (flow.Batch, error)
}

// A Stateful stage has state in checkpoints. Neither method is called while rows flow through it.
type Stateful interface {
	// Save gives what has changed since it was last called, or since the run began.
	Save(ctx context.Context, changes *checkpoint.Changes) error
	Load(ctx context.Context, state map[string][]byte) error
}

// A Committer is a Stage whose work counts only once the whole run has succeeded.
type Committer interface {
	Commit() error
	Abort()
}

// A Revocable is an output that may be able to take back what it got after the last checkpoint.
type Revocable interface {
	TakesBack() bool
}

// Outputs holds the consumers of each port that has any.
type Outputs map[string]flow.Output

// Signal sends one to every port.
func (out Outputs) Signal(ctx context.Context, signal flow.Signal) error {
	for _, consumers := range out {
		if err := consumers.Signal(ctx, signal); err != nil {
			return err
		}
	}
	return nil
}

// Signals returns the handler with which a stage that holds nothing back passes its signals on.
func (out Outputs) Signals(ctx context.Context) func(flow.Signal) error {
	return func(signal flow.Signal) error { return out.Signal(ctx, signal) }
}

// Reject sends rejected rows on by one port, and always the same one, so that they stay in order.
func (out Outputs) Reject(ctx context.Context, rows []flow.Rejection) error {
	if len(rows) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(out)))
	return out[first].Send(ctx, flow.Batch{Rejected: rows})
}
