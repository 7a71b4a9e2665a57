package columns

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/advice/setting"
)

// WiderSchema returns a with each type widened to hold that of the same column in b.
func WiderSchema(a, b *arrow.Schema) (*arrow.Schema, error) {
	fields := a.Fields()
	for i, field := range fields {
		fields[i].Type = WiderResult(field.Type, b.Field(i).Type)
		if fields[i].Type == nil {
			err := fmt.Errorf("the column %q holds %s here and %s before", field.Name, b.Field(i).Type, field.Type)
			return nil, setting.WantsType(err, field.Name, "string", "say which, as in %s")
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

// WiderResult is Wider for what is computed too. SQL makes decimals of whole numbers, and floats once those have widened.
func WiderResult(a, b arrow.DataType) arrow.DataType {
	switch {
	case arrow.IsDecimal(a.ID()) && b.ID() == arrow.FLOAT64:
		return b
	case arrow.IsDecimal(b.ID()) && a.ID() == arrow.FLOAT64:
		return a
	}
	return Wider(a, b)
}

// WidenRecord converts a record to a schema that WiderSchema gave.
func WidenRecord(record arrow.Record, to *arrow.Schema) (arrow.Record, error) {
	arrays := make([]arrow.Array, record.NumCols())
	for i := range arrays {
		var err error
		if arrays[i], err = Widen(Backed(record, i), to.Field(i).Type); err != nil {
			return nil, WouldRound(to.Field(i).Name, err)
		}
	}
	return Record(Names(to), arrays, int(record.NumRows())), nil
}

// A Widener keeps the types of a series of records from narrowing. The zero value is ready to use.
type Widener struct{ widest *arrow.Schema }

// Widen converts a record, which may be nil, to the widest types so far.
func (w *Widener) Widen(record arrow.Record) (_ arrow.Record, err error) {
	if record == nil {
		return nil, nil
	}
	if w.widest == nil {
		w.widest = record.Schema()
	}
	if w.widest, err = WiderSchema(w.widest, record.Schema()); err != nil {
		return nil, err
	}
	return WidenRecord(record, w.widest)
}

// ConcatenateRecords copies one or more records into one, with the widest of their types.
func ConcatenateRecords(records []arrow.Record) (_ arrow.Record, err error) {
	schema := records[0].Schema()
	rows := 0
	for _, record := range records {
		if schema, err = WiderSchema(schema, record.Schema()); err != nil {
			return nil, err
		}
		rows += int(record.NumRows())
	}
	arrays := make([]arrow.Array, schema.NumFields())
	parts := make([]arrow.Array, len(records))
	for i, field := range schema.Fields() {
		for j, record := range records {
			if parts[j], err = Widen(Backed(record, i), field.Type); err != nil {
				return nil, err
			}
		}
		if arrays[i], err = Concatenate(parts); err != nil {
			return nil, err
		}
	}
	return Record(Names(schema), arrays, rows), nil
}

// WouldRound describes the failure of Widen on the named column.
func WouldRound(column string, err error) error {
	err = fmt.Errorf("the column %q holds both fractions and integers that a float would round: %w", column, err)
	return setting.WantsType(err, column, "string", "read it as text with %s")
}
