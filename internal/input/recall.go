package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
)

// recall tells the splits which columns a resumed source has had.
func (s *Source) recall() {
	if s.saved.Columns == nil {
		return
	}
	types := checkpoint.TypesOf(s.saved.Columns)
	for _, f := range s.feeds {
		if f.Recall != nil {
			f.Recall(types)
		}
	}
}

var inferredTypes = []arrow.DataType{
	arrow.Null, arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64,
	arrow.BinaryTypes.String, arrow.FixedWidthTypes.Timestamp_us, dynamic.Type,
}

// inferredType returns the type of a checkpoint's name, or the null type if text is never read as that.
func inferredType(name string) (t arrow.DataType, isInferred bool) {
	at := slices.IndexFunc(inferredTypes, func(t arrow.DataType) bool { return t.String() == name })
	return inferredTypes[max(at, 0)], at >= 0
}

// Widen follows Describe. It makes the source's columns, which a stream infers afresh, hold what the saved state does.
func (s *Source) Widen() error {
	if s.saved.Columns == nil {
		return nil
	}
	var fields []arrow.Field
	if s.schema == nil {
		for _, saved := range s.saved.Columns {
			t, _ := inferredType(saved.Type)
			fields = append(fields, columns.Field(saved.Name, t))
		}
		s.schema = arrow.NewSchema(fields, nil)
		return nil
	}
	fields = s.schema.Fields()
	for _, saved := range s.saved.Columns {
		if !s.schema.HasField(saved.Name) {
			continue
		}
		field := &fields[s.schema.FieldIndices(saved.Name)[0]]
		t := s.typeAfter(*field, saved.Type)
		if t == nil {
			err := fmt.Errorf("the column %q held %s, and now holds %s", saved.Name, saved.Type, field.Type)
			err = s.Declarer(saved.Name).Advise(err, "to go on, give it the old type with %s, and "+setting.Rejected.String()+" for the rows that do not fit")
			return fmt.Errorf("%w; for the new type, start again with a new checkpoint folder", err)
		}
		field.Type = t
	}
	s.schema = arrow.NewSchema(fields, nil)
	return nil
}

// typeAfter returns the type in which a column can go on from the saved one, or nil.
func (s *Source) typeAfter(field arrow.Field, saved string) arrow.DataType {
	was, isInferred := inferredType(saved)
	switch {
	case columns.HasOrHadType(field, saved), columns.IsNamed(field.Type, saved):
		return field.Type
	case s.relays() && strings.HasPrefix(saved, "decimal") && field.Type.ID() == arrow.FLOAT64:
		return field.Type
	case s.relays() && cells.Succeeds(field, saved):
		return field.Type
	case isInferred && s.wider(field.Type, was) != nil:
		return s.wider(field.Type, was)
	}
	// If some split still has the saved type, the values of the others must fit it, since the job's state is of that type.
	_, kept := s.holder(field.Name, func(t arrow.DataType) bool { return columns.IsNamed(t, saved) })
	return kept
}
