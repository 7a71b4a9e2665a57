// Package flow holds what passes between the stages of a running pipeline.
package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/fusion"
)

// A Batch is a run of rows and the watermarks among them. Stages share its memory, so none changes it.
type Batch struct {
	// Record is nil if there are no rows.
	Record arrow.Record
	// Absent is as in an engine.Batch. It is nil unless a function of the job reads it.
	Absent arrow.Record
	// Keys holds the rows' keys, once the stream has a key.
	Keys arrow.Record
	// Times holds the rows' event times, once the stream has them.
	Times  []int64
	Marks  []Mark
	Origin Origin
	// Changes says what each row of a changelog does. It is nil if all are inserts.
	Changes []Change
	// Carried has no Pass unless the rows are between fused functions, or are lent. Record then has only nulls.
	Carried fusion.Carried
	// Input says which of its inputs the batch reached a stage by.
	Input int
	// Progress is for the merger.
	Progress Progress
	// Rejected holds the rows that were passed over, on their way to the rejected output.
	Rejected []Rejection
}

// Progress says how far a split has been read with a batch, whatever has become of its rows.
type Progress struct {
	// Split numbers the batch's split, and Last marks its final batch.
	Split int
	Last  bool
	// Paused is set once the split has been told to stop, so that Last is not the end of its rows.
	Paused bool
	// Idle is set by a relay whose senders are all idle after them.
	Idle bool
	// Next is the position that follows them.
	Next int64
	Mark []byte
	// Given counts the values of an input.Intake up to here, or is 0. Arrived is when the last was accepted, if that is known.
	Given, Arrived int64
	// Schema, which may be nil, has the types that they were read with.
	Schema *arrow.Schema
}

// A Rejection is a row that could not be read, or that a function failed on.
type Rejection struct {
	Split    string
	Position int64
	Reason   string
	// Row is the row's text, or its values as JSON.
	Row string
	// Follows is the last mark of its batch that came before the row, or nil.
	Follows *Mark
	// Loss is nil unless a window was dropped. There may then be no row.
	Loss *Loss
}

// A Change is what a row does to a table.
type Change uint8

// The changes.
const (
	Insert Change = iota
	UpdateBefore
	UpdateAfter
	Delete
)

// String returns "+I", "-U", "+U" or "-D".
func (c Change) String() string { return [...]string{"+I", "-U", "+U", "-D"}[c] }

// Retracts reports whether the row takes back an earlier one.
func (c Change) Retracts() bool { return c == UpdateBefore || c == Delete }

// WithoutRows returns all of the batch but its rows and marks.
func (b Batch) WithoutRows() Batch {
	return Batch{Input: b.Input, Progress: b.Progress, Rejected: b.Rejected}
}

// Empty reports whether the batch has nothing to tell.
func (b Batch) Empty() bool { return b.Len() == 0 && len(b.Marks) == 0 && len(b.Rejected) == 0 }

// Reject returns the batch with a note that one of its rows is passed over. The caller drops the row.
func (b Batch) Reject(row int, reason error) Batch {
	text := jsoncell.Object(b.Record.Schema().Fields(), b.Record.Columns())(nil, row)
	b.Rejected = append(b.Rejected, Rejection{
		Split: b.Origin.Split, Position: b.Origin.Position(row), Reason: reason.Error(), Row: string(text), Follows: b.MarkBefore(row),
	})
	return b
}

// A Mark says that the watermark advances to Time after the batch's first Row rows.
type Mark struct {
	Row  int
	Time int64
}

// Origin says where a batch's rows came from.
type Origin struct {
	// Once is set if the split cannot give its rows again.
	Once bool
	// Split is empty for rows that a window made.
	Split string
	// Positions holds each row's line or number. If it is nil, rows are numbered on from First.
	Positions []int64
	First     int64
	// Unit is what positions count, such as "line". The default is "row". With no split it says what made the rows.
	Unit string
	// Arrivals is nil unless the split knows when it accepted its rows, and the job asks.
	Arrivals Arrivals
}

