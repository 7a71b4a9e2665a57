package scriptplan

import (
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/window"
)

const gapColumn = "gap"

func (b Builder) window(w Window, in engine.Stream) (engine.Results, error) {
	folds, err := b.folds(w)
	if err != nil {
		return engine.Results{}, err
	}
	if w.Gap != nil {
		in = in.Derive(gapColumn, b.Python.Func(w.Gap.Label, b.option(w.Gap)))
	}
	if w.Time == "processing" {
		in = in.ProcessingTime()
	}
	divide := in.WindowAll
	if w.Keyed {
		divide = in.Window
	}
	windowed := divide(w.assigner(), engine.Trigger(b.trigger(w)), engine.Lateness(duration(w.Lateness)))
	if w.Function == nil {
		return windowed.Aggregate(folds...), nil
	}
	return windowed.Process(b.Python.WindowFunction(w.Function.Label, b.option(w.Function)), folds...), nil
}

// folds returns the window's aggregate, if it has one.
func (b Builder) folds(w Window) (_ []aggregate.Spec, err error) {
	var fold aggregate.Spec
	switch {
	case w.Aggregate != nil:
		fold = b.Python.Aggregate(w.Aggregate.Label, b.option(w.Aggregate))
	case w.Reduce != nil:
		fold = b.Python.Reduce(w.Reduce.Label, b.option(w.Reduce))
	case w.Lent != nil:
		if fold, err = borrow("Aggregate", b.Loans.Aggregates, *w.Lent); err != nil {
			return nil, err
		}
	default:
		return nil, nil
	}
	if w.Gap != nil && w.Lent == nil {
		fold = fold.On(columns.Value)
	}
	return []aggregate.Spec{fold.As(columns.Value)}, nil
}

func (w Window) assigner() window.Assigner {
	switch {
	case w.Assigner == "tumbling":
		return window.Tumbling(duration(w.Size), window.Offset(duration(w.Offset)))
	case w.Assigner == "sliding":
		return window.Sliding(duration(w.Size), duration(w.Slide), window.Offset(duration(w.Offset)))
	case w.Gap != nil:
		return window.DynamicSession{GapColumn: gapColumn}
	case w.Assigner == "session":
		return window.Session(duration(w.Size))
	case w.Assigner == "count" && w.Slide != 0:
		return window.SlidingCount(w.Size, w.Slide)
	case w.Assigner == "count":
		return window.Count(w.Size)
	}
	return window.Global()
}

// trigger is nil for the window's own.
func (b Builder) trigger(w Window) window.Trigger {
	switch {
	case w.Trigger != nil:
		return b.Python.Trigger(w.Trigger.Label, b.option(w.Trigger))
	case w.FiresAtEnd:
		return window.WatermarkTrigger()
	case w.Purges:
		return window.Purging(window.CountTrigger(w.Count))
	case w.Count != 0:
		return window.CountTrigger(w.Count)
	}
	return nil
}
