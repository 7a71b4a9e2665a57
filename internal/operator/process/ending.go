package process

import (
	"cmp"
	"context"
	"math"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

// portionTimers is how many timers a shard fires in one step at the end, which bounds the memory of their results.
const portionTimers = 1 << 12

var endOfTime = flow.Batch{Marks: []flow.Mark{{Time: window.MaxTime}}}

// endTime fires every timer of event time, and then takes the last watermark.
func (s *stage) endTime(ctx context.Context, isLast bool) error {
	fired := make(chan struct{})
	// Each portion depends on the results before it, so they all run where those come.
	err := s.Then(func(ctx context.Context) error {
		if err := s.fireAll(ctx); err != nil {
			return err
		}
		close(fired)
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-fired:
		return s.start(ctx, endOfTime, isLast)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *stage) fireAll(ctx context.Context) error {
	for leader := 0; leader < len(s.shards); {
		hasMore, err := s.firePortion(ctx, leader)
		if err != nil {
			return err
		}
		if !hasMore {
			leader++
		}
	}
	return nil
}

// firePortion has one shard fire its next timers, and the others all of theirs that come before those.
func (s *stage) firePortion(ctx context.Context, leader int) (hasMore bool, err error) {
	others := &processing.Portion{Count: math.MaxInt64}
	step := &processing.Step{Watermarks: []int64{s.watermark, window.MaxTime}, Now: s.Env.Host.Now().UnixMilli(), Portion: others}
	r := s.newRound(step, endOfTime, s.lookUp)
	r.parts[leader].Portion = &processing.Portion{Count: portionTimers, Until: processing.LastRank}
	led, err := s.shards[leader].Apply(ctx, r.parts[leader])(ctx)
	if err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	others.Until = led.Reached
	r.started = map[int]processing.Pending{leader: func(context.Context) (processing.Results, error) { return led, nil }}
	results, err := s.apply(ctx, r)(ctx)
	if err != nil {
		return false, err
	}
	return led.IsFull, s.deliver(ctx, r, results)
}
