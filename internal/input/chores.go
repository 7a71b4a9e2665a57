package input

import (
	"context"
	"slices"

	"github.com/transom/transom/internal/flow"
)

// A chore is work that another goroutine has for a merger's own, which does it between two batches.
type chore struct {
	work func(ctx context.Context) error
	done chan struct{}
}

func (m *Merger) serve(ctx context.Context, c chore) error {
	if err := m.exclusively(func() error { return c.work(ctx) }); err != nil {
		return err
	}
	close(c.done)
	return nil
}

// do has work done, unless the splits have ended. It then waits until that has been sent on.
func (m *Merger) do(ctx context.Context, work func(context.Context) error) error {
	c := chore{work, make(chan struct{})}
	select {
	case m.chores <- c:
	case <-m.reader.ended:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-c.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Tick has the merger look at the clock now.
func (m *Merger) Tick(ctx context.Context) error {
	return m.do(ctx, func(ctx context.Context) error {
		defer m.report()
		return m.tick(ctx)
	})
}

// HasDueAlarm reports whether a Tick would ring one. Any goroutine may call it.
func (m *Merger) HasDueAlarm() bool {
	select {
	case <-m.reader.ended:
		return false
	default:
		return slices.ContainsFunc(m.Alarms, func(alarm *flow.Alarm) bool { return alarm.IsDue(m.reader.Now()) })
	}
}

// Raise moves the watermark of the chosen splits up to a time, as a row would. Any that they reach later follows it.
func (m *Merger) Raise(ctx context.Context, time int64, chosen func(Abilities) bool) error {
	return m.do(ctx, func(ctx context.Context) error {
		m.Outlet.Moved()
		ownsWatermark := m.Clock != nil && !m.Clock.Processing
		for split, queue := range m.queues {
			if !chosen(queue.Abilities) || queue.ended {
				continue
			}
			queue.heard = m.reader.Now()
			if ownsWatermark {
				m.Clock.Raise(split, time)
			}
		}
		if !ownsWatermark {
			return m.Outlet.Signal(ctx, flow.Raise(time))
		}
		if err := m.noteIdleness(ctx, false); err != nil {
			return err
		}
		return m.Outlet.Send(ctx, flow.Batch{Marks: m.Clock.Idled()})
	})
}
