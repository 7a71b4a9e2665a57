package windowing

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/keys"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing/remote"
	"github.com/transom/transom/internal/operator/windowing/schedule"
	"github.com/transom/transom/window"
)

// remoteTrigger lists the function of a trigger that runs in workers. It is nil for any other trigger.
func (w Window) remoteTrigger() []any {
	trigger, _ := remote.Of(w.Trigger)
	if trigger == nil {
		return nil
	}
	return []any{trigger.Function()}
}

// openTrigger opens a remote trigger, if the window has one, and has the store number its slots for that one's shards too.
func (s *windowStage) openTrigger(ctx context.Context, aggregates aggregate.Plan, config *keyed.Config) (err error) {
	functions := s.remoteTrigger()
	if functions == nil {
		return nil
	}
	if s.elements, err = columns.FindAll(s.in.Schema, nil); err != nil {
		return err
	}
	plan := remote.Plan{
		Lateness: s.Lateness.Milliseconds(),
		ByClock:  s.ByClock && aggregates.Windows.Timed(),
		Host:     s.Env.Host,
		Args:     s.elements.Schema(),
		Windows:  aggregates.Windows,
		Durable:  config.Durable,
		Shards:   1,
	}
	if aggregates.Keys.NumFields() > 0 {
		plan.Shards = s.Env.Shards(functions...)
	}
	// Aggregates have one shard, or else a multiple of that number.
	config.Shards = max(config.Shards, plan.Shards)
	panel, err := remote.OpenPanel(ctx, s.Trigger, fmt.Sprint(functions[0]), plan)
	if err != nil {
		return err
	}
	s.trigger = &schedule.Remote{Panel: panel, Timed: s.in.Timed, ChainedTimers: s.Env.Limits.ChainedTimers, Stop: s.Env.Stop}
	return nil
}

func (s *windowStage) closeTrigger(ctx context.Context) error {
	if s.trigger == nil {
		return nil
	}
	return s.trigger.Close(ctx)
}

// keeper returns what holds the state of the slots.
func (s *windowStage) keeper() keys.Keeper {
	if s.trigger == nil {
		return s.Instance
	}
	return s.trigger.Beside(s.Instance)
}

func (s *windowStage) setAlarm() {
	if s.trigger != nil {
		s.Env.Alarm.Set(s.trigger.NextByClock())
	}
}

// readElements returns the rows as a remote trigger gets them, or nil if there is none.
func (s *windowStage) readElements(batch flow.Batch) (arrow.Record, error) {
	if s.trigger == nil {
		return nil, nil
	}
	elements, err := s.elements.Get(batch.Record)
	if err != nil {
		return nil, err
	}
	return operator.WithAbsent(elements, batch, s.remoteTrigger()...), nil
}

// End rings a remote trigger's event-time timers on a stream that has no times, and so no last watermark.
func (s *windowStage) End(ctx context.Context) error {
	if s.trigger == nil || s.in.Timed {
		return nil
	}
	return s.Add(ctx, flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}})
}
