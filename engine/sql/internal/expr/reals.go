package expr

import (
	"math"

	"github.com/transom/transom/internal/column/scalar"
)

// reals are the functions that give a double for any number. Where Go's differ from Java's by more
// than the last digits, they have a form of their own here.
func reals() map[string]function {
	return map[string]function{
		"POWER": real2(power), "POW": real2(power), "SQRT": real1(math.Sqrt), "EXP": real1(math.Exp),
		"LN": real1(ln), "LOG10": real1(log10), "LOG2": real1(func(x float64) float64 { return ln(x) / math.Ln2 }),
		"LOG": strict(1, 2, doubleType, number, func(v []scalar.Value) scalar.Value {
			if len(v) == 1 {
				return scalar.OfFloat(ln(v[0].Float()))
			}
			return scalar.OfFloat(ln(v[1].Float()) / ln(v[0].Float()))
		}),
		"SIN": real1(math.Sin), "COS": real1(math.Cos), "TAN": real1(math.Tan), "ATAN": real1(math.Atan), "ATAN2": real2(math.Atan2),
		"ASIN": real1(func(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }),
		"ACOS": real1(func(x float64) float64 { return 2 * math.Atan2(math.Sqrt(1-x), math.Sqrt(1+x)) }),
		"PI":   strict(0, 0, doubleType, nil, func([]scalar.Value) scalar.Value { return scalar.OfFloat(math.Pi) }),
	}
}

func real1(compute func(float64) float64) function {
	return strict(1, 1, doubleType, number, func(v []scalar.Value) scalar.Value { return scalar.OfFloat(compute(v[0].Float())) })
}

func real2(compute func(x, y float64) float64) function {
	return strict(2, 2, doubleType, number, func(v []scalar.Value) scalar.Value { return scalar.OfFloat(compute(v[0].Float(), v[1].Float())) })
}

// mostSquared is the exponent above which math.Pow, whose error grows with it, is worse than a logarithm.
const mostSquared = 2048

func power(x, y float64) float64 {
	if math.IsNaN(y) || math.Abs(x) == 1 && math.IsInf(y, 0) {
		return math.NaN()
	}
	result := math.Pow(x, y)
	if math.Abs(y) > mostSquared && result != 0 && !math.IsNaN(result) {
		return math.Copysign(math.Exp(y*ln(math.Abs(x))), result)
	}
	return result
}

// log10 is whole for a power of ten, so that FLOOR(LOG10(1000)) is 3.
func log10(x float64) float64 {
	logarithm := ln(x) / math.Ln10
	if nearest := math.Round(logarithm); math.Abs(nearest) < mostPlaces && x == math.Pow10(int(nearest)) {
		return nearest
	}
	return logarithm
}

// ln scales subnormal numbers up first, because on amd64 math.Log misreads them.
func ln(x float64) float64 {
	if 0 < x && x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}
