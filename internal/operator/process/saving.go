package process

import (
	"context"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

// openedTogether is how many restored keys go into one step.
const openedTogether = 1 << 15

// The field names of these types are part of the stored format.
type (
	savedOperator struct {
		watermark int64
		rows      uint64
	}
	// savedKey is empty, since the function has all the state.
	savedKey struct{}
)

func (s *stage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{s.watermark, s.rows}); err != nil {
		return err
	}
	return keyed.Save(ctx, s.store.Store, instances.NewKeepers(s.shards), changes, func(id keyed.ID) (savedKey, []aggregate.Slot, bool) {
		key := s.store.Key(id)
		return savedKey{}, []aggregate.Slot{key.Slot}, key.IsOpen
	})
}

func (s *stage) Load(ctx context.Context, state map[string][]byte) error {
	whole, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.watermark = whole.watermark
	s.rows = whole.rows
	err = keyed.Load(ctx, s.store.Store, instances.NewKeepers(s.shards), state, func(id keyed.ID, _ savedKey) ([]aggregate.Slot, error) {
		if s.Env.DropsState { // The next checkpoint is to be without it.
			s.store.Touch(id)
		}
		return []aggregate.Slot{s.store.Open(id).Slot}, nil
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(s.store.Opened(), openedTogether) {
		if err := s.openRestored(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// openRestored gives the function its keys, and learns when its timers are due. No time passes, so none fires.
func (s *stage) openRestored(ctx context.Context, ids []keyed.ID) error {
	step := &processing.Step{Watermarks: []int64{s.watermark}, Now: window.MinTime}
	r := s.newRound(step, flow.Batch{}, func(*processing.Step, flow.Batch) []keyed.ID { return ids })
	results, err := s.apply(ctx, r)(ctx)
	if err != nil {
		return err
	}
	return s.settle(r, results)
}

func (s *stage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	if s.HasNoKey || in.Keys == nil { // The first of two inputs may have ended with no columns.
		return nil
	}
	return operator.Layout{operator.KeyPart: operator.StreamKey(in)}
}
