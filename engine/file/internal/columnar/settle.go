package columnar

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/jsoncell"
	"github.com/transom/transom/internal/column/scalar"
)

// A survey notes what a column's values are, and so finds the plain type that holds those of a dynamic one.
type survey struct {
	hasValues bool
	kinds     map[scalar.Kind]bool
	// large is set for an integer that a float would round.
	large bool
	// digits is of the integers, and of the decimals that say they are exact.
	digits digits
}

func (s *survey) see(column arrow.Array) {
	s.hasValues = s.hasValues || column.NullN() < column.Len()
	values, ok := column.(*dynamic.Array)
	if !ok {
		return
	}
	if s.kinds == nil {
		s.kinds = map[scalar.Kind]bool{}
	}
	read := scalar.Reader(column)
	for row := range column.Len() {
		if value := read(row); value.Kind != scalar.Null {
			switch {
			case value.Kind == scalar.Int, value.Kind == scalar.Decimal && dynamic.IsDecimal(values.Cell(row)):
				s.digits.see(value.Decimal())
			case value.Kind == scalar.Decimal:
				value = scalar.OfFloat(value.Float())
			}
			s.kinds[value.Kind] = true
			s.large = s.large || value.IsNumber() && math.Abs(value.Float()) >= 1<<53 && !bytes.ContainsAny(values.JSON(row), ".e")
		}
	}
}

// storedType replaces the types that other programs could not read. Mixed values become JSON text.
func (s *survey) storedType(t arrow.DataType, inParquet, inParts bool) arrow.DataType {
	only := func(kinds ...scalar.Kind) bool {
		others := func(kind scalar.Kind) bool { return !slices.Contains(kinds, kind) }
		return len(s.kinds) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(s.kinds)), others)
	}
	switch {
	case t.ID() != arrow.NULL && !needsText(t, inParquet):
		return t
	case only(scalar.Bool):
		return arrow.FixedWidthTypes.Boolean
	case only(scalar.Int):
		return arrow.PrimitiveTypes.Int64
	case only(scalar.Int, scalar.Decimal):
		return s.digits.storedType(inParts)
	case !s.large && only(scalar.Int, scalar.Decimal, scalar.Float):
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}

// needsText reports whether a type is or holds one that the format cannot store.
func needsText(t arrow.DataType, inParquet bool) bool {
	nested, isNested := t.(arrow.NestedType)
	switch {
	case isNested && slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return needsText(f.Type, inParquet) }):
		return true
	case inParquet && (isNested && nested.NumFields() == 0 || slices.Contains(notInParquet, t.ID())):
		return true
	}
	return dynamic.Is(t)
}

var notInParquet = []arrow.Type{arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME}

// follow gives a column the type that it has in an earlier part, where its values allow that, and otherwise reports false.
// Other programs take a folder's types from its first file, and would round the fractions of a later one, or fail.
func (s *survey) follow(earlier, column Stored, given arrow.DataType) (_ Stored, fits bool) {
	was := earlier.Type.ID()
	is := column.Type.ID()
	isUntyped := given.ID() == arrow.NULL || dynamic.Is(given)
	isExact := dynamic.Is(given) && (is == arrow.INT64 || arrow.IsDecimal(is))
	switch {
	case isExact && (s.digits.fit(earlier.Type) || was == arrow.FLOAT64 && !s.large):
		return earlier, true
	case was == is:
		column.HasText = column.HasText || earlier.HasText
		return column, true
	case !s.hasValues, isUntyped && earlier.HasText, !isUntyped && takes(was, is):
		return earlier, true
	}
	// In any other case, only the way in which its type is stored differs.
	return column, was != arrow.STRING && !isNumber(is) && !isUntyped
}

func isNumber(t arrow.Type) bool {
	return arrow.IsInteger(t) || arrow.IsFloating(t) || arrow.IsDecimal(t)
}

// takes reports whether parts of one type go on with numbers of another, as those of the first release must: it
// computed only in float64 and int64. The first gets the nearest float, and the second fails on an overflow.
func takes(was, is arrow.Type) bool {
	return was == arrow.FLOAT64 && isNumber(is) || was == arrow.INT64 && arrow.IsInteger(is)
}

// settle converts a record to the types that storedType gave.
func settle(record arrow.Record, to *arrow.Schema) (arrow.Record, error) {
	arrays := append([]arrow.Array{}, record.Columns()...)
	for i, column := range arrays {
		if arrow.TypeEqual(column.DataType(), to.Field(i).Type) {
			continue
		}
		if column.NullN() == column.Len() {
			arrays[i] = columns.Nulls(to.Field(i).Type, column.Len())
			continue
		}
		builder := scalar.NewBuilder(to.Field(i).Type)
		read := scalar.Reader(column)
		spell := jsoncell.Encoder(column)
		for row := range column.Len() {
			value := read(row)
			if to.Field(i).Type.ID() == arrow.STRING && value.Kind != scalar.Text && !columns.IsNull(column, row) {
				value = scalar.OfText(string(spell(nil, row)))
			}
			if to.Field(i).Type.ID() == arrow.INT64 && value.Kind == scalar.Decimal {
				return nil, fmt.Errorf("column %q: overflow: %s does not fit the int64 of the parts before; start again with a new checkpoint folder and output",
					to.Field(i).Name, value)
			}
			if err := builder.Append(value); err != nil {
				return nil, err
			}
		}
		arrays[i] = builder.NewArray()
	}
	return array.NewRecord(to, arrays, record.NumRows()), nil
}
