package flow

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
)

// A Loss is what a Rejection says of a dropped window.
type Loss struct {
	// Key is a JSON object, or empty.
	Key string
	// Start and End are nil unless there is one window, with bounds in time.
	Start, End *time.Time
	Rows       int64
	// IsOfInputRow is set on the first loss of a row that the statistics account for.
	IsOfInputRow bool
}

// InOrder sorts the rejections of one batch. Each stage has added its own in order, and this hides where the batches
// were cut. A window that has added losses has done so already.
func InOrder(rejections []Rejection) []Rejection {
	if slices.ContainsFunc(rejections, func(r Rejection) bool { return r.Loss != nil }) {
		return rejections
	}
	return slices.SortedStableFunc(slices.Values(rejections), func(a, b Rejection) int { return cmp.Compare(a.Position, b.Position) })
}

// MarkBefore returns the last of the batch's marks that precedes a row, or nil.
func (b Batch) MarkBefore(row int) *Mark {
	passed := sort.Search(len(b.Marks), func(i int) bool { return b.Marks[i].Row > row })
	if passed == 0 {
		return nil
	}
	return &b.Marks[passed-1]
}

// PlaceRejected places the rejections among new marks, each of which still follows the row that made it.
func (b *Batch) PlaceRejected() {
	b.Rejected = slices.Clone(b.Rejected)
	for i, rejection := range b.Rejected {
		next := sort.Search(b.Len(), func(row int) bool { return b.Origin.Position(row) >= rejection.Position })
		b.Rejected[i].Follows = b.MarkBefore(next)
	}
}

// Texts returns some rows as a Rejection has them, even if they are lent.
func (b Batch) Texts(ctx context.Context, rows []uint32) ([]string, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	record, err := columns.TakeRecord(b.Record, rows)
	if err != nil {
		return nil, err
	}
	if carried := b.Carried; carried.Pass != nil {
		values, err := carried.Pass.Show(ctx, carried.Function, columns.Gather(carried.Rows, rows))
		if err != nil {
			return nil, err
		}
		record = columns.Spread(values)
	}
	spell := jsoncell.Object(record.Schema().Fields(), record.Columns())
	texts := make([]string, len(rows))
	for i := range texts {
		texts[i] = string(spell(nil, i))
	}
	return texts, nil
}
