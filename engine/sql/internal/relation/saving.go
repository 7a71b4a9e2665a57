package relation

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/gocodec"
	"github.com/transom/transom/internal/keys"
	"github.com/transom/transom/internal/minheap"
)

// The field names of these types are part of the stored format.
type (
	savedOperator struct {
		watermark int64
		counter   uint64
	}
	savedGroup struct {
		rows, lastUsed int64
		order          uint64
		previous       string
	}
	savedPartition struct {
		last     int64
		times    []int64
		argBytes []int
		args     []byte
		waiting  []savedRow
	}
	savedRow struct {
		time     int64
		order    uint64
		argBytes int32
		cells    string
	}
	savedSort struct {
		passed  int64
		records int
	}
)

const operatorKey = "operator"

func (s *groupStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, operatorKey, savedOperator{counter: s.created}); err != nil {
		return err
	}
	return keys.Save(ctx, s.table, s.instance, changes, func(id keys.ID) (savedGroup, []aggregate.Slot, bool) {
		key := s.states[id]
		s.previous = keys.Grow(s.previous, int(key.slot)+1)
		return savedGroup{key.state.rows, key.state.lastUsed, key.state.order, s.previous[key.slot]}, []aggregate.Slot{key.slot}, key.live
	})
}

func (s *groupStage) Load(ctx context.Context, state map[string][]byte) error {
	operator, err := gocodec.Get[savedOperator](state[operatorKey])
	if s.created = operator.counter; err != nil {
		return err
	}
	return keys.Load(ctx, s.table, s.instance, state, func(id keys.ID, saved savedGroup) ([]aggregate.Slot, error) {
		key := s.enliven(id)
		s.previous = keys.Grow(s.previous, int(key.slot)+1)
		key.state, s.previous[key.slot] = groupState{saved.rows, saved.lastUsed, saved.order}, saved.previous
		return []aggregate.Slot{key.slot}, nil
	})
}

func (s *overStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, operatorKey, savedOperator{s.watermark, s.arrived}); err != nil {
		return err
	}
	waiting := map[keys.ID][]savedRow{}
	for _, entry := range s.waiting {
		waiting[entry.Value.key] = append(waiting[entry.Value.key], savedRow{entry.Time, entry.Order, entry.Value.argBytes, entry.Value.cells})
	}
	return keys.Save(ctx, s.table, s.instance, changes, func(id keys.ID) (savedPartition, []aggregate.Slot, bool) {
		key := s.states[id]
		saved := savedPartition{last: key.state.last, args: key.state.args, waiting: waiting[id]}
		for _, row := range key.state.frame {
			saved.times, saved.argBytes = append(saved.times, row.time), append(saved.argBytes, row.argBytes)
		}
		return saved, []aggregate.Slot{key.slot}, key.live
	})
}

func (s *overStage) Load(ctx context.Context, state map[string][]byte) error {
	operator, err := gocodec.Get[savedOperator](state[operatorKey])
	if s.watermark, s.arrived = operator.watermark, operator.counter; err != nil {
		return err
	}
	return keys.Load(ctx, s.table, s.instance, state, func(id keys.ID, saved savedPartition) ([]aggregate.Slot, error) {
		key := s.enliven(id)
		key.state = partition{last: saved.last, args: slices.Clone(saved.args), waiting: len(saved.waiting)}
		for i, time := range saved.times {
			key.state.frame = append(key.state.frame, framedRow{time, saved.argBytes[i]})
		}
		for _, row := range saved.waiting {
			s.waiting.Push(minheap.Entry[waitingRow]{Time: row.time, Order: row.order, Value: waitingRow{id, row.argBytes, row.cells}})
		}
		return []aggregate.Slot{key.slot}, nil
	})
}

func sortKey(record int) string { return fmt.Sprint("rows", record) }

func (s *sortStage) Save(_ context.Context, changes *checkpoint.Changes) error {
	for i := s.unchanged; i < max(len(s.held), s.stored); i++ {
		var rows []byte
		if i < len(s.held) {
			for row, encode := 0, cells.Row(s.held[i]); row < int(s.held[i].NumRows()); row++ {
				rows = encode(rows, row)
			}
		}
		changes.Put(sortKey(i), rows)
	}
	s.unchanged, s.stored = len(s.held), len(s.held)
	return gocodec.Put(changes, operatorKey, savedSort{s.passed, len(s.held)})
}

func (s *sortStage) Load(_ context.Context, state map[string][]byte) error {
	saved, err := gocodec.Get[savedSort](state[operatorKey])
	s.passed, s.unchanged, s.stored, s.held = saved.passed, saved.records, saved.records, []arrow.Record(nil)
	for i := range saved.records {
		rows := cells.NewBuilder(s.out.Schema)
		for rest := string(state[sortKey(i)]); rest != ""; {
			rest = rows.Append(rest)
		}
		s.heldRows += int64(rows.Len())
		s.held = append(s.held, rows.NewRecord())
	}
	return err
}
