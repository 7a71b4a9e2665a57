package dropping

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator/windowing/schedule"
	"github.com/transom/transom/window"
)

// A Tally enters the steps of one batch in the ledger, and collects their losses.
type Tally struct {
	*Ledger
	batch flow.Batch
	// watermark is that before the batch.
	watermark int64
	losses    []loss
	// lastRow is the latest row to be added, or noRow, and firings counts those of the steps so far.
	lastRow, firings int
	// joined is where losses has the latest row's loss to windows that were dropped already, or -1.
	joined int
}

const noRow = -1

// Begin starts a batch, before the scheduler gets it.
func (l *Ledger) Begin(batch flow.Batch) *Tally {
	return &Tally{Ledger: l, batch: batch, watermark: l.scheduler.Watermark(), lastRow: noRow, joined: -1}
}

// A reading is the entering of one step.
type reading struct {
	*Tally
	step schedule.Step
	// These hold what is yet to be met.
	failures []*aggregate.Error
	bounds   []schedule.Bounds
	// rowsBefore has, for each firing that has been passed, the last row to be added before it.
	rowsBefore []int
	// void flags the firings of dropped windows.
	void map[uint32]bool
}

// Enter takes the batch's next step, and returns its results without those of dropped windows.
func (t *Tally) Enter(step schedule.Step, results aggregate.Results) (aggregate.Results, error) {
	if len(results.Failures) > 0 {
		t.warn(results.Failures[0])
	}
	r := reading{Tally: t, step: step, failures: results.Failures, bounds: step.Trail.Bounds, void: map[uint32]bool{}}
	for run := range step.Runs() {
		for i, slot := range run.Slots {
			r.reach(run.First + i)
			r.enter(run.Op, r.entry(slot), run.Operands[i], r.failureAt(run.First+i))
		}
	}
	r.reach(step.Len())
	t.firings += len(step.Firings())
	return r.withoutVoid(results)
}

// reach catches up with what the scheduler did before an operation.
func (r *reading) reach(position int) {
	for len(r.bounds) > 0 && r.bounds[0].Position <= position {
		r.entry(r.bounds[0].Slot).window = r.bounds[0].Window
		r.bounds = r.bounds[1:]
	}
	fired := r.step.Trail.Fired
	for len(r.rowsBefore) < len(fired) && fired[len(r.rowsBefore)] <= position {
		r.rowsBefore = append(r.rowsBefore, r.lastRow)
	}
}

// failureAt returns the first failure of an operation, or nil.
func (r *reading) failureAt(position int) (first *aggregate.Error) {
	if len(r.failures) > 0 && r.failures[0].Position == position {
		first = r.failures[0]
	}
	for len(r.failures) > 0 && r.failures[0].Position == position {
		r.failures = r.failures[1:]
	}
	return first
}

func (r *reading) enter(op aggregate.Op, e *entry, operand uint32, failure *aggregate.Error) {
	wasDropped := e.cause != nil
	if op == aggregate.OpMerge || op == aggregate.OpMergeCopy {
		e.absorb(r.entry(operand))
	}
	if failure != nil {
		e.fail(failure)
	}
	switch op {
	case aggregate.OpAdd:
		r.add(e, int(operand), wasDropped)
	case aggregate.OpMerge: // The row that has joined two sessions, or the firing that has gathered panes, reports a failure.
		r.entry(operand).empty()
	case aggregate.OpEmit:
		r.emit(e, operand)
	case aggregate.OpFree, aggregate.OpClear:
		if failure != nil {
			r.loseAtFiring(loss{kind: failedClear, cause: causeOf(failure), window: new(e.window)}, operand)
		}
		e.empty()
	default:
	}
}

func (r *reading) add(e *entry, row int, wasDropped bool) {
	if row != r.lastRow {
		r.lastRow = row
		r.joined = -1
	}
	e.rows++
	switch {
	case e.cause == nil:
	case !r.scheduler.SharesPanes():
		r.loseRow(e.report())
	case wasDropped:
		r.loseRow(loss{kind: joinedDropped, cause: *e.cause})
	default:
		r.loseRow(loss{kind: droppedPane, cause: *e.cause})
	}
}

// loseRow gives a row one loss for all its windows that were dropped before it, since it may have thousands.
func (r *reading) loseRow(lost loss) {
	if lost.kind == joinedDropped && r.joined >= 0 {
		r.losses[r.joined].rows += lost.rows
		return
	}
	if lost.kind == joinedDropped {
		r.joined = len(r.losses)
	}
	lost.place = place{watermark: r.watermark, row: r.lastRow, firing: noFiring}
	if mark := r.batch.MarkBefore(r.lastRow); mark != nil {
		lost.watermark = max(r.watermark, mark.Time)
	}
	if r.isKeyed {
		lost.keys = r.batch.Keys
		lost.keyRow = r.lastRow
	}
	r.losses = append(r.losses, lost)
}

func (r *reading) emit(e *entry, firing uint32) {
	if e.cause == nil {
		return
	}
	r.void[firing] = true
	if !e.isReported || e.rows > 0 {
		r.loseAtFiring(e.report(), firing)
	}
	if r.scheduler.Kind() == window.KindGlobal {
		e.empty()
	}
}

func (r *reading) loseAtFiring(lost loss, firing uint32) {
	lost.place = place{watermark: r.step.Firings()[firing].Watermark, row: r.rowsBefore[firing], firing: r.firings + int(firing)}
	if r.isKeyed {
		lost.keys = r.step.Keys()
		lost.keyRow = int(firing)
	}
	r.losses = append(r.losses, lost)
}

func (r *reading) withoutVoid(results aggregate.Results) (kept aggregate.Results, err error) {
	if len(r.void) == 0 {
		return results, nil
	}
	isSound := func(firing uint32) bool { return !r.void[firing] }
	kept.Side = map[string]aggregate.Rows{}
	for name, rows := range results.Side {
		if kept.Side[name], err = instances.KeepFirings(rows, isSound); err != nil {
			return kept, err
		}
	}
	kept.Main, err = instances.KeepFirings(results.Main, isSound)
	return kept, err
}
