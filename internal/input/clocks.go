package input

import (
	"context"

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
	err := in.Each(ctx, func(batch flow.Batch) error {
		batch.Marks = nil
		if batch.Len() > 0 {
			batch = clock.Stamp(0, batch)
			counters.NoteDisorder(clock.Disorder)
		} else if batch.Silence > 0 && clock.Ticks() {
			clock.Silent(0, batch.Silence)
			batch.Marks = clock.Idled()
		}
		return out.Send(ctx, batch)
	})
	if err != nil {
		return err
	}
	return out.Send(ctx, endOfTime())
}
