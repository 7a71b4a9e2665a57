package expr

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

var number = []scalar.Kind{scalar.Float}

func arithmetic() map[string]function {
	ceiling := toWhole(decimal.Ceiling, math.Ceil)
	floor := toWhole(decimal.Floor, math.Floor)
	return map[string]function{
		"+": {2, 2, addition.bind}, "-": {2, 2, subtraction.bind}, "*": {2, 2, multiplication.bind},
		"/": {2, 2, bindQuotient}, "%": {2, 2, bindRemainder}, "MOD": {2, 2, bindRemainder},
		"NEGATE": {1, 1, unary{signed: true, exact: decimal.Value.Neg, floats: func(x float64) float64 { return -x }}.bind},
		"ABS":    {1, 1, unary{exact: magnitude, floats: math.Abs}.bind},
		"SIGN":   {1, 1, unary{givesOne: true, exact: func(x decimal.Value) decimal.Value { return decimal.FromInt(int64(x.Sign())) }, floats: sign}.bind},
		"CEIL":   {1, 1, ceiling.bind}, "CEILING": {1, 1, ceiling.bind},
		"FLOOR": {1, 2, func(call site, args []term) term {
			if len(args) == 2 {
				return floorTime(call, args)
			}
			return floor.bind(call, args)
		}},
		"ROUND": rounding(decimal.HalfUp), "TRUNCATE": rounding(decimal.Down),
	}
}

// A binary is an operator on each sort of number.
type binary struct {
	// ints is the quick way. Where it reports false, exact decides.
	ints   func(x, y int64) (int64, bool)
	exact  func(x, y decimal.Value) decimal.Value
	floats func(x, y float64) float64
	shape  func(a, b shape) shape
	// signed is set if unsigned numbers can give a negative one.
	signed bool
}

var (
	addition = binary{
		ints:  func(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) },
		exact: decimal.Value.Add, floats: func(x, y float64) float64 { return x + y }, shape: sumShape,
	}
	subtraction = binary{
		ints:  func(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) },
		exact: decimal.Value.Sub, floats: func(x, y float64) float64 { return x - y }, shape: sumShape, signed: true,
	}
	multiplication = binary{
		ints:  func(x, y int64) (int64, bool) { return x * y, x == 0 || x*y/x == y && (x != -1 || y != math.MinInt64) },
		exact: decimal.Value.Mul, floats: func(x, y float64) float64 { return x * y }, shape: productShape,
	}
	remainder = binary{
		ints:  func(x, y int64) (int64, bool) { return x % y, true },
		exact: decimal.Value.Rem, floats: math.Mod, shape: remainderShape,
	}
)

func (op binary) bind(call site, args []term) term {
	args = each(number, args)
	return op.apply(call, op.resultType(args), args)
}

func (op binary) resultType(args []term) sqlType {
	result := commonNumber(args)
	switch {
	case result.kind() == scalar.Decimal:
		return op.shape(shapeOf(args[0]), shapeOf(args[1])).within(limitOf(args)).sqlType()
	case result.is(arrow.UINT64) && op.signed:
		return bigintType
	}
	return result
}

func (op binary) apply(call site, result sqlType, args []term) term {
	history := call.history(false, false)
	switch {
	case result.kind() == scalar.Float:
		return op.applyToFloats(call, result, args, history)
	case result.isDynamic():
		args = []term{besideUntyped(args[0], args[1]), besideUntyped(args[1], args[0])}
	}
	_, scale, isDecimal := decimal.Shape(result.typ)
	scales := [3]int{shapeOf(args[0]).scale, shapeOf(args[1]).scale, scale}
	if isDecimal && !call.program.readsNull { // A column of nulls may hold floats, so beside one only a value counts.
		history.Exact = true
		history.Scales = scales
	}
	fit := fitter(call, result)
	return apply(call, result, args, func(v []scalar.Value) scalar.Value {
		x := v[0]
		y := v[1]
		if !isDecimal && x.Kind == scalar.Int && y.Kind == scalar.Int {
			if quick, fits := op.ints(x.Int, y.Int); fits {
				return scalar.OfInt(quick)
			}
		}
		if x.Kind == scalar.Float || y.Kind == scalar.Float {
			return scalar.OfFloat(op.floats(x.Float(), y.Float()))
		}
		if isDecimal {
			history.Exact = true
			history.Scales = scales
		}
		return fit(op.exact(x.Decimal(), y.Decimal()))
	})
}

