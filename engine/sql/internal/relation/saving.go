package relation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/gocodec"
	"github.com/transom/transom/internal/keyed"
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

const (
	// columnsKey holds the names of the columns in an OVER's waiting rows. Older checkpoints lack it.
	columnsKey = "columns"
	// exactKey is set if the built-ins of an OVER hold no trace of what has left their frames. Older checkpoints lack it.
	exactKey = "exact"
)

var errMalformed = errors.New("the saved rows of an OVER are malformed")

func (s *groupStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{counter: s.created}); err != nil {
		return err
	}
	return keyed.Save(ctx, s.store.Store, s.Instance, changes, func(id keyed.ID) (savedGroup, []aggregate.Slot, bool) {
		key := s.store.Key(id)
		saved := savedGroup{key.State.rows, key.State.lastUsed, key.State.order, *s.last.of(key.Slot)}
		return saved, []aggregate.Slot{key.Slot}, key.IsOpen
	})
}

func (s *groupStage) Load(ctx context.Context, state map[string][]byte) error {
	operator, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.created = operator.counter
	results := cells.NewChecker(s.last.schema)
	fields := s.last.schema.Fields()
	err = keyed.Load(ctx, s.store.Store, s.Instance, state, func(id keyed.ID, saved savedGroup) ([]aggregate.Slot, error) {
		if saved.previous != "" {
			saved.previous = present + cells.Respell(fields, saved.previous[len(present):])
			if err := results.Row(saved.previous[len(present):]); err != nil {
				return nil, err
			}
		}
		key := s.store.Open(id)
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

func (s *overStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{s.watermark, s.arrived}); err != nil {
		return err
	}
	if err := gocodec.Put(changes, columnsKey, columns.Names(s.rowSchema)); err != nil {
		return err
	}
	changes.Put(exactKey, []byte{1})
	waiting := s.waiting.ByKey()
	return keyed.Save(ctx, s.store.Store, s.Instance, changes, func(id keyed.ID) (savedPartition, []aggregate.Slot, bool) {
		key := s.store.Key(id)
		saved := savedPartition{last: key.State.last, args: key.State.args}
		for _, row := range key.State.frame {
			saved.times = append(saved.times, row.time)
			saved.argBytes = append(saved.argBytes, row.argBytes)
		}
		for _, row := range waiting[id] {
			saved.waiting = append(saved.waiting, savedRow{row.Time, row.Order, row.Value.ArgBytes, row.Value.Cells})
		}
		return saved, []aggregate.Slot{key.Slot}, key.IsOpen
	})
}

func (s *overStage) Load(ctx context.Context, state map[string][]byte) error {
	operator, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.watermark = operator.watermark
	s.arrived = operator.counter
	stored, err := s.storedRows(state[columnsKey])
	if err != nil {
		return err
	}
	instance := s.Instance
	if s.retracts && state[exactKey] == nil {
		instance = refiller{instance, s}
	}
	return keyed.Load(ctx, s.store.Store, instance, state, func(id keyed.ID, saved savedPartition) ([]aggregate.Slot, error) {
		if err := stored.adopt(&saved); err != nil {
			return nil, err
		}
		if stored.places != nil { // The next checkpoint names the new columns, so it must have every row anew.
			s.store.Touch(id)
		}
		key := s.store.Open(id)
		key.State = partition{last: saved.last, args: slices.Clone(saved.args), waiting: len(saved.waiting)}
		for i, time := range saved.times {
			key.State.frame = append(key.State.frame, framedRow{time, saved.argBytes[i]})
		}
		for _, row := range saved.waiting {
			held := keyed.Row{Key: id, ArgBytes: row.argBytes, Cells: row.cells}
			s.waiting.Hold(keyed.WaitingRow{Time: row.time, Order: row.order, Value: held})
		}
		s.setTimer(key)
		return []aggregate.Slot{key.Slot}, nil
	})
}

// storedRows checks the rows of saved partitions.
type storedRows struct {
	args, rows           cells.Checker
	argFields, rowFields []arrow.Field
	// places has each column's place in a saved row, or -1. It is nil unless the input's columns have
	// changed, as those that nothing reads may. width is then the number that a saved row has.
	places []int
	width  int
}

func (s *overStage) storedRows(savedNames []byte) (storedRows, error) {
	stored := storedRows{args: cells.NewChecker(s.argSchema), rows: cells.NewChecker(s.rowSchema)}
	stored.argFields = s.argSchema.Fields()
	stored.rowFields = s.rowSchema.Fields()
	if savedNames == nil {
		return stored, nil
	}
	names, err := gocodec.Get[[]string](savedNames)
	if err != nil || slices.Equal(names, columns.Names(s.rowSchema)) {
		return stored, err
	}
	stored.width = len(names)
	stored.places = slices.Repeat([]int{-1}, s.rowSchema.NumFields())
	for place, name := range names {
		for _, column := range s.rowSchema.FieldIndices(name) {
			stored.places[column] = place
		}
	}
	return stored, nil
}

// adopt checks a partition, and gives its waiting rows the input's columns.
func (r storedRows) adopt(saved *savedPartition) error {
	if err := r.adoptFrame(saved); err != nil {
		return err
	}
	for i, row := range saved.waiting {
		if row.argBytes < 0 || int(row.argBytes) > len(row.cells) {
			return errMalformed
		}
		args := row.cells[:row.argBytes]
		values, err := r.rearrange(row.cells[row.argBytes:])
		if err != nil {
			return err
		}
		args = cells.Respell(r.argFields, args)
		values = cells.Respell(r.rowFields, values)
		if err := cmp.Or(r.args.Row(args), r.rows.Row(values)); err != nil {
			return err
		}
		saved.waiting[i].cells = args + values
		saved.waiting[i].argBytes = int32(len(args))
	}
	return nil
}

func (r storedRows) adoptFrame(saved *savedPartition) error {
	rest := string(saved.args)
	saved.args = nil
	for i, length := range saved.argBytes {
		if length < 0 || length > len(rest) {
			return errMalformed
		}
		args := cells.Respell(r.argFields, rest[:length])
		if err := r.args.Row(args); err != nil {
			return err
		}
		saved.args = append(saved.args, args...)
		saved.argBytes[i] = len(args)
		rest = rest[length:]
	}
	if rest != "" || len(saved.times) != len(saved.argBytes) {
		return errMalformed
	}
	return nil
}

func (r storedRows) rearrange(row string) (string, error) {
	if r.places == nil {
		return row, nil
	}
	saved, ok := cells.Split(row)
	if !ok || len(saved) != r.width {
		return "", errMalformed
	}
	var arranged strings.Builder
	for _, place := range r.places {
		if place < 0 {
			arranged.WriteString(cells.Null)
		} else {
			arranged.WriteString(saved[place])
		}
	}
	return arranged.String(), nil
}

func sortKey(record int) string { return fmt.Sprint("rows", record) }

func (s *sortStage) Save(_ context.Context, changes *checkpoint.Changes) error {
	for i := s.unchanged; i < max(len(s.held), s.stored); i++ {
		var rows []byte
		if i < len(s.held) {
			encode := cells.Row(s.held[i])
			for row := range int(s.held[i].NumRows()) {
				rows = encode(rows, row)
			}
		}
		changes.Put(sortKey(i), rows)
	}
	s.unchanged = len(s.held)
	s.stored = len(s.held)
	return gocodec.Put(changes, keyed.OperatorKey, savedSort{s.passed, len(s.held)})
}

func (s *sortStage) Load(_ context.Context, state map[string][]byte) error {
	saved, err := gocodec.Get[savedSort](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.passed = saved.passed
	s.unchanged = saved.records
	s.stored = saved.records
	checker := cells.NewChecker(s.out.Schema)
	for i := range saved.records {
		rows := cells.NewBuilder(s.out.Schema)
		for rest := cells.Respell(s.out.Schema.Fields(), string(state[sortKey(i)])); rest != ""; {
			if _, err := checker.Next(rest); err != nil {
				return err
			}
			rest = rows.Append(rest)
		}
		s.heldRows += int64(rows.Len())
		s.held = append(s.held, rows.NewRecord())
	}
	return nil
}
