package over

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/operator"
)

// The field names of these types are part of the stored format.
type (
	savedOperator struct {
		watermark int64
		counter   uint64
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
)

const (
	// columnsKey holds the names of the columns in an OVER's waiting rows. Older checkpoints lack it.
	columnsKey = "columns"
	// exactKey is set if the built-ins of an OVER hold no trace of what has left their frames. Older checkpoints lack it.
	exactKey = "exact"
)

var errMalformed = errors.New("the saved rows of an OVER are malformed")

func (s *overStage) Save(ctx context.Context, changes *checkpoint.Changes) error {
	if err := gocodec.Put(changes, keyed.OperatorKey, savedOperator{s.watermark, s.arrived}); err != nil {
		return err
	}
	if err := gocodec.Put(changes, columnsKey, columns.Names(s.rowSchema)); err != nil {
		return err
	}
	changes.Put(exactKey, []byte{1})
	waiting := s.waiting.ByKey()
	return keyed.Save(ctx, s.Store.Store, s.Instance, changes, func(id keyed.ID) (savedPartition, []aggregate.Slot, bool) {
		key := s.Store.Key(id)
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
	whole, err := gocodec.Get[savedOperator](state[keyed.OperatorKey])
	if err != nil {
		return err
	}
	s.watermark = whole.watermark
	s.arrived = whole.counter
	stored, err := s.storedRows(state[columnsKey])
	if err != nil {
		return err
	}
	instance := s.Instance
	if s.retracts && state[exactKey] == nil {
		instance = refiller{instance, s}
	}
	return keyed.Load(ctx, s.Store.Store, instance, state, func(id keyed.ID, saved savedPartition) ([]aggregate.Slot, error) {
		if err := stored.adopt(&saved); err != nil {
			return nil, err
		}
		if stored.places != nil { // The next checkpoint names the new columns, so it must have every row anew.
			s.Store.Touch(id)
		}
		key := s.Store.Open(id)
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

// Layout leaves out the columns that nothing reads, which are stored as nulls.
func (s *overStage) Layout(in operator.Lineage, read []bool) operator.Layout {
	layout := s.StateLayout(in, s.Specs)
	layout["the frames"] = operator.Part{Columns: in.Kept(s.Args), Encoded: true}
	layout[operator.RowsPart] = operator.StoredRows(in, func(column int) bool { return read[column] })
	return layout
}