func (op binary) applyToFloats(call site, result sqlType, args []term, history *history) term {
	args = []term{coerce(args[0], result), coerce(args[1], result)}
	return apply(call, result, args, func(v []scalar.Value) scalar.Value {
		if history.Exact {
			if x, y, ok := history.asBefore(v); ok {
				return floatOf(op.exact(x, y).Round(history.Scales[2], decimal.HalfUp).Float64(), result)
			}
		}
		return floatOf(op.floats(v[0].Float(), v[1].Float()), result)
	})
}

// besideUntyped makes floats of a dynamic term's whole numbers if they meet a fraction, so that 3 and 3.0 are treated alike.
func besideUntyped(t, other term) term {
	if !t.isDynamic() || shapeOf(other).scale == 0 {
		return t
	}
	return t.convert(t.sqlType, func(v scalar.Value) scalar.Value {
		if v.Kind == scalar.Int {
			return scalar.OfFloat(v.Float())
		}
		return v
	})
}

// bindQuotient cuts the quotient of integers toward zero, as Flink does. Values of no declared type
// divide as floats, so that 3 and 3.5 in one column are treated alike.
func bindQuotient(call site, args []term) term {
	if args[0].kind() == scalar.Duration {
		return divideDuration(call, args[0], nonZero(call, as(scalar.Int, args[1])))
	}
	args = each(number, args)
	args[1] = nonZero(call, args[1])
	op := binary{floats: func(x, y float64) float64 { return x / y }, shape: quotientShape}
	result := op.resultType(args)
	if call.IsMean && result.kind() == scalar.Int {
		result.digits = shapeOf(args[0]).precision
	}
	history := call.history(false, result.is(arrow.FLOAT64))
	if history.floated || result.isDynamic() {
		result = doubleType
	}
	op.ints = func(x, y int64) (int64, bool) {
		history.Differed = history.Differed || x%y != 0
		return x / y, x != math.MinInt64 || y != -1
	}
	_, scale, isDecimal := decimal.Shape(result.typ)
	if !isDecimal {
		scale = history.Scales[2]
	}
	op.exact = func(x, y decimal.Value) decimal.Value {
		if result.kind() == scalar.Int {
			rest := x.Rem(y)
			history.Differed = history.Differed || rest.Sign() != 0
			return x.Sub(rest).Quo(y, 0)
		}
		quotient := roundedQuotient(x, y, scale)
		if !history.Rounded && quotient.Mul(y).Cmp(x) != 0 {
			history.Rounded = true
			call.warnOfRounding(history)
		}
		return quotient
	}
	return op.apply(call, result, args)
}

// roundedQuotient rounds to 38 digits first, and then to the scale, as Flink does. Only a long quotient shows that.
func roundedQuotient(x, y decimal.Value, scale int) decimal.Value {
	quotient := x.Quo(y, scale)
	if spare := decimal.MaxPrecision - quotient.Precision(); 0 < spare && spare < 10 {
		return x.Quo(y, scale+spare).Round(scale, decimal.HalfUp)
	}
	return quotient
}

// divideDuration serves AVG, and keeps at least microseconds.
func divideDuration(call site, total, count term) term {
	unit := max(total.typ.(*arrow.DurationType).Unit, arrow.Microsecond)
	return apply(call, sqlType{typ: &arrow.DurationType{Unit: unit}}, []term{total, count}, func(v []scalar.Value) scalar.Value {
		return scalar.OfSeconds(v[0].Decimal().Quo(v[1].Decimal(), scalar.ScaleOf(unit)))
	})
}