// Position returns a row's line or number.
func (o Origin) Position(row int) int64 {
	if o.Positions == nil {
		return o.First + int64(row)
	}
	return o.Positions[row]
}

// Describe returns a row's place, as in "readings.csv, line 7".
func (o Origin) Describe(row int) string {
	if o.Split == "" {
		return cmp.Or(o.Unit, "a window's result")
	}
	return fmt.Sprintf("%s, %s %d", o.Split, cmp.Or(o.Unit, "row"), o.Position(row))
}

// Locate adds the row's place to a *columns.RowError, and returns any other error as it is.
func (o Origin) Locate(err error) error {
	if fault, ok := errors.AsType[*columns.RowError](err); ok {
		return fmt.Errorf("%s: %w", o.Describe(fault.Row), fault.Err)
	}
	return err
}

// Len returns the number of rows.
func (b Batch) Len() int {
	if b.Record == nil {
		return 0
	}
	return int(b.Record.NumRows())
}

// Slice returns the rows [from, to) of a batch that has no marks.
func (b Batch) Slice(from, to int) Batch {
	if from == 0 && to == b.Len() {
		return b
	}
	b.Record = b.Record.NewSlice(int64(from), int64(to))
	if b.Absent != nil {
		b.Absent = b.Absent.NewSlice(int64(from), int64(to))
	}
	if b.Keys != nil {
		b.Keys = b.Keys.NewSlice(int64(from), int64(to))
	}
	if b.Times != nil {
		b.Times = b.Times[from:to]
	}
	if b.Changes != nil {
		b.Changes = b.Changes[from:to]
	}
	if b.Carried.Rows != nil {
		b.Carried.Rows = b.Carried.Rows[from:to]
	}
	if b.Origin.Positions != nil {
		b.Origin.Positions = b.Origin.Positions[from:to]
	}
	b.Origin.First += int64(from)
	return b
}

// Take returns the given rows, which are in order and may repeat, with every mark in its place.
func (b Batch) Take(rows []uint32) (Batch, error) {
	if len(rows) == 0 {
		return b.Replace(nil, nil)
	}
	record, err := columns.TakeRecord(b.Record, rows)
	if err != nil {
		return Batch{}, err
	}
	taken, err := b.Replace(record, rows)
	if err == nil && b.Absent != nil {
		taken.Absent, err = columns.TakeRecord(b.Absent, rows)
	}
	return taken, err
}

// Replace returns new rows in place of the batch's. Each has the key, time and origin of its parent.
func (b Batch) Replace(record arrow.Record, parents []uint32) (Batch, error) {
	out := b.WithoutRows()
	out.Marks = MoveMarks(b.Marks, parents)
	out.Changes = columns.Gather(b.Changes, parents)
	if len(parents) == 0 {
		return out, nil
	}
	out.Record = record
	out.Times = columns.Gather(b.Times, parents)
	out.Carried = b.Carried
	out.Carried.Rows = columns.Gather(b.Carried.Rows, parents)
	out.Origin = b.Origin
	out.Origin.Positions = make([]int64, len(parents))
	for i, parent := range parents {
		out.Origin.Positions[i] = b.Origin.Position(int(parent))
	}
	var err error
	if b.Keys != nil {
		out.Keys, err = columns.TakeRecord(b.Keys, parents)
	}
	return out, err
}

// MoveMarks places marks among new rows, given each one's parent, in order.
func MoveMarks(marks []Mark, parents []uint32) []Mark {
	moved := slices.Clone(marks)
	row := 0
	for i, mark := range moved {
		for row < len(parents) && int(parents[row]) < mark.Row {
			row++
		}
		moved[i].Row = row
	}
	return moved
}

// ShareBatch returns the size of a batch for each of some splits. Every split holds a few, so many share one allowance.
func ShareBatch(rows, splits int) int { return max(min(rows, 256), rows/max(1, splits/2)) }
