package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/window"
)

// A hearing goes through a story again, with the trigger's decisions.
type hearing struct {
	*Scheduler
	in *Input
	// done counts the events whose operations are written.
	done  int
	chain chain
}

// consult tells the trigger the story so far, and writes the operations that follow from it.
func (s *Scheduler) consult(ctx context.Context, in *Input) error {
	story := &s.draft.Story
	story.Args = in.Elements
	story.FirstOrder = s.created
	s.created += uint64(len(story.Events))
	s.Remote.Tell(ctx, *story)
	s.rewind()
	h := hearing{Scheduler: s, in: in}
	for {
		decision, failure, err := s.Remote.Next(ctx)
		if err != nil {
			return h.locateLoss(ctx, err)
		}
		if decision == nil {
			return h.conclude(ctx)
		}
		if err := h.catchUp(ctx, int(decision.Position)+1); err != nil {
			return err
		}
		if failure == nil {
			failure = h.chain.note(decision, s.Remote)
		}
		if failure != nil {
			return h.locate(failure, decision.Slot, decision.Cause == remote.ByRow)
		}
		if err := h.obey(ctx, decision); err != nil {
			return err
		}
	}
}

// rewind puts the watermark and the sessions' bounds back to where the story began.
func (s *Scheduler) rewind() {
	s.watermark = s.draft.Watermark
	outgrown := s.draft.outgrown
	for _, event := range slices.Backward(s.draft.Events) {
		if event.Kind == remote.Grow {
			last := len(outgrown) - 1
			s.store.Slot(event.Slot).Window = outgrown[last]
			outgrown = outgrown[:last]
		}
	}
}

// catchUp writes the operations of the events before a position.
func (h *hearing) catchUp(ctx context.Context, position int) error {
	for ; h.done < position; h.done++ {
		h.passWatermark()
		event := &h.draft.Events[h.done]
		switch event.Kind {
		case remote.Row, remote.SameRow:
			h.store.Ops.Append(aggregate.OpAdd, event.Slot, event.Row)
			h.store.Slot(event.Slot).filled = true
			if event.Kind == remote.SameRow {
				h.store.Charge(h.store.RowBytes(h.out.args, int(event.Row)))
			}
		case remote.Absorb:
			h.store.Ops.Append(aggregate.OpMerge, event.Slot, event.Absorbed)
			h.store.Free(event.Absorbed)
		case remote.Grow:
			h.store.Slot(event.Slot).Window = event.Window
			h.noteBounds(event.Slot)
		case remote.Advance:
			h.watermark = event.Time
		default:
		}
		if err := h.pace(ctx); err != nil {
			return err
		}
	}
	return nil
}

// passWatermark sends on that of the last event, if it was an advance, behind all that it has fired.
func (h *hearing) passWatermark() {
	if h.done > 0 && h.draft.Events[h.done-1].Kind == remote.Advance && h.Remote.Timed {
		h.out.mark(h.watermark)
	}
}

func (h *hearing) obey(ctx context.Context, decision *remote.Decision) error {
	slot := decision.Slot
	timing, cause := h.occasion(decision)
	if decision.Action&remote.Drop == 0 {
		h.act(slot, decision.Action, timing, cause)
	} else {
		h.end(slot, decision.Action&window.Fire != 0 && h.store.Slot(slot).filled, timing, cause)
		h.store.Free(slot)
	}
	if err := h.checkLive(h.Remote.Timers()); err != nil {
		return err
	}
	return h.pace(ctx)
}

// occasion returns the timing of a decision's firing, and the time that its results have in a global window.
func (h *hearing) occasion(decision *remote.Decision) (timing window.Timing, cause int64) {
	g := h.store.Slot(decision.Slot)
	if decision.Cause == remote.ByWatermark {
		last := g.Last()
		if h.kind == window.KindGlobal {
			last = window.MaxTime // It is the trigger's max_timestamp.
		}
		return timingAt(decision.Time, last), decision.Time
	}
	timing = window.Early
	if h.kind.Timed() && g.Last() <= h.watermark {
		timing = window.Late
	}
	if decision.Cause == remote.ByClock && h.watermark > window.MinTime {
		return timing, timers.After(h.watermark, 1)
	}
	return timing, decision.Time
}

// conclude writes the rest of the story, and frees the global windows that are just as new ones would be.
func (h *hearing) conclude(ctx context.Context) error {
	if err := h.catchUp(ctx, len(h.draft.Events)); err != nil {
		return err
	}
	h.passWatermark()
	changed, blank := h.Remote.Changes()
	for _, slot := range changed {
		h.store.Touch(h.store.Owner(slot))
	}
	for _, slot := range blank {
		if g := h.store.Slot(slot); g.live && !g.filled && !h.WindowFunction {
			h.finish(slot, false, window.Early, 0)
		}
	}
	return h.checkLive(h.Remote.Timers())
}

// locate gives a failure the key and window of a slot and, if hasRow, the row of the last event.
func (h *hearing) locate(failure *aggregate.Error, slot aggregate.Slot, hasRow bool) error {
	failure.Position = -1
	failure.Key, failure.Window = h.store.Describe(slot)
	if !hasRow {
		return failure
	}
	row, origin := int(h.draft.Events[h.done-1].Row), h.in.Origin
	failure.Row = origin.DescribeArgs(h.in.Elements, row)
	origin.FillSource(failure, row)
	return failure
}

// locateLoss is locate for a call that ends every worker, of which only the event is known.
func (h *hearing) locateLoss(ctx context.Context, lost error) error {
	failure, isFailure := errors.AsType[*aggregate.Error](lost)
	if !isFailure {
		return lost
	}
	position := failure.Position
	failure.Position = -1 // It is no operation of a step.
	if position < h.done || h.draft.Events[position].Kind >= remote.Advance {
		return lost
	}
	if err := h.catchUp(ctx, position+1); err != nil {
		return fmt.Errorf("%w; %w", lost, err)
	}
	return h.locate(failure, h.draft.Events[position].Slot, true)
}
