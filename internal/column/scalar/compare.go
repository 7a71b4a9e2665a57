package scalar

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"github.com/transom/transom/internal/column/decimal"
)

// Compare orders values. Numbers compare by exact value, so the float 0.1 is greater than the
// decimal 0.1. NaN is the greatest number, and values of other unlike kinds go by kind, null first.
func Compare(a, b Value) int {
	if a.Kind != b.Kind {
		return compareUnlike(a, b)
	}
	switch a.Kind {
	case Float:
		return -cmp.Compare(-a.Float(), -b.Float())
	case Text, Opaque:
		return strings.Compare(a.Text, b.Text)
	case Decimal, Duration, TimeOfDay:
		return compareDecimals(a, b)
	case Time:
		if a.Int == b.Int {
			return strings.Compare(a.Text, b.Text)
		}
	default:
	}
	return cmp.Compare(a.Int, b.Int)
}

func compareDecimals(a, b Value) int {
	x, xScale, xFits := a.Digits()
	y, yScale, yFits := b.Digits()
	if xFits && yFits && xScale == yScale {
		return x.Cmp(y)
	}
	return a.Decimal().Cmp(b.Decimal())
}

func compareUnlike(a, b Value) int {
	switch {
	case !a.IsNumber() || !b.IsNumber():
		return cmp.Compare(a.rank(), b.rank())
	case a.Kind == Float:
		return -compareUnlike(b, a)
	case b.Kind != Float:
		return a.Decimal().Cmp(b.Decimal())
	case a.Kind == Int:
		return compareIntFloat(a.Int, b.Float())
	}
	return compareDecimalFloat(a.Decimal(), b.Float())
}

// rank keeps the numbers together.
func (v Value) rank() Kind {
	if v.IsNumber() {
		return Int
	}
	return v.Kind
}

func compareIntFloat(whole int64, x float64) int {
	if math.IsNaN(x) || x >= 1<<63 {
		return -1
	}
	return cmp.Or(cmp.Compare(float64(whole), x), cmp.Compare(whole, int64(x)))
}

func compareDecimalFloat(exact decimal.Value, x float64) int {
	switch nearest := exact.Float64(); {
	case math.IsNaN(x), math.IsInf(x, 1):
		return -1
	case math.IsInf(x, -1):
		return 1
	case nearest != x:
		return cmp.Compare(nearest, x)
	}
	return exact.Rat().Cmp(new(big.Rat).SetFloat64(x))
}
