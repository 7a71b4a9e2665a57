package input

import (
	"slices"
	"time"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
)

// A splitQueue holds a split's batches in the merger, and knows how far its rows have passed.
type splitQueue struct {
	*feed
	batches []flow.Batch
	started bool
	// ended is set once the split gives no more, which place.Ended tells from a stop.
	ended    bool
	lastTurn int64
	place    checkpoint.Split
	// repeats counts the rows to drop, which a checkpoint covers although they are not before its position.
	repeats int
	// given counts the values of an Intake that have been taken whole, and arrived is when the last was accepted.
	given, arrived int64
	// heard is when the rows of a split with a ledger last passed, by the run's clock.
	heard time.Time
}

func newQueue(f *feed) *splitQueue {
	q := &splitQueue{feed: f, place: f.start}
	if !f.relays {
		q.repeats = f.start.Used
	}
	return q
}

// first returns the next batch, without the rows that were used before the run began.
func (q *splitQueue) first() flow.Batch {
	batch := q.batches[0]
	repeated := 0
	for repeated < min(q.repeats, batch.Len()) && batch.Origin.Position(repeated) == q.start.Next {
		repeated++
	}
	if repeated > 0 {
		_, q.batches[0] = cut(batch, repeated)
		q.batches[0].Rejected = batch.Rejected
		q.repeats = 0
	}
	return q.batches[0]
}

// takeWhole removes the first batch.
func (q *splitQueue) takeWhole() flow.Batch {
	batch := q.batches[0]
	if progress := batch.Progress; progress.Next > q.place.Next {
		q.moveTo(progress.Next)
		q.place.Mark = progress.Mark
		q.repeats = 0
	} else if progress.Next == q.place.Next && progress.Mark != nil {
		q.place.Mark = progress.Mark
	}
	if batch.Progress.Given > q.given {
		q.given = batch.Progress.Given
		q.arrived = batch.Progress.Arrived
	}
	q.batches = slices.Delete(q.batches, 0, 1)
	<-q.inFlight
	return batch
}

// takePart removes the first rows of the first batch.
func (q *splitQueue) takePart(rows int) flow.Batch {
	whole := q.batches[0]
	part, rest := cut(whole, rows)
	q.batches[0] = rest
	if q.relays { // Its position is that of a message, which is read again whole.
		q.place.Used += rows
		return part
	}
	q.place.Mark = part.Progress.Mark
	last := part.Origin.Position(rows - 1)
	if !dividesRow(whole, rows) {
		q.moveTo(last + 1)
		return part
	}
	if last != q.place.Next {
		q.moveTo(last)
	}
	for row := rows - 1; row >= 0 && part.Origin.Position(row) == last; row-- {
		q.place.Used++
	}
	return part
}

func (q *splitQueue) moveTo(position int64) {
	q.place.Next = position
	q.place.Used = 0
}

// wholeRows returns the most rows, up to a limit, that divide none of the input's. If there are none, it returns the limit.
func wholeRows(batch flow.Batch, limit int) int {
	for rows := limit; rows > 0; rows-- {
		if !dividesRow(batch, rows) {
			return rows
		}
	}
	return limit
}

// dividesRow reports whether a cut before a row falls among those that a flat map made of one.
func dividesRow(batch flow.Batch, row int) bool {
	return row < batch.Len() && batch.Origin.Position(row) == batch.Origin.Position(row-1)
}

// cut divides a batch before a row, with each mark and rejection on its own side.
func cut(batch flow.Batch, row int) (before, after flow.Batch) {
	before = batch.Slice(0, row)
	after = batch.WithoutRows()
	if row < batch.Len() {
		after = batch.Slice(row, batch.Len())
	}
	before.Marks = nil
	after.Marks = nil
	for _, mark := range batch.Marks {
		if mark.Row < row {
			before.Marks = append(before.Marks, mark)
		} else {
			after.Marks = append(after.Marks, flow.Mark{Row: mark.Row - row, Time: mark.Time})
		}
	}
	next := batch.Origin.Position(row - 1)
	if !dividesRow(batch, row) {
		next++
	}
	before.Rejected = nil
	after.Rejected = nil
	for _, rejection := range batch.Rejected {
		if rejection.Position < next {
			before.Rejected = append(before.Rejected, rejection)
		} else {
			after.Rejected = append(after.Rejected, rejection)
		}
	}
	return before, after
}
