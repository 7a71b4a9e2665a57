package expr

import (
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/internal/dynamic"
	"github.com/transom/transom/internal/scalar"
)

func arithmetic() map[string]function {
	same := func(x, _ int64) (int64, bool) { return x, true }
	remainder := divides(numeric(2, 2, func(x, y int64) (int64, bool) { return x % y, true }, math.Mod))
	ceiling := numeric(1, 1, same, func(x, _ float64) float64 { return math.Ceil(x) })
	power := real2(math.Pow)
	return map[string]function{
		"+": numeric(2, 2, func(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) }, func(x, y float64) float64 { return x + y }),
		"-": numeric(2, 2, func(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }, func(x, y float64) float64 { return x - y }),
		"*": numeric(2, 2, multiply, func(x, y float64) float64 { return x * y }),
		"/": divides(function{2, 2, divide}), "%": remainder, "MOD": remainder,
		"NEGATE": numeric(1, 1, func(x, _ int64) (int64, bool) { return multiply(x, -1) }, func(x, _ float64) float64 { return 0 - x }),
		"ABS":    numeric(1, 1, func(x, _ int64) (int64, bool) { return max(x, -x), x != math.MinInt64 }, func(x, _ float64) float64 { return math.Abs(x) }),
		"SIGN":   numeric(1, 1, func(x, _ int64) (int64, bool) { return min(max(x, -1), 1), true }, sign),
		"CEIL":   ceiling, "CEILING": ceiling,
		"FLOOR": {1, 2, func(call *syntax.Expr, args []term) term {
			if len(args) == 2 {
				return floorTime(call, args)
			}
			return numeric(1, 1, same, func(x, _ float64) float64 { return math.Floor(x) }).bind(call, args)
		}},
		"ROUND": rounding(true), "TRUNCATE": rounding(false),
		"POWER": power, "POW": power, "ATAN2": real2(math.Atan2),
		"SQRT": real1(math.Sqrt), "EXP": real1(math.Exp), "LN": real1(math.Log), "LOG10": real1(math.Log10), "LOG2": real1(math.Log2),
		"SIN": real1(math.Sin), "COS": real1(math.Cos), "TAN": real1(math.Tan), "ASIN": real1(math.Asin), "ACOS": real1(math.Acos), "ATAN": real1(math.Atan),
		"LOG": reals(1, 2, func(v []scalar.Value) float64 {
			if len(v) == 1 {
				return math.Log(v[0].Float())
			}
			return math.Log(v[1].Float()) / math.Log(v[0].Float())
		}),
		"PI": reals(0, 0, func([]scalar.Value) float64 { return math.Pi }),
	}
}

func reals(least, most int, compute func([]scalar.Value) float64) function {
	return strict(least, most, floatType, []scalar.Kind{scalar.Float}, func(_ *syntax.Expr, v []scalar.Value) scalar.Value { return scalar.OfFloat(compute(v)) })
}

func real1(compute func(float64) float64) function {
	return reals(1, 1, func(v []scalar.Value) float64 { return compute(v[0].Float()) })
}

func real2(compute func(x, y float64) float64) function {
	return reals(2, 2, func(v []scalar.Value) float64 { return compute(v[0].Float(), v[1].Float()) })
}

// numeric describes a function that gives an integer for integers, and otherwise a float. An absent
// second argument is 0. onInts reports false on an overflow.
func numeric(least, most int, onInts func(x, y int64) (int64, bool), onFloats func(x, y float64) float64) function {
	return function{least, most, func(call *syntax.Expr, args []term) term {
		result := intType
		for i, arg := range args {
			args[i] = as(scalar.Float, arg)
			if dynamic.Is(arg.typ) || arg.kind() == scalar.Float && !dynamic.Is(result) {
				result = floatOrDynamic(arg.typ)
			}
		}
		return applyStrictly(call, result, args, func(call *syntax.Expr, v []scalar.Value) scalar.Value {
			x, y := v[0], scalar.OfInt(0)
			if len(v) > 1 {
				y = v[1]
			}
			if result == floatType || x.Kind == scalar.Float || y.Kind == scalar.Float {
				return scalar.OfFloat(onFloats(x.Float(), y.Float()))
			}
			whole, fits := onInts(x.Int, y.Int)
			if !fits {
				fail(call, "integer overflow: the result for %s does not fit 64 bits; CAST a value AS DOUBLE", syntax.List(v))
			}
			return scalar.OfInt(whole)
		})
	}}
}

func floatOrDynamic(t arrow.DataType) arrow.DataType {
	if dynamic.Is(t) {
		return t
	}
	return floatType
}

func multiply(x, y int64) (int64, bool) {
	return x * y, x == 0 || x*y/x == y && (x != -1 || y != math.MinInt64)
}

func sign(x, _ float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// divide cuts the quotient of integers toward zero, as Flink does. Values of no declared type divide
// as floats, so that 3 and 3.5 in one column are treated alike.
func divide(call *syntax.Expr, args []term) term {
	quotient := func(x, y float64) float64 { return x / y }
	if dynamic.Is(args[0].typ) || dynamic.Is(args[1].typ) {
		return real2(quotient).bind(call, args)
	}
	return numeric(2, 2, func(x, y int64) (int64, bool) { return x / y, x != math.MinInt64 || y != -1 }, quotient).bind(call, args)
}

// divides makes a zero divisor an error.
func divides(f function) function {
	return function{2, 2, func(call *syntax.Expr, args []term) term {
		divisor := args[1].eval
		args[1].eval = func(row int) scalar.Value {
			value := divisor(row)
			if value.IsNumber() && value.Float() == 0 {
				fail(call, "division by zero; NULLIF(divisor, 0) gives null in its place")
			}
			return value
		}
		return f.bind(call, args)
	}}
}

// rounding works on a number's decimal digits, as Flink does, so that 2.675 rounds to 2.68.
func rounding(halfUp bool) function {
	return numeric(1, 2, func(x, digits int64) (int64, bool) {
		rounded := roundExactly(new(big.Rat).SetInt64(x), digits, halfUp).Num()
		return rounded.Int64(), rounded.IsInt64()
	}, func(x, digits float64) float64 { return roundFloat(x, int64(digits), halfUp) })
}

func roundFloat(x float64, digits int64, halfUp bool) float64 {
	exact, finite := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	if finite {
		x, _ = roundExactly(exact, digits, halfUp).Float64()
	}
	return x
}

func roundExactly(x *big.Rat, digits int64, halfUp bool) *big.Rat {
	scale, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(min(max(digits, -400), 400), 10))
	if x.Mul(x, scale); halfUp {
		x.Add(x, big.NewRat(int64(x.Sign()), 2))
	}
	return x.Quo(new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())), scale)
}
