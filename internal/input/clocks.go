package input

import (
	"cmp"
	"context"
	"time"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input/watermark"
	"github.com/transom/transom/internal/stats"
)

// NewClock returns one for the source's splits. If resumes is set, their saved times are those that it reads.
func (s *Source) NewClock(policy watermark.Policy, resumes bool) *watermark.Clock {
	clock := watermark.NewClock(policy, len(s.feeds), s.Now)
	for split, f := range s.feeds {
		if resumes {
			clock.Resume(split, f.start.Greatest)
		}
		if f.start.Ended && !f.live {
			clock.End(split)
		}
	}
	return clock
}

// Restamp adds watermarks to a stream that got its times after the splits were merged.
func Restamp(ctx context.Context, clock *watermark.Clock, counters *stats.Counters, in flow.Input, out flow.Output) error {
	wasIdle := false
	noteIdleness := func(isIdle bool) error {
		if isIdle == wasIdle {
			return nil
		}
		wasIdle = isIdle
		if !isIdle {
			clock.AllSilent(0)
		}
		return out.Signal(ctx, flow.Idleness(isIdle))
	}
	return in.Each(ctx, func(batch flow.Batch) error {
		batch.Marks = nil
		if batch.Len() > 0 {
			if err := noteIdleness(false); err != nil {
				return err
			}
			batch = clock.Stamp(clock.Splits[batch.Origin.Split], batch)
			counters.NoteDisorder(clock.Disorder)
		}
		return out.Send(ctx, batch)
	}, func(signal flow.Signal) error {
		switch signal := signal.(type) {
		case flow.Idleness: // It is of the former watermarks.
			return nil
		case flow.Raise:
			if !clock.Processing {
				clock.Raise(0, int64(signal))
				return cmp.Or(noteIdleness(false), out.Send(ctx, flow.Batch{Marks: clock.Idled()}))
			}
		case flow.Silence:
			if err := noteIdleness(wasIdle || clock.IsIdleAfter(time.Duration(signal))); err != nil {
				return err
			}
		}
		if marked := marksBefore(signal, clock); !marked.Empty() {
			if err := out.Send(ctx, marked); err != nil {
				return err
			}
		}
		return out.Signal(ctx, signal)
	})
}

// marksBefore returns the watermark, if any, that follows from a signal.
func marksBefore(signal flow.Signal, clock *watermark.Clock) flow.Batch {
	switch signal := signal.(type) {
	case flow.End:
		return endOfTime()
	case flow.Silence:
		if clock.Ticks() {
			clock.AllSilent(time.Duration(signal))
			return flow.Batch{Marks: clock.Idled()}
		}
	}
	return flow.Batch{}
}
