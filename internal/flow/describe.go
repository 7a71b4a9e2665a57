package flow

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
)

// DescribeArgs returns the arguments that a function got from a row, and the row's place.
func (o Origin) DescribeArgs(args arrow.Record, row int) string {
	args, _ = columns.CutAbsent(args)
	if args.NumCols() == 0 {
		return o.Describe(row)
	}
	return fmt.Sprintf("%s (%s)", columns.Describe(args, row), o.Describe(row))
}

// DescribeValue is DescribeArgs for the value of a map, given as a column of that one row or else as nil.
func (o Origin) DescribeValue(value arrow.Array, row int) string {
	if value == nil {
		return o.Describe(row)
	}
	return fmt.Sprintf("%s=%s (%s)", columns.Value, columns.DescribeCell(value, 0), o.Describe(row))
}

// FillSource gives a failure the source and position of its row, if a source gave the row.
func (o Origin) FillSource(failure *aggregate.Error, row int) {
	if o.Split == "" {
		return
	}
	failure.Source = o.Split
	failure.SourcePosition = o.Position(row)
	failure.SourceIsSpent = o.Once
}
