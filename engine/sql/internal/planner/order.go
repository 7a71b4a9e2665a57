package planner

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/operator/over"
	"github.com/transom/transom/internal/operator/sorting"
)

// sortKeys takes references to columns, or their numbers from 1.
func sortKeys(by []syntax.Order) (keys []sorting.Key) {
	for _, order := range by {
		find := func(in *arrow.Schema) (int, error) { return findOrdered(order, in) }
		keys = append(keys, sorting.Key{Text: order.String(), Find: find, Descending: order.Descending, NullsFirst: order.NullsFirst})
	}
	return keys
}

func findOrdered(order syntax.Order, in *arrow.Schema) (int, error) {
	column := columns.Index(in, order.Name)
	if order.Kind == syntax.Literal && order.Value.Kind == scalar.Int {
		column = int(order.Value.Int - 1)
	}
	if column < 0 || column >= in.NumFields() {
		return 0, order.At.Errorf("the result has no such column; its columns are %q", columns.Names(in))
	}
	return column, nil
}

func frameOf(written *syntax.Frame) over.Frame {
	frame := over.Frame{Text: written.String(), Rows: written.Rows}
	if written.Preceding != nil {
		frame.IsBounded = true
		frame.Preceding = written.Preceding.Value.Int
		frame.Span = written.Preceding.Span
	}
	return frame
}
