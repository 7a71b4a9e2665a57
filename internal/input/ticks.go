package input

import (
	"context"
	"slices"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/stats"
	"github.com/transom/transom/window"
)

// A merger looks at its silent splits every silenceInterval, and reports on them all every reportInterval.
const silenceInterval, reportInterval = 10 * time.Millisecond, 250 * time.Millisecond

func (m *Merger) tickInterval() time.Duration {
	if m.Ticks {
		return silenceInterval
	}
	return reportInterval
}

func (m *Merger) tick(ctx context.Context) error {
	if !m.Ticks || time.Since(m.reported) >= reportInterval {
		m.reported = time.Now()
		m.report()
	}
	if !m.Ticks {
		return nil
	}
	return m.noteSilence(ctx)
}

// noteSilence lets the watermarks follow the clock while splits keep the run waiting.
func (m *Merger) noteSilence(ctx context.Context) error {
	now := m.reader.Now()
	var silences []time.Duration
	for split, queue := range m.queues {
		if queue.ended {
			continue
		}
		silence := queue.silence(now)
		silences = append(silences, silence)
		if m.Clock != nil {
			m.Clock.Silent(split, silence)
		}
	}
	shortest := max(slices.Min(silences), 0)
	if err := m.followClock(ctx, shortest); err != nil || shortest == 0 {
		return err
	}
	return m.Outlet.Signal(ctx, flow.Silence(shortest))
}

func (m *Merger) followClock(ctx context.Context, silence time.Duration) error {
	if m.Clock == nil || !m.Clock.Ticks() {
		if silence > 0 { // A later clock follows it.
			m.Outlet.Moved()
		}
		return nil
	}
	if quiet := silence >= m.Clock.Idle; quiet != m.quiet {
		m.quiet = quiet
		m.Outlet.Moved()
	}
	marks := m.Clock.Idled()
	if marks == nil {
		return nil
	}
	m.Outlet.Moved()
	return m.Outlet.Send(ctx, flow.Batch{Marks: marks})
}

// report publishes each split's progress, and says so if one has long held the watermark back.
func (m *Merger) report() {
	for split, queue := range m.queues {
		now := stats.Split{Watermark: window.MinTime, Lag: queue.Lag()}
		if m.Clock != nil {
			now.Watermark = m.Clock.Of(split)
		}
		m.reader.Counters.NoteSplit(queue.Name(), now)
	}
	isLive := slices.ContainsFunc(m.reader.feeds, func(f *feed) bool { return f.live })
	if m.AwaitsTime && m.Clock != nil && isLive && !m.Clock.AtEnd {
		m.stall.Idle = m.Clock.Idle
		m.stall.Watch(m.reader.Logger, m.reader.Now(), m.Clock.Current, func() string { return m.queues[m.Clock.Slowest()].Name() })
	}
}