func bindRemainder(call site, args []term) term {
	args = each(number, args)
	args[1] = nonZero(call, args[1])
	result := remainder.resultType(args)
	if result.kind() == scalar.Int {
		result.digits = shapeOf(args[1]).precision
	}
	return remainder.apply(call, result, args)
}

// nonZero fails only for a row that divides, and so not for a literal that no row reaches.
func nonZero(call site, divisor term) term {
	if value, ok := divisor.literal(); ok && value.Float() != 0 {
		return divisor
	}
	return apply(call, divisor.sqlType, []term{divisor}, func(v []scalar.Value) scalar.Value {
		if v[0].Float() == 0 {
			fail(call, "division by zero; NULLIF(divisor, 0) gives null in its place")
		}
		return v[0]
	})
}

// A unary is a function of one number that keeps its sort.
type unary struct {
	exact  func(decimal.Value) decimal.Value
	floats func(float64) float64
	// whole is set if a decimal loses its fraction, and signed if an unsigned number may turn negative.
	whole, signed bool
	// givesOne is set if the result needs a digit before the point.
	givesOne bool
}

func (op unary) bind(call site, args []term) term {
	args = each(number, args)
	result := commonNumber(args)
	switch s := shapeOf(args[0]); {
	case result.kind() == scalar.Decimal && op.whole:
		result = decimalType(s.precision, 0)
	case result.kind() == scalar.Decimal && op.givesOne && s.whole() == 0:
		result = shape{s.precision + 1, s.scale}.within(limitOf(args)).sqlType()
	case result.is(arrow.UINT64) && op.signed:
		result = bigintType
	}
	fit := fitter(call, result)
	return apply(call, result, args, func(v []scalar.Value) scalar.Value {
		if v[0].Kind == scalar.Float {
			return scalar.OfFloat(op.floats(v[0].Float()))
		}
		return fit(op.exact(v[0].Decimal()))
	})
}

func magnitude(x decimal.Value) decimal.Value {
	if x.Sign() < 0 {
		return x.Neg()
	}
	return x
}

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func toWhole(mode decimal.Mode, floats func(float64) float64) unary {
	return unary{whole: true, floats: floats, exact: func(x decimal.Value) decimal.Value { return x.Round(0, mode) }}
}

// mostPlaces is more than any number has on either side of its point.
const mostPlaces = 400

// rounding works on a number's decimal digits, as Flink does, so that 2.675 rounds to 2.68.
func rounding(mode decimal.Mode) function {
	return function{1, 2, func(call site, args []term) term {
		args = each(number, args)
		result := roundedType(args)
		fit := fitter(call, result)
		return apply(call, result, args, func(v []scalar.Value) scalar.Value {
			places := 0
			if len(v) == 2 {
				places = placesOf(v[1])
			}
			if v[0].Kind != scalar.Float {
				exact := v[0].Decimal()
				return fit(exact.Round(min(places, exact.Scale()), mode))
			}
			exact, finite := decimal.FromFloat(v[0].Float())
			if !finite {
				return v[0]
			}
			return floatOf(exact.Round(min(places, exact.Scale()), mode).Float64(), result)
		})
	}}
}

func placesOf(v scalar.Value) int { return int(min(max(v.Float(), -mostPlaces), mostPlaces)) }

func roundedType(args []term) sqlType {
	result := commonNumber(args[:1])
	s := shapeOf(args[0])
	places := scalar.OfInt(0)
	known := true
	if len(args) == 2 {
		places, known = args[1].literal()
	}
	if result.kind() != scalar.Decimal || !known || placesOf(places) >= s.scale {
		return result
	}
	scale := max(placesOf(places), 0)
	return decimalType(min(s.whole()+1+scale, limitOf(args)), scale)
}
