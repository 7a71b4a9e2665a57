package sinks

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/sinks/outputs"
	"github.com/transom/transom/internal/run"
)

type rejectedRow struct {
	Source   string `transom:"source"`
	Position int64  `transom:"position"`
	Reason   string `transom:"reason"`
	Row      string `transom:"row"`
	// Only a run that drops failed windows has these.
	Key      string     `transom:"key"`
	Start    *time.Time `transom:"window_start"`
	End      *time.Time `transom:"window_end"`
	RowsLost int64      `transom:"rows_lost"`
}

// These list the columns of a rejectedRow, without and with those of a loss.
var plainColumns, lossColumns = []int{0, 1, 2, 3}, []int{0, 1, 2, 3, 4, 5, 6, 7}

// Rejects opens a sink as the rejected output.
func Rejects(open Opener) func(context.Context, operator.Env) (run.Rejects, error) {
	return func(ctx context.Context, env operator.Env) (run.Rejects, error) {
		rows, err := gomap.NewBuilder[rejectedRow]()
		if err != nil {
			return nil, err
		}
		wanted, other := plainColumns, lossColumns
		if env.DropsFailedWindows {
			wanted, other = other, wanted
		}
		r := &rejects{rows: rows}
		err = r.open(ctx, env, open, wanted)
		// A file that cannot change its columns goes on with those that it began with.
		if errors.Is(err, outputs.ErrOtherColumns) && r.open(ctx, env, open, other) == nil {
			err = nil
		}
		if err != nil {
			return nil, err
		}
		return r, nil
	}
}

type rejects struct {
	*openSink
	written []int
	mutex   sync.Mutex
	rows    *gomap.Builder[rejectedRow]
}

func (r *rejects) open(ctx context.Context, env operator.Env, open Opener, written []int) (err error) {
	r.written = written
	r.openSink, err = open.start(ctx, env, columns.SelectSchema(columns.SpreadSchema(r.rows.Type()), written), outputs.Role{})
	return err
}

func (r *rejects) Write(ctx context.Context, rejections []flow.Rejection) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record, err := r.record(rejections)
	if err != nil {
		return err
	}
	return r.write(ctx, record, nil)
}

func (r *rejects) record(rejections []flow.Rejection) (arrow.Record, error) {
	for _, rejection := range flow.InOrder(rejections) {
		row := rejectedRow{Source: rejection.Split, Position: rejection.Position, Reason: rejection.Reason, Row: rejection.Row}
		if loss := rejection.Loss; loss != nil {
			row.Key = loss.Key
			row.Start = loss.Start
			row.End = loss.End
			row.RowsLost = loss.Rows
		}
		if err := r.rows.Append(row); err != nil {
			return nil, err
		}
	}
	return columns.Select(columns.Spread(r.rows.NewArray()), r.written), nil
}
