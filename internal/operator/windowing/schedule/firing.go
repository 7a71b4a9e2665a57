package schedule

import (
	"context"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// join adds a row to a window, and asks the trigger what follows.
func (s *Scheduler) join(slot aggregate.Slot, a arrival) {
	if s.Remote != nil {
		s.tellRow(slot, a)
		return
	}
	s.store.Ops.Append(aggregate.OpAdd, slot, a.row)
	g := s.store.Slot(slot)
	g.filled = true
	g.fired = s.kind.Timed() && g.Last() <= s.watermark
	action := window.Continue
	timing := window.Early
	if g.fired {
		action = window.Fire
		timing = window.Late
	}
	if s.Trigger != nil {
		s.calling = call{method: methodOnRow, key: a.key}
		action = s.Trigger.OnRow(s.contextOf(slot), a.time)
		s.calling = call{}
		s.triggers[slot] = s.context.TriggerState
	}
	if s.isSpent(slot, action) {
		s.finish(slot, action&window.Fire != 0, timing, a.time)
		return
	}
	if action != window.Continue {
		s.act(slot, action, timing, a.time)
	}
	s.setTimer(slot)
}

// isSpent reports whether an action leaves a global window just as a new one would be. Nothing else
// would ever free it. A window function could tell the two apart, by its per-window state.
func (s *Scheduler) isSpent(slot aggregate.Slot, action window.Action) bool {
	return action&window.Purge != 0 && s.kind == window.KindGlobal && !s.WindowFunction && s.triggers[slot] == window.TriggerState{}
}

func (s *Scheduler) contextOf(slot aggregate.Slot) *window.TriggerContext {
	s.context = window.TriggerContext{Window: s.store.Slot(slot).Window, Watermark: s.watermark, TriggerState: s.triggers[slot]}
	return &s.context
}

// act carries out a trigger's decision on a window that lives on.
func (s *Scheduler) act(slot aggregate.Slot, action window.Action, timing window.Timing, cause int64) {
	g := s.store.Slot(slot)
	if action&window.Fire != 0 && g.filled {
		s.settle()
		s.store.Ops.Append(aggregate.OpEmit, slot, s.addFiring(slot, timing, cause))
	}
	if action&window.Purge != 0 && g.filled {
		s.store.Ops.Append(aggregate.OpClear, slot, 0)
		g.filled = false
	}
}

// finish drops a window, after a last firing if fire is set.
func (s *Scheduler) finish(slot aggregate.Slot, fire bool, timing window.Timing, cause int64) {
	s.end(slot, fire, timing, cause)
	key := s.keyOf(slot)
	key.windows = s.remove(key.windows, slot)
	s.retire(slot)
}

// end writes a window's last operations.
func (s *Scheduler) end(slot aggregate.Slot, fire bool, timing window.Timing, cause int64) {
	end := ending{slot: slot, fires: fire}
	if fire || s.WindowFunction {
		end.firing = s.addFiring(slot, timing, cause)
	}
	s.out.endings = append(s.out.endings, end)
}

// triggerTime returns when the window's trigger wants to be called.
func (s *Scheduler) triggerTime(slot aggregate.Slot) (time int64, set bool) {
	if s.Trigger != nil {
		return s.triggers[slot].Timer, s.triggers[slot].TimerSet
	}
	return s.store.Slot(slot).Last(), s.kind.Timed() && !s.store.Slot(slot).fired
}

// due returns when the window next needs attention.
func (s *Scheduler) due(slot aggregate.Slot) (time int64, ever bool) {
	time, set := s.triggerTime(slot)
	if drop := s.dropTime(s.store.Slot(slot).Window); s.kind.Timed() && (!set || drop < time) {
		return drop, true
	}
	return time, set
}

// setTimer has the window attended to when it is next due.
func (s *Scheduler) setTimer(slot aggregate.Slot) {
	if due, ever := s.due(slot); ever {
		s.store.Timers.Set(slot, due, s.store.Slot(slot).order)
	} else {
		s.store.Timers.Delete(slot)
	}
}

func (s *Scheduler) advance(ctx context.Context, watermark int64) error {
	if watermark <= s.watermark {
		return nil
	}
	s.watermark = watermark
	for {
		slot, time, found := s.store.Timers.Next(watermark)
		if !found {
			break
		}
		if err := s.attend(slot, time); err != nil {
			return err
		}
		if err := s.pace(ctx); err != nil {
			return err
		}
	}
	s.out.mark(watermark)
	return nil
}

// attend fires or drops a window whose time has come.
func (s *Scheduler) attend(slot aggregate.Slot, now int64) error {
	if s.panes != nil {
		s.gatherPanes(slot)
	}
	g := s.store.Slot(slot)
	s.close(slot)
	s.store.Touch(s.store.Owner(slot))
	action := window.Continue
	if time, set := s.triggerTime(slot); set && time == now {
		var err error
		action, err = s.onTimer(slot, now)
		if err != nil {
			return err
		}
	}
	timing := timingAt(now, g.Last())
	if s.kind.Timed() && now >= s.dropTime(g.Window) {
		s.finish(slot, action&window.Fire != 0 && g.filled, timing, now)
		return nil
	}
	s.act(slot, action, timing, now)
	// At the end of input, a global window's timers could go on for ever.
	if s.kind.Timed() || s.watermark != window.MaxTime {
		s.setTimer(slot)
	}
	return nil
}

// timingAt returns that of a timer's firing, in a window with the given last millisecond.
func timingAt(now, last int64) window.Timing {
	switch {
	case now < last:
		return window.Early
	case now > last:
		return window.Late
	}
	return window.OnTime
}

func (s *Scheduler) onTimer(slot aggregate.Slot, now int64) (window.Action, error) {
	if s.Trigger == nil {
		s.store.Slot(slot).fired = true
		return window.Fire, nil
	}
	context := s.contextOf(slot)
	context.TimerSet = false
	s.calling = call{method: methodOnTimer, key: s.store.Owner(slot)}
	action := s.Trigger.OnTimer(context, now)
	s.calling = call{}
	s.triggers[slot] = context.TriggerState
	if context.TimerSet && context.Timer <= now {
		return action, fmt.Errorf("the trigger %T set a timer for %d in OnTimer for %d; it must be later", s.Trigger, context.Timer, now)
	}
	return action, nil
}
