package dropping

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/window"
)

// A loss is a line of the rejected output, in the making.
type loss struct {
	place
	kind  lossKind
	cause string
	// keys is nil if there is no key, and window for a row that was lost in a pane.
	keys   arrow.Record
	keyRow int
	window *window.Window
	// These are as in an entry.
	rows        int64
	isUncounted bool
}

type lossKind uint8

const (
	droppedWindow lossKind = iota
	droppedPane
	joinedDropped
	failedClear
)

// A place orders losses by what led to them. Their order in a step will not do, since a window's last firing
// waits for the end of its step, and so for as long as the batch size allows.
type place struct {
	watermark int64
	// row is the one that was lost or, for a firing, the last before it.
	row, firing int
}

const noFiring = -1

func byPlace(a, b loss) int {
	return cmp.Or(cmp.Compare(a.watermark, b.watermark), cmp.Compare(a.row, b.row), cmp.Compare(a.firing, b.firing))
}

func (l *Ledger) warn(failure *aggregate.Error) {
	if !l.hasWarned {
		l.hasWarned = true
		l.env.Host.Logger.Warn("a window is dropped, and the rejected output lists it and any others: " + failure.Error())
	}
}

// Close follows the batch's last step. It returns the losses among the rows that were rejected before the window, and how
// many of the batch's rows it has rejected itself.
func (t *Tally) Close(ctx context.Context) (_ []flow.Rejection, rejected int, _ error) {
	if len(t.losses) == 0 {
		return t.batch.Rejected, 0, nil
	}
	slices.SortStableFunc(t.losses, byPlace)
	rows := t.lostRows()
	texts, err := t.batch.Texts(ctx, rows)
	if err != nil {
		return nil, 0, err
	}
	own := make([]flow.Rejection, len(t.losses))
	isAccountant := t.env.Fates == &t.env.Counters.Fates
	seen := 0
	for i, lost := range t.losses {
		own[i] = t.rejection(lost)
		t.count(lost)
		if lost.firing != noFiring {
			continue
		}
		if seen == 0 || int(rows[seen-1]) != lost.row {
			own[i].Loss.IsOfInputRow = isAccountant
			seen++
		}
		own[i].Row = texts[seen-1]
	}
	if t.env.Reject == nil {
		t.countUnwritten(own)
		return nil, len(rows), nil
	}
	return t.interleave(own), len(rows), nil
}

func (t *Tally) lostRows() (rows []uint32) {
	for _, lost := range t.losses {
		if lost.firing == noFiring {
			rows = append(rows, uint32(lost.row))
		}
	}
	return slices.Compact(rows)
}

func (t *Tally) count(lost loss) {
	t.env.Counters.LostRows.Add(lost.rows)
	if lost.kind == droppedWindow {
		t.env.Counters.DroppedWindows.Add(1)
	}
}

// countUnwritten is for a run that has resumed with dropped windows, and with no rejected output.
func (t *Tally) countUnwritten(own []flow.Rejection) {
	t.env.CountRejected(own)
	if !t.hasWarned {
		t.hasWarned = true
		t.env.Host.Logger.Warn(fmt.Sprintf("a window that an earlier run dropped stays so, and its rows are only counted; to keep them, add %s: %s", setting.Rejected, own[0].Reason))
	}
}

// rejection lacks only the row.
func (t *Tally) rejection(lost loss) flow.Rejection {
	rejection := flow.Rejection{Reason: t.reason(lost), Loss: &flow.Loss{Rows: lost.rows}}
	if lost.keys != nil {
		rejection.Loss.Key = string(jsoncell.Object(lost.keys.Schema().Fields(), lost.keys.Columns())(nil, lost.keyRow))
	}
	if lost.window != nil && t.scheduler.Kind().Timed() {
		rejection.Loss.Start = new(lost.window.StartTime())
		rejection.Loss.End = new(lost.window.EndTime())
	}
	if origin := t.batch.Origin; lost.firing == noFiring && origin.Split != "" {
		rejection.Split = origin.Split
		rejection.Position = origin.Position(lost.row)
	}
	return rejection
}

// reason says all that the other columns do, since an output that began without those goes on without them.
func (t *Tally) reason(lost loss) string {
	subject := "the window" // The number of a count window would depend on when its key was last forgotten.
	switch kind := t.scheduler.Kind(); {
	case lost.window == nil:
		subject = "each window of this row"
	case kind.Timed():
		subject += " " + kind.Describe(*lost.window)
	}
	if lost.keys != nil {
		subject += " for key " + columns.Describe(lost.keys, lost.keyRow)
	}
	var count string
	switch {
	case lost.isUncounted:
		count = fmt.Sprint("; rows lost: at least ", lost.rows)
	case lost.window != nil:
		count = fmt.Sprint("; rows lost: ", lost.rows)
	}
	switch lost.kind {
	case joinedDropped:
		return fmt.Sprintf("%s was dropped earlier (%s)%s", subject, columns.Shorten(lost.cause), count)
	case failedClear:
		return fmt.Sprintf("%s; %s had ended, so no result is lost", lost.cause, subject)
	default:
		return fmt.Sprintf("%s; %s is dropped%s", lost.cause, subject, count)
	}
}

// interleave gives all the rejections the order that batches of one row would.
func (t *Tally) interleave(own []flow.Rejection) (all []flow.Rejection) {
	next := 0
	for _, earlier := range flow.InOrder(t.batch.Rejected) {
		for next < len(own) && t.precedes(t.losses[next].place, earlier) {
			all = append(all, own[next])
			next++
		}
		all = append(all, earlier)
	}
	return append(all, own[next:]...)
}

func (t *Tally) precedes(at place, rejection flow.Rejection) bool {
	watermark := t.watermark
	if rejection.Follows != nil {
		watermark = max(watermark, rejection.Follows.Time)
	}
	position := int64(math.MinInt64)
	if at.row != noRow {
		position = t.batch.Origin.Position(at.row)
	}
	return cmp.Or(cmp.Compare(at.watermark, watermark), cmp.Compare(position, rejection.Position)) <= 0
}
