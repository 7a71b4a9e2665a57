package schedule

import (
	"context"
	"fmt"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/minheap"
	"github.com/transom/transom/window"
)

// join adds a row to a window, and asks the trigger what follows.
func (s *Scheduler) join(slot aggregate.Slot, a arrival) {
	s.out.ops.Append(aggregate.OpAdd, slot, a.row)
	g := &s.groups[slot]
	g.filled, g.fired = true, s.kind.Timed() && g.Last() <= s.watermark
	action, timing := window.Continue, window.Early
	if g.fired {
		action, timing = window.Fire, window.Late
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
	s.queue(slot)
}

// isSpent reports whether an action leaves a global window just as a new one would be. Nothing else
// would ever free it. A window function could tell the two apart, by its per-window state.
func (s *Scheduler) isSpent(slot aggregate.Slot, action window.Action) bool {
	return action&window.Purge != 0 && s.kind == window.KindGlobal && !s.WindowFunction && s.triggers[slot] == window.TriggerState{}
}

func (s *Scheduler) contextOf(slot aggregate.Slot) *window.TriggerContext {
	s.context = window.TriggerContext{Window: s.groups[slot].Window, Watermark: s.watermark, TriggerState: s.triggers[slot]}
	return &s.context
}

// act carries out a trigger's decision on a window that lives on.
func (s *Scheduler) act(slot aggregate.Slot, action window.Action, timing window.Timing, cause int64) {
	g := &s.groups[slot]
	if action&window.Fire != 0 && g.filled {
		s.out.settle()
		s.out.ops.Append(aggregate.OpEmit, slot, s.addFiring(slot, timing, cause))
	}
	if action&window.Purge != 0 && g.filled {
		s.out.ops.Append(aggregate.OpClear, slot, 0)
		g.filled = false
	}
}

// finish drops a window, after a last firing if fire is set.
func (s *Scheduler) finish(slot aggregate.Slot, fire bool, timing window.Timing, cause int64) {
	end := ending{slot: slot, fires: fire}
	if fire || s.WindowFunction {
		end.firing = s.addFiring(slot, timing, cause)
	}
	s.out.endings = append(s.out.endings, end)
	key := &s.keys[s.groups[slot].key]
	key.windows = s.remove(key.windows, slot)
	s.retire(slot)
}

// timer returns when the window's trigger wants to be called.
func (s *Scheduler) timer(slot aggregate.Slot) (time int64, set bool) {
	if s.Trigger != nil {
		return s.triggers[slot].Timer, s.triggers[slot].TimerSet
	}
	return s.groups[slot].Last(), s.kind.Timed() && !s.groups[slot].fired
}

// due returns when the window next needs attention.
func (s *Scheduler) due(slot aggregate.Slot) (time int64, ever bool) {
	time, set := s.timer(slot)
	if drop := s.dropTime(s.groups[slot].Window); s.kind.Timed() && (!set || drop < time) {
		return drop, true
	}
	return time, set
}

// queue makes sure that the window has an entry among the timers, no later than it is due.
func (s *Scheduler) queue(slot aggregate.Slot) {
	g := &s.groups[slot]
	if due, ever := s.due(slot); ever && (!g.isQueued || due < g.queued) {
		g.queued, g.isQueued = due, true
		s.timers.Push(minheap.Entry[aggregate.Slot]{Time: due, Order: g.order, Value: slot})
	}
}

func (s *Scheduler) isCurrent(t minheap.Entry[aggregate.Slot]) bool {
	g := &s.groups[t.Value]
	return g.live && g.isQueued && g.order == t.Order && g.queued == t.Time
}

// dropStaleTimers keeps the timers in proportion to the windows. An entry that the watermark never
// reaches would otherwise stay for good.
func (s *Scheduler) dropStaleTimers() {
	if len(s.timers) <= 2*s.live+1024 {
		return
	}
	s.timers.Keep(func(t minheap.Entry[aggregate.Slot]) bool {
		if !s.isCurrent(t) {
			return false
		}
		s.groups[t.Value].isQueued = false // A second entry for the same time is then stale.
		return true
	})
	for _, t := range s.timers {
		s.groups[t.Value].isQueued = true
	}
}

func (s *Scheduler) advance(ctx context.Context, watermark int64) error {
	if watermark <= s.watermark {
		return nil
	}
	s.watermark = watermark
	for len(s.timers) > 0 && s.timers[0].Time <= watermark {
		t := s.timers.Pop()
		if !s.isCurrent(t) {
			continue
		}
		s.groups[t.Value].isQueued = false
		if due, ever := s.due(t.Value); !ever || due != t.Time {
			s.queue(t.Value)
			continue
		}
		if err := s.attend(t.Value, t.Time); err != nil {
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
	g := &s.groups[slot]
	s.close(slot)
	s.table.Touch(g.key)
	action := window.Continue
	if time, set := s.timer(slot); set && time == now {
		var err error
		if action, err = s.onTimer(slot, now); err != nil {
			return err
		}
	}
	timing := window.OnTime
	if now < g.Last() {
		timing = window.Early
	} else if now > g.Last() {
		timing = window.Late
	}
	if s.kind.Timed() && now >= s.dropTime(g.Window) {
		s.finish(slot, action&window.Fire != 0 && g.filled, timing, now)
		return nil
	}
	s.act(slot, action, timing, now)
	// At the end of input, a global window's timers could go on for ever.
	if s.kind.Timed() || s.watermark != window.MaxTime {
		s.queue(slot)
	}
	return nil
}

func (s *Scheduler) onTimer(slot aggregate.Slot, now int64) (window.Action, error) {
	if s.Trigger == nil {
		s.groups[slot].fired = true
		return window.Fire, nil
	}
	context := s.contextOf(slot)
	context.TimerSet = false
	s.calling = call{method: methodOnTimer, key: s.groups[slot].key}
	action := s.Trigger.OnTimer(context, now)
	s.calling = call{}
	s.triggers[slot] = context.TriggerState
	if context.TimerSet && context.Timer <= now {
		return action, fmt.Errorf("the trigger %T set a timer for %d in OnTimer for %d; it must be later", s.Trigger, context.Timer, now)
	}
	return action, nil
}
