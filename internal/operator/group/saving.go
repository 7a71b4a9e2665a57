package group

import (
	"context"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator"
)

// The field names of these types are part of the stored format.
type (
	savedOperator struct {
		watermark int64 // A group has none.
		counter   uint64
	}
	savedGroup struct {
		rows, lastUsed int64
		order          uint64
		previous       string
	}
)

func (s *groupStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{watermark: 0, counter: s.created}); err != nil {
		return err
	}
	return keyed.Save(ctx, s.Store.Store, s.Instance, changes, func(id keyed.ID) (savedGroup, []aggregate.Slot, bool) {
		key := s.Store.Key(id)
		saved := savedGroup{key.State.rows, key.State.lastUsed, key.State.order, *s.last.of(key.Slot)}
		return saved, []aggregate.Slot{key.Slot}, key.IsOpen
	})
}

func (s *groupStage) Load(ctx context.Context, state map[string][]byte) error {
	whole, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.created = whole.counter
	results := cells.NewChecker(s.last.schema)
	fields := s.last.schema.Fields()
	err = keyed.Load(ctx, s.Store.Store, s.Instance, state, func(id keyed.ID, saved savedGroup) ([]aggregate.Slot, error) {
		if saved.previous != "" {
			saved.previous = present + cells.Respell(fields, saved.previous[len(present):])
			if err := results.Row(saved.previous[len(present):]); err != nil {
				return nil, err
			}
		}
		key := s.Store.Open(id)
		key.State = groupState{saved.rows, saved.lastUsed, saved.order}
		*s.last.of(key.Slot) = saved.previous
		s.setTimer(key)
		return []aggregate.Slot{key.Slot}, nil
	})
	if err == nil {
		s.last.renew()
	}
	return err
}

func (s *groupStage) Layout(in operator.Lineage, _ []bool) operator.Layout {
	layout := s.StateLayout(in, s.Specs)
	if !s.Final {
		results := operator.Part{Encoded: true}
		for _, field := range s.Gives.Schema.Fields()[len(s.KeyRefs):] {
			results.Columns = append(results.Columns, operator.Keep("", field.Name, field.Type))
		}
		layout["the last results"] = results
	}
	return layout
}

func (s *groupStage) Derive(in operator.Lineage, out *operator.Lineage) {
	for i, ref := range s.KeyRefs {
		out.Origins[i] = in.Origin(ref)
	}
}
