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
	if m.Ticks || len(m.Alarms) > 0 {
		return silenceInterval
	}
	return reportInterval
}

func (m *Merger) tick(ctx context.Context) error {
	if m.tickInterval() == reportInterval || time.Since(m.reported) >= reportInterval {
		m.reported = time.Now()
		m.report()
	}
	if err := m.ringAlarms(ctx); err != nil || !m.Ticks {
		return err
	}
	return m.noteSilence(ctx)
}

func (m *Merger) ringAlarms(ctx context.Context) error {
	hasRung := false
	for _, alarm := range m.Alarms {
		hasRung = alarm.Ring(m.reader.Now()) || hasRung
	}
	if !hasRung {
		return nil
	}
	m.Outlet.Moved()
	return m.Outlet.Signal(ctx, flow.Tick{})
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
	if err := m.noteIdleness(ctx, m.Clock.IsIdleAfter(silence)); err != nil {
		return err
	}
	marks := m.Clock.Idled()
	if marks == nil {
		return nil
	}
	m.Outlet.Moved()
	return m.Outlet.Send(ctx, flow.Batch{Marks: marks})
}

// noteIdleness tells the operators that have several inputs whether to wait for this one.
func (m *Merger) noteIdleness(ctx context.Context, quiet bool) error {
	if quiet == m.quiet {
		return nil
	}
	m.quiet = quiet
	m.Outlet.Moved()
	return m.Outlet.Signal(ctx, flow.Idleness(quiet))
}

func (m *Merger) reportSplit(split int) {
	queue := m.queues[split]
	now := stats.Split{Watermark: window.MinTime, Lag: queue.Lag()}
	if m.Clock != nil {
		now.Watermark = m.Clock.Of(split)
	}
	m.reader.Counters.NoteSplit(queue.label, now)
}

// report publishes each split's progress, and says so if one has long held the watermark back.
func (m *Merger) report() {
	for split := range m.queues {
		m.reportSplit(split)
	}
	if m.AwaitsTime && m.Clock != nil && m.reader.IsLive() && !m.Clock.AtEnd {
		m.stall.Idle = m.Clock.Idle
		m.stall.Watch(m.reader.Logger, m.reader.Now(), m.Clock.Current, func() string { return m.queues[m.Clock.Slowest()].label })
	}
}
