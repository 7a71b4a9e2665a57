package expr

import (
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// An sqlType is the type of a column, with what Flink's type says beyond that.
type sqlType struct {
	typ arrow.DataType
	// digits is the precision of a whole number, which is 10 for an INT, or that of a timestamp's seconds.
	digits int
}

var (
	boolType    = sqlType{typ: arrow.FixedWidthTypes.Boolean}
	intType     = sqlType{arrow.PrimitiveTypes.Int64, 10}
	bigintType  = sqlType{arrow.PrimitiveTypes.Int64, 19}
	floatType   = sqlType{typ: arrow.PrimitiveTypes.Float32}
	doubleType  = sqlType{typ: arrow.PrimitiveTypes.Float64}
	textType    = sqlType{typ: arrow.BinaryTypes.String}
	dateType    = sqlType{typ: arrow.FixedWidthTypes.Date32}
	dynamicType = sqlType{typ: dynamic.Type}

	plainTypes = map[scalar.Kind]sqlType{
		scalar.Null: {typ: arrow.Null}, scalar.Bool: boolType, scalar.Int: bigintType, scalar.Float: doubleType, scalar.Text: textType,
	}
)

// The digits of a timestamp's seconds. One that is read from the input has at least those of milliseconds.
const (
	milliDigits = 3
	microDigits = 6
	nanoDigits  = 9
)

func decimalType(precision, scale int) sqlType { return sqlType{typ: decimal.Type(precision, scale)} }

// timestampType has no zone, as Flink's TIMESTAMP has none, unless SQL's zone is not UTC.
func (at site) timestampType(digits int) sqlType {
	t := &arrow.TimestampType{Unit: arrow.Microsecond}
	if digits > microDigits && !at.program.Micros {
		t.Unit = arrow.Nanosecond
	}
	if at.program.Zone != time.UTC {
		t.TimeZone = "UTC"
	}
	return sqlType{t, digits}
}

// timestampLike is timestampType for a time that is made from one of the type t.
func (at site) timestampLike(t sqlType) sqlType {
	like := at.timestampType(t.digits)
	if stamp, ok := t.typ.(*arrow.TimestampType); ok && stamp.Unit == arrow.Nanosecond {
		like.typ = at.timestampType(nanoDigits).typ
	}
	return like
}

func typeOf(field arrow.Field) sqlType { return sqlType{field.Type, columns.Digits(field)} }

func (t sqlType) field() arrow.Field { return columns.WithDigits(columns.Field("", t.typ), t.digits) }

// kind is Null if only the values can tell.
func (t sqlType) kind() scalar.Kind { return scalar.KindOf(t.typ) }

func (t sqlType) is(id arrow.Type) bool { return t.typ.ID() == id }
func (t sqlType) isDynamic() bool       { return dynamic.Is(t.typ) }
func (t sqlType) isDate() bool          { return t.is(arrow.DATE32) || t.is(arrow.DATE64) }

func isNumber(kind scalar.Kind) bool {
	return kind == scalar.Int || kind == scalar.Decimal || kind == scalar.Float
}

// as returns a term whose values are null or of the wanted kind. Float stands for any number, and
// text is read as a time where one is wanted.
func as(want scalar.Kind, t term) term {
	fits := func(kind scalar.Kind) bool {
		return kind == want || kind == scalar.Null || want == scalar.Float && isNumber(kind)
	}
	misfit := func(kind scalar.Kind) scalar.Value {
		return fail(t.of, "this is %s, where %s is needed; %s", kind, strings.Replace(want.String(), "a float", "a number", 1), remedy(kind))
	}
	switch {
	case want == scalar.Int && t.is(arrow.UINT64):
	case fits(t.kind()) && !t.isDynamic():
		return t
	case !t.isDynamic() && (want != scalar.Time || t.kind() != scalar.Text):
		misfit(t.kind())
	}
	checked := plainTypes[want]
	var parser timeParser
	switch want {
	case scalar.Float:
		checked = dynamicType
	case scalar.Time:
		checked = t.of.timestampType(milliDigits)
		parser = t.of.parser()
	default:
	}
	return t.convert(checked, func(value scalar.Value) scalar.Value {
		switch {
		case fits(value.Kind):
			return value
		case want != scalar.Time || value.Kind != scalar.Text:
			return misfit(value.Kind)
		}
		parsed, err := parser(value.Text)
		if err != nil {
			fail(t.of, "%w", err)
		}
		return scalar.OfTime(parsed)
	})
}

// unify converts terms so that they can take each other's place, and returns their type.
func unify(terms []term) sqlType {
	common := commonType(terms)
	for i, t := range terms {
		terms[i] = coerce(t, common)
	}
	return common
}

// align converts terms so that they can be compared. Unlike unify it rounds a number only beside a float, to a double.
func align(terms []term) {
	common := commonType(terms)
	for i, t := range terms {
		switch {
		case common.kind() == scalar.Time:
			terms[i] = coerce(t, common)
		case common.kind() == scalar.Float && t.kind() != scalar.Float:
			terms[i] = coerce(t, doubleType)
		}
	}
}

func commonType(terms []term) sqlType {
	common := plainTypes[scalar.Null]
	spelt := !slices.ContainsFunc(terms, isComputedText)
	for _, t := range terms {
		own := sqlType{scalar.Canonical(t.typ), t.digits}
		a := common.kind()
		b := own.kind()
		switch {
		case own.is(arrow.NULL):
		case common.is(arrow.NULL), arrow.TypeEqual(common.typ, own.typ):
			common = sqlType{own.typ, max(common.digits, own.digits)}
		case a == scalar.Time || b == scalar.Time:
			common = commonTime(t.of, common, own, spelt)
		case common.isDynamic() || own.isDynamic():
			common = dynamicType
		case isNumber(a) && isNumber(b):
		case a == b && (a == scalar.Duration || a == scalar.TimeOfDay):
			common = finer(common, own)
		default:
			mismatch(t.of, b, a)
		}
	}
	if isNumber(common.kind()) {
		isNull := func(t term) bool { return t.is(arrow.NULL) && t.of.Kind == syntax.Literal }
		return commonNumber(slices.DeleteFunc(slices.Clone(terms), isNull))
	}
	return common
}

func isComputedText(t term) bool { return t.kind() == scalar.Text && t.of.Kind != syntax.Literal }

func mismatch(at site, kind, other scalar.Kind) {
	fail(at, "this is %s, which does not go with %s; %s", kind, other, remedy(kind, other))
}

// remedy says how values of some kinds get another type.
func remedy(kinds ...scalar.Kind) string {
	if slices.Contains(kinds, scalar.Duration) {
		return "durations can be compared with each other and aggregated, and " + setting.FileColumn.With("COL", "int64") + " reads a file's as numbers"
	}
	return "CAST converts between types"
}

// commonTime is for two types of which one is a time. The other may be text. Beside a date that is a date
// only if the query spells it out, since a column's text may have a time of day.
func commonTime(at site, a, b sqlType, spelt bool) sqlType {
	for _, t := range []sqlType{a, b} {
		if kind := t.kind(); kind != scalar.Time && kind != scalar.Text && kind != scalar.Null {
			mismatch(at, b.kind(), a.kind())
		}
	}
	if (a.isDate() || a.kind() == scalar.Text && spelt) && (b.isDate() || b.kind() == scalar.Text && spelt) {
		return dateType
	}
	common := finer(at.timestampLike(a), at.timestampLike(b))
	common.digits = max(a.digits, b.digits)
	return common
}

func finer(a, b sqlType) sqlType {
	if a.typ.(arrow.TemporalWithUnit).TimeUnit() >= b.typ.(arrow.TemporalWithUnit).TimeUnit() {
		return a
	}
	return b
}

// coerce converts a term to a type that commonType gave.
func coerce(t term, to sqlType) term {
	switch {
	case t.is(arrow.NULL), arrow.TypeEqual(t.typ, to.typ):
		return t
	case to.isDate() && t.kind() == scalar.Text:
		zone := t.of.program.Zone
		return as(scalar.Time, t).convert(to, func(v scalar.Value) scalar.Value { return dateOf(v.Time().In(zone)) })
	case to.kind() == scalar.Time && !to.isDate():
		return instant(as(scalar.Time, t))
	case to.kind() == scalar.Float:
		return t.convert(to, func(v scalar.Value) scalar.Value { return floatOf(v.Float(), to) })
	case to.kind() == scalar.Decimal, to.is(arrow.INT64) && t.is(arrow.UINT64):
		fit := fitter(t.of, to)
		return t.convert(to, func(v scalar.Value) scalar.Value { return fit(v.Decimal()) })
	}
	return t
}
