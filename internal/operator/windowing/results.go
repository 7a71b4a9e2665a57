package windowing

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing/dropping"
	"github.com/transom/transom/internal/operator/windowing/schedule"
)

// The columns that describe a firing.
const (
	StartColumn  = "window_start"
	EndColumn    = "window_end"
	timingColumn = "timing"
)

func (s *windowStage) describeOutputs(plan aggregate.Plan) error {
	firing := plan.Keys.Fields()
	if plan.Windows.Timed() {
		firing = append(firing, columns.Field(StartColumn, columns.Timestamp), columns.Field(EndColumn, columns.Timestamp))
	}
	if s.Timing {
		firing = append(firing, columns.Field(timingColumn, arrow.BinaryTypes.String))
	}
	results := map[string]*arrow.Schema{operator.Main: s.Instance.Schema()}
	for _, name := range plan.SideOutputs {
		results[SidePort+name] = s.Instance.SideSchema(name)
	}
	s.shapes = map[string]operator.Shape{LatePort: s.in}
	for port, result := range results {
		schema, err := operator.NewSchema(firing, result.Fields())
		if err != nil {
			return err
		}
		s.shapes[port] = operator.Shape{Schema: schema, Timed: s.in.Timed}
	}
	return nil
}

// deliver sends a step's results, each with its key and window, and the watermarks among them.
func (s *windowStage) deliver(ctx context.Context, tally *dropping.Tally, step schedule.Step, results aggregate.Results) (err error) {
	if tally != nil {
		if results, err = tally.Enter(step, results); err != nil {
			return err
		}
	}
	for port := range s.Out {
		rows := results.Main
		if name, side := strings.CutPrefix(port, SidePort); side {
			rows = results.Side[name]
		} else if port != operator.Main {
			continue
		}
		batch, err := s.resultBatch(step, rows)
		if err != nil {
			return err
		}
		if err := s.Send(ctx, port, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *windowStage) resultBatch(step schedule.Step, rows aggregate.Rows) (flow.Batch, error) {
	batch := flow.Batch{Marks: flow.MoveMarks(step.Marks, rows.Firings)}
	count := len(rows.Firings)
	if count == 0 {
		return batch, nil
	}
	keys, err := columns.TakeRecord(step.Keys(), rows.Firings)
	if err != nil {
		return batch, err
	}
	var names []string
	var arrays []arrow.Array
	if s.scheduler.Kind().Timed() {
		starts := make([]int64, count)
		ends := make([]int64, count)
		for row, firing := range rows.Firings {
			w := step.Firings()[firing].Window
			starts[row] = w.Start
			ends[row] = w.End
		}
		names = []string{StartColumn, EndColumn}
		arrays = []arrow.Array{columns.Times(starts), columns.Times(ends)}
	}
	if s.Timing {
		timings := array.NewStringBuilder(memory.DefaultAllocator)
		for _, firing := range rows.Firings {
			timings.Append(step.Firings()[firing].Timing.String())
		}
		names = append(names, timingColumn)
		arrays = append(arrays, timings.NewArray())
	}
	batch.Record = columns.Join(count, keys, columns.Record(names, arrays, count), rows.Record)
	if s.in.Timed {
		batch.Times = columns.Gather(step.Times, rows.Firings)
	}
	return batch, nil
}

// longestGap is in milliseconds. It keeps a session's end within the range of times.
const longestGap = 1 << 46

// readGaps reads each row's session gap, in milliseconds.
func readGaps(column arrow.Array, name string) ([]int64, error) {
	read := scalar.Reader(column)
	if durations, ok := column.(*array.Duration); ok {
		unit := float64(column.DataType().(*arrow.DurationType).Unit.Multiplier()) / float64(time.Millisecond)
		read = func(row int) scalar.Value { return scalar.OfFloat(float64(durations.Value(row)) * unit) }
	}
	gaps := make([]int64, column.Len())
	for row := range gaps {
		gap := read(row)
		if column.IsNull(row) || !gap.IsNumber() || !(1 <= gap.Float() && gap.Float() <= longestGap) {
			return nil, &columns.RowError{Row: row, Err: fmt.Errorf("column %q: the session gap is %s; it must be a positive number of milliseconds", name, columns.DescribeCell(column, row))}
		}
		gaps[row] = int64(math.Round(gap.Float()))
	}
	return gaps, nil
}
