package union

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
)

// Align implements operator.Aligner.
func (s *stage) Align(batch flow.Batch) (_ flow.Batch, err error) {
	places := s.places[batch.Input]
	if s.notesAbsence {
		batch.Absent = s.absent(batch, places)
	}
	if batch.Record, err = conform(batch.Record, places, s.out.Schema); err != nil {
		return batch, flow.Misfit(fmt.Errorf("input %d of the union: %w", batch.Input+1, err))
	}
	if s.out.Keys == nil {
		batch.Keys = nil
	} else {
		batch.Keys = rename(batch.Keys, columns.Names(s.out.Keys))
	}
	if !s.out.Timed {
		batch.Times = nil
	}
	batch.Input = flow.Aligned
	return batch, nil
}

func rename(record arrow.Record, names []string) arrow.Record {
	arrays := make([]arrow.Array, len(names))
	for i := range arrays {
		arrays[i] = columns.Backed(record, i)
	}
	return columns.Record(names, arrays, int(record.NumRows()))
}

func conform(record arrow.Record, places []int, to *arrow.Schema) (_ arrow.Record, err error) {
	rows := int(record.NumRows())
	arrays := make([]arrow.Array, len(places))
	for i, place := range places {
		if place == lacking {
			arrays[i] = columns.Nulls(to.Field(i).Type, rows)
		} else if arrays[i], err = conformColumn(columns.Backed(record, place), to.Field(i)); err != nil {
			return nil, err
		}
	}
	return columns.Record(columns.Names(to), arrays, rows), nil
}

// conformColumn allows for a type that has widened since the union opened.
func conformColumn(column arrow.Array, to arrow.Field) (arrow.Array, error) {
	from := column.DataType()
	if isMisfit(from, to.Type) {
		return column, nil
	}
	if wider := columns.WiderResult(to.Type, from); wider != nil {
		widened, err := columns.Widen(column, wider)
		if err != nil {
			return nil, columns.WouldRound(to.Name, err)
		}
		return widened, nil
	}
	common := columns.Common(to.Type, from)
	if common == nil {
		return nil, fmt.Errorf("the column %q holds %s here and %s in another input", to.Name, from, to.Type)
	}
	converted, err := columns.Convert(column, common)
	if err != nil {
		return nil, fmt.Errorf("the column %q holds %s, and cannot be read as %s, which another input needs: %w", to.Name, from, common, err)
	}
	return converted, nil
}

// absent gives a batch's notes of absent fields the union's names, and adds the columns that its whole input lacks.
func (s *stage) absent(batch flow.Batch, places []int) arrow.Record {
	var names []string
	var flags []arrow.Array
	for i, place := range places {
		if flag := absentFlags(batch, place); flag != nil {
			names = append(names, s.names[i])
			flags = append(flags, flag)
		}
	}
	if names == nil {
		return nil
	}
	return columns.Record(names, flags, batch.Len())
}

// absentFlags returns nil for a column that every row has.
func absentFlags(batch flow.Batch, place int) arrow.Array {
	if place == lacking {
		builder := array.NewBooleanBuilder(memory.DefaultAllocator)
		builder.AppendValues(slices.Repeat([]bool{true}, batch.Len()), nil)
		return builder.NewArray()
	}
	if batch.Absent == nil {
		return nil
	}
	if found := batch.Absent.Schema().FieldIndices(batch.Record.ColumnName(place)); len(found) > 0 {
		return batch.Absent.Column(found[0])
	}
	return nil
}
