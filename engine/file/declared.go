package file

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/filemark"
	"github.com/transom/transom/internal/text/textrows"
	"github.com/transom/transom/internal/text/typed"
)

func (s settings) declaredType(declared textrows.Declaration) typed.Type {
	return typed.Type{Shape: declared.Shape, Declared: true, Mark: '.', Times: s.times, Unit: s.unit}
}

func unknownDeclared(input, column string, schema *arrow.Schema) error {
	return fmt.Errorf("%s: %s: unknown column %q: the columns are %q", input, setting.FileColumn, column, columns.Names(schema))
}

// declare returns the file's columns with the types that the user gave.
func (s *columnarSplit) declare() (*arrow.Schema, error) {
	if s.declared == nil {
		return s.schema, nil
	}
	fields := s.schema.Fields()
	s.retyped = map[int]typed.Type{}
	s.doubts = doubt.Unknown(len(fields))
	for _, declared := range s.declared {
		at := columns.Index(s.schema, declared.Column)
		switch {
		case at >= 0:
			fields[at] = declared.Field(fields[at].Name)
			s.retyped[at] = s.declaredType(declared)
		case s.folder == nil:
			return nil, unknownDeclared(s.name, declared.Column, s.schema)
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

// retype reads the declared columns as if their values had been text.
func (s *columnarSplit) retype(record arrow.Record) (arrow.Record, error) {
	arrays := slices.Clone(record.Columns())
	for at, t := range s.retyped {
		if !s.needed[at] || t.Kind != typed.Timestamp && arrow.TypeEqual(arrays[at].DataType(), t.Arrow()) {
			continue
		}
		column := typed.Column{Purpose: typed.Purpose{IsValue: s.doubts[at].Use != 0}}
		column.Reset(t, arrays[at].Len())
		spell := speller(arrays[at], t.Kind)
		for row := range arrays[at].Len() {
			if columns.IsNull(arrays[at], row) {
				column.AppendNull()
			} else if err := column.Append(spell(row)); err != nil {
				return nil, fmt.Errorf("row %d, column %q: %w", s.rows+int64(row)+1, record.ColumnName(at), err)
			}
		}
		arrays[at] = column.Array()
		s.retyped[at] = column.Type
		for _, guess := range column.Doubts {
			s.warn(filemark.Warning{Column: at, Position: s.rows + int64(guess.Row) + 1, Topic: guess.Topic, Text: guess.Text})
		}
	}
	return columns.Record(columns.Names(record.Schema()), arrays, int(record.NumRows())), nil
}

// warn keeps the warning for the marks, since a resumed run does not read the row.
func (s *columnarSplit) warn(w filemark.Warning) {
	place := fmt.Sprintf("%s, row %d", s.name, w.Position)
	if s.doubts[w.Column].Warn(s.Logger, place, s.schema.Field(w.Column).Name, w.Doubt()) {
		s.marker.warnings = append(s.marker.warnings, w)
	}
}

// speller returns the text from which a cell is read as a kind. As a number, a duration counts its own unit.
func speller(column arrow.Array, kind typed.Kind) func(row int) []byte {
	switch c := column.(type) {
	case *array.Duration:
		if kind != typed.Text && kind != typed.JSON {
			return func(row int) []byte { return strconv.AppendInt(nil, int64(c.Value(row)), 10) }
		}
	case *array.Float32:
		if kind == typed.Decimal {
			return func(row int) []byte { return strconv.AppendFloat(nil, float64(c.Value(row)), 'f', -1, 32) }
		}
	case *array.Struct, array.ListLike:
		if kind == typed.JSON {
			encode := jsoncell.Encoder(column)
			return func(row int) []byte { return encode(nil, row) }
		}
	}
	read := scalar.Reader(column)
	return func(row int) []byte {
		if value := read(row); value.Kind != scalar.Opaque {
			return []byte(value.String())
		}
		return []byte(column.ValueStr(row))
	}
}
