// Package distinct is the operator that keeps the first row of each key, for a time to live.
package distinct

import (
	"context"
	"fmt"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/timers"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/window"
)

// Operator returns the node of a plan. A ttl of 0 is for ever.
func Operator(ttl time.Duration) operator.Spec {
	if ttl < 0 || ttl%time.Millisecond != 0 {
		return operator.Fail(fmt.Errorf("the time to live of Distinct is %s; it must be a whole number of milliseconds, and not negative", ttl))
	}
	open := func(_ context.Context, env operator.Env, in operator.Shape) (operator.Stage, error) {
		if err := in.CheckKeyed(); err != nil {
			return nil, fmt.Errorf("keeping distinct rows: %w", err)
		}
		s := &stage{in: in, env: env, ttl: ttl.Milliseconds(), watermark: window.MinTime}
		s.store = keyed.NewSingle[int64](keyed.Config{Keys: in.Keys, Durable: env.Durable})
		return s, nil
	}
	return operator.Spec{Name: "distinct", Detail: "for " + ttl.String(), Keyed: true, KeepsKey: true, PassesRows: true, Open: open}
}

type stage struct {
	in        operator.Shape
	env       operator.Env
	ttl       int64
	watermark int64
	// store has the time of each key's first row, and a timer for the last millisecond of its life.
	store keyed.Single[int64]
}

func (s *stage) Shape(string) operator.Shape            { return s.in }
func (s *stage) Needs(in []bool, out map[string][]bool) { operator.Pass(in, out[operator.Main]) }
func (s *stage) Close(context.Context) error            { return nil }

func (s *stage) Run(ctx context.Context, in flow.Input, out operator.Outputs) error {
	return in.Each(ctx, func(batch flow.Batch) error {
		kept := s.firstRows(batch)
		if err := s.env.CheckLive(s.store.Timers.Len()); err != nil {
			return err
		}
		s.env.Fates.Filtered.Add(int64(batch.Len() - len(kept)))
		batch, err := batch.Take(kept)
		if err != nil {
			return err
		}
		return out[operator.Main].Send(ctx, batch)
	}, out.Signals(ctx))
}

func (s *stage) firstRows(batch flow.Batch) (kept []uint32) {
	now := s.env.Host.Now().UnixMilli()
	if !s.in.Timed {
		s.forget(now - 1)
	}
	marks := batch.Marks
	for row, id := range s.store.Lookup(batch.Keys, batch.Len()) {
		for ; len(marks) > 0 && marks[0].Row <= row; marks = marks[1:] {
			s.advance(marks[0].Time)
		}
		if s.in.Timed {
			now = batch.Times[row]
		}
		if key := s.store.Key(id); !key.IsOpen || now > s.lastOf(key.State) {
			s.remember(id, now)
			kept = append(kept, uint32(row))
		}
	}
	if len(marks) > 0 {
		s.advance(marks[len(marks)-1].Time)
	}
	// No function holds the slots, so the step that frees them is done.
	s.store.Acknowledge(s.store.Build(nil), aggregate.Results{})
	return kept
}

func (s *stage) lastOf(first int64) int64 {
	if s.ttl == 0 {
		return window.MaxTime
	}
	return timers.After(first, s.ttl-1)
}

func (s *stage) remember(id keyed.ID, first int64) {
	key := s.store.Open(id)
	key.State = first
	s.store.Timers.Set(key.Slot, s.lastOf(first), 0)
}

// advance passes over the watermark that a resumed job repeats, and any that reaches rows with no times.
func (s *stage) advance(watermark int64) {
	if s.in.Timed && watermark > s.watermark {
		s.watermark = watermark
		s.forget(watermark)
	}
}

// forget drops the keys whose lives have ended by a time.
func (s *stage) forget(passed int64) {
	for _, id := range s.store.Due(passed) {
		s.store.Drop(id)
	}
}

// The field names of these types are part of the stored format.
type (
	savedOperator struct{ watermark int64 }
	savedKey      struct{ first int64 }
)

// noFunction is the keys.Keeper of slots that hold nothing.
type noFunction struct{}

func (noFunction) Snapshot(context.Context, []aggregate.Slot) (aggregate.Snapshot, error) {
	return aggregate.Snapshot{}, nil
}

func (noFunction) Restore(context.Context, []aggregate.Slot, aggregate.Snapshot) error { return nil }

func (s *stage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{s.watermark}); err != nil {
		return err
	}
	return keyed.Save(ctx, s.store.Store, noFunction{}, changes, func(id keyed.ID) (savedKey, []aggregate.Slot, bool) {
		key := s.store.Key(id)
		return savedKey{key.State}, nil, key.IsOpen
	})
}

func (s *stage) Load(ctx context.Context, state map[string][]byte) error {
	whole, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.watermark = whole.watermark
	return keyed.Load(ctx, s.store.Store, noFunction{}, state, func(id keyed.ID, saved savedKey) ([]aggregate.Slot, error) {
		s.remember(id, saved.first)
		return nil, nil
	})
}

func (s *stage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	clock := "the clock"
	if s.in.Timed {
		clock = "the rows' times"
	}
	return operator.Layout{operator.KeyPart: operator.StreamKey(in), "the time to live": {Setting: "by " + clock}}
}
