package expr

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A shape is the precision and scale of an exact number.
type shape struct{ precision, scale int }

func (s shape) whole() int { return s.precision - s.scale }

func (s shape) sqlType() sqlType { return decimalType(s.precision, s.scale) }

// shapeOf takes a column that has had only nulls for a BIGINT, so that the first number does not change a result's type.
func shapeOf(t term) shape {
	if precision, scale, ok := decimal.Shape(t.typ); ok {
		return shape{precision, scale}
	}
	if !t.is(arrow.NULL) {
		return shape{t.digits, 0}
	}
	if t.of.Kind == syntax.Literal {
		return shape{1, 0}
	}
	return shape{bigintType.digits, 0}
}

// limitOf returns the greatest precision of a result: Flink's, unless an argument is wider.
func limitOf(args []term) int {
	if slices.ContainsFunc(args, func(t term) bool { return t.is(arrow.DECIMAL256) }) {
		return decimal.MaxPrecision256
	}
	return decimal.MaxPrecision
}

// leastQuotientScale is the number of places that a quotient has at least, and that any result keeps.
const leastQuotientScale = 6

// within gives up places of the fraction for those of the whole part.
func (s shape) within(limit int) shape {
	if s.precision <= limit {
		return s
	}
	return shape{limit, max(limit-s.whole(), min(s.scale, leastQuotientScale))}
}

func sumShape(a, b shape) shape {
	scale := max(a.scale, b.scale)
	return shape{max(a.whole(), b.whole()) + scale + 1, scale}
}

func productShape(a, b shape) shape { return shape{a.precision + b.precision + 1, a.scale + b.scale} }

func quotientShape(a, b shape) shape {
	scale := max(leastQuotientScale, a.scale+b.precision+1)
	return shape{a.whole() + b.scale + scale, scale}
}

func remainderShape(a, b shape) shape {
	scale := max(a.scale, b.scale)
	if scale == 0 {
		return b
	}
	return shape{min(a.whole(), b.whole()) + scale, scale}
}

// commonNumber returns the type that holds any of some numbers.
func commonNumber(terms []term) sqlType {
	has := func(is func(term) bool) bool { return slices.ContainsFunc(terms, is) }
	hasType := func(id arrow.Type) bool { return has(func(t term) bool { return t.is(id) }) }
	hasDecimal := has(func(t term) bool { return t.kind() == scalar.Decimal })
	var whole, scale int
	for _, t := range terms {
		whole = max(whole, shapeOf(t).whole())
		scale = max(scale, shapeOf(t).scale)
	}
	switch {
	case has(func(t term) bool { return t.isDynamic() }):
		return dynamicType
	case hasType(arrow.FLOAT32) && !hasType(arrow.FLOAT64) && !hasDecimal:
		return floatType
	case has(func(t term) bool { return t.kind() == scalar.Float }):
		return doubleType
	case hasDecimal:
		limit := limitOf(terms)
		return decimalType(min(whole+scale, limit), min(scale, limit-whole))
	case hasType(arrow.UINT64) && !has(mayBeNegative):
		return sqlType{arrow.PrimitiveTypes.Uint64, whole}
	}
	return sqlType{bigintType.typ, whole}
}

func mayBeNegative(t term) bool {
	value, isLiteral := t.literal()
	return !arrow.IsUnsignedInteger(t.typ.ID()) && (!isLiteral || value.Int < 0)
}

// floatOf rounds to the width of a type.
func floatOf(x float64, t sqlType) scalar.Value {
	if t.typ == floatType.typ {
		x = float64(float32(x))
	}
	return scalar.OfFloat(x)
}

// fitter returns a function that gives an exact number the form of a type, or fails.
func fitter(at site, t sqlType) func(decimal.Value) scalar.Value {
	if precision, scale, ok := decimal.Shape(t.typ); ok {
		return func(x decimal.Value) scalar.Value {
			x = x.Round(scale, decimal.HalfUp)
			if !x.Fits(precision, scale) {
				fail(at, "overflow: %s does not fit DECIMAL(%d, %d); CAST a value AS DOUBLE", x, precision, scale)
			}
			return scalar.OfDecimal(x)
		}
	}
	return func(x decimal.Value) scalar.Value {
		if whole, fits := x.Int64(); fits && x.Scale() == 0 {
			return scalar.OfInt(whole)
		}
		if _, fits := x.Uint64(); !t.isDynamic() && (!fits || !t.is(arrow.UINT64)) {
			fail(at, "integer overflow: %s does not fit 64 bits"+signOf(t)+"; CAST a value AS DECIMAL(38, 0) or AS DOUBLE", x)
		}
		return scalar.OfDecimal(x)
	}
}

func signOf(t sqlType) string {
	if t.is(arrow.UINT64) {
		return ""
	}
	return " with a sign"
}

// compareNumbers is scalar.Compare, but beside a float a decimal is a float, so that x = 0.1 can hold.
func compareNumbers(a, b scalar.Value) int {
	switch {
	case a.Kind == scalar.Float && b.Kind == scalar.Decimal && b.Decimal().Scale() > 0:
		b = scalar.OfFloat(b.Float())
	case b.Kind == scalar.Float && a.Kind == scalar.Decimal && a.Decimal().Scale() > 0:
		a = scalar.OfFloat(a.Float())
	}
	return scalar.Compare(a, b)
}
