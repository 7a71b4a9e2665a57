package fold

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// adder is what a sum and a mean share.
type adder struct {
	arg arrow.DataType
	// kind is that of arg.
	kind scalar.Kind
	// retracts makes floats add exactly.
	retracts bool
	term     exact
	rounder  rounder
}

// Add implements Fold.
func (a *adder) Add(acc *Total, value scalar.Value) error {
	switch {
	case value.Kind == scalar.Float && !a.retracts:
		acc.floats += value.Float()
		acc.hasFloats = true
	case value.Kind == scalar.Int && acc.addDigits(value.Int>>63, uint64(value.Int), 0):
	case value.IsNumber(), value.Kind == scalar.Duration:
		a.change(acc, value, +1)
	default:
		return notNumber(value)
	}
	acc.count++
	return nil
}

// Retract implements Retractor.
func (a *adder) Retract(acc *Total, value scalar.Value) {
	acc.count--
	if acc.count == 0 {
		*acc = Total{}
	} else {
		a.change(acc, value, -1)
	}
}

func (a *adder) change(acc *Total, value scalar.Value, sign int64) {
	switch {
	case value.Kind != scalar.Float:
		acc.addExact(value, sign)
	case acc.hasDecimals && a.kind == scalar.Float && isFinite(value.Float()):
		acc.addExact(asSpelt(value), sign)
	default:
		acc.more().floats.change(value.Float(), sign, &a.term)
	}
}

// Merge implements Fold.
func (*adder) Merge(into, from *Total) { into.merge(from) }

// isFloat reports whether the sum is a float. In a column that has widened, a value may have been
// added as an integer and retracted as a float, so there the count of floats says nothing.
func (a *adder) isFloat(acc *Total) bool { return a.kind == scalar.Float || acc.holdsFloats() }

func (a *adder) float(acc *Total) float64 {
	switch whole := acc.exactPart(); {
	case acc.rest == nil:
		return whole.Float64() + acc.floats
	case whole.Sign() == 0:
		return acc.rest.floats.nearest(&a.rounder) + acc.floats
	default:
		return acc.rest.floats.nearestWith(a.term.setDecimal(whole), &a.rounder) + acc.floats
	}
}

// formerTotal is how a Total was once stored. Its floats included decimals.
type formerTotal struct {
	count     int64
	high      int64
	low       uint64
	floats    float64
	hasFloats bool
}

var formerTotals, _ = gocodec.New[formerTotal]()

// Upgrade implements Upgrader.
func (*adder) Upgrade(stored []byte) (Total, bool) {
	was, err := formerTotals.Load(stored)
	return Total{count: was.count, high: was.high, low: was.low, floats: was.floats, hasFloats: was.hasFloats}, err == nil
}

// Adopt implements Fold.
func (a *adder) Adopt(acc *Total) error {
	if acc.scale > longestScale || acc.scale < -longestScale {
		return errDamaged
	}
	if !acc.hasFloats || a.kind != scalar.Decimal && !a.retracts {
		return nil
	}
	sum := acc.floats
	acc.floats = 0
	acc.hasFloats = false
	if _, scale, isDecimal := decimal.Shape(a.arg); isDecimal {
		exactSum, finite := decimal.FromFloat(sum)
		if !finite {
			return fmt.Errorf("it holds a sum of %v", sum)
		}
		acc.addExact(scalar.OfDecimal(exactSum.Round(scale, decimal.HalfUp)), +1)
		return nil
	}
	acc.more().floats.change(sum, +1, &a.term)
	acc.rest.floats.count = acc.count // Any of the values may have been one.
	return nil
}

// widestDecimal returns Flink's type for a sum of decimals, with at least the given scale.
func widestDecimal(arg arrow.DataType, leastScale int) arrow.DataType {
	precision, scale, _ := decimal.Shape(arg)
	if precision > decimal.MaxPrecision {
		return decimal.Type(decimal.MaxPrecision256, max(scale, leastScale))
	}
	return decimal.Type(decimal.MaxPrecision, max(scale, leastScale))
}

// Sum adds up numbers or durations.
type Sum struct{ adder }

// NewSum returns the sum of a column. It can retract only if it is made to.
func NewSum(arg arrow.DataType, retracts bool) *Sum {
	return &Sum{adder{arg: arg, kind: scalar.KindOf(arg), retracts: retracts}}
}

// ResultType implements Fold.
func (s *Sum) ResultType() arrow.DataType {
	switch s.kind {
	case scalar.Null, scalar.Int, scalar.Duration:
		return scalar.Canonical(s.arg)
	case scalar.Float:
		return arrow.PrimitiveTypes.Float64
	case scalar.Decimal:
		return widestDecimal(s.arg, 0)
	default:
		return nil
	}
}

// Adopt implements Fold.
func (s *Sum) Adopt(acc *Total) error {
	if err := s.adder.Adopt(acc); err != nil {
		return err
	}
	if s.kind == scalar.Int && (acc.holdsFloats() || acc.exactPart().Scale() > 0) {
		return errors.New("it holds a sum of floats or decimals")
	}
	return nil
}

var errOverflow = errors.New("integer overflow: the sum does not fit in 64 bits; read the column as a decimal or a float64")

// Result implements Fold.
func (s *Sum) Result(acc *Total) (scalar.Value, error) {
	switch {
	case acc.count == 0:
		return scalar.Value{}, nil
	case s.isFloat(acc):
		return scalar.OfFloat(s.float(acc)), nil
	}
	sum := acc.exactPart()
	switch s.kind {
	case scalar.Decimal:
		return scalar.OfDecimal(sum), nil
	case scalar.Duration:
		return scalar.OfSeconds(sum), nil
	default:
		return s.wholeResult(sum)
	}
}

// wholeResult serves integers, and the values of a dynamic column, which have no bounds.
func (s *Sum) wholeResult(sum decimal.Value) (scalar.Value, error) {
	if s.retracts { // A value that has gone must not leave its scale behind.
		sum = sum.Reduced()
	}
	if whole, fits := sum.Unscaled(); fits && sum.Scale() == 0 {
		return scalar.OfInt(whole), nil
	}
	if _, fits := sum.Uint64(); dynamic.Is(s.arg) || fits && s.arg.ID() == arrow.UINT64 {
		return scalar.OfDecimal(sum), nil
	}
	return scalar.Value{}, errOverflow
}

// Mean averages numbers or durations.
type Mean struct {
	adder
	// scale is that of a result that is a decimal or a duration.
	scale int
}

// leastMeanScale is Flink's for decimals.
const leastMeanScale = 6

// unroundedScale leaves it to a duration's column to round, so that Go code can have the nanoseconds.
const unroundedScale = 18

// NewMean returns the mean of a column. It can retract only if it is made to.
func NewMean(arg arrow.DataType, retracts bool) *Mean {
	_, scale, _ := decimal.Shape(arg)
	if duration, ok := arg.(*arrow.DurationType); ok {
		scale = scalar.ScaleOf(duration.Unit)
		if duration.Unit != arrow.Nanosecond {
			scale = unroundedScale
		}
	}
	return &Mean{adder{arg: arg, kind: scalar.KindOf(arg), retracts: retracts}, max(scale, leastMeanScale)}
}

// ResultType implements Fold.
func (m *Mean) ResultType() arrow.DataType {
	switch m.kind {
	case scalar.Null, scalar.Int, scalar.Float:
		return arrow.PrimitiveTypes.Float64
	case scalar.Decimal:
		return widestDecimal(m.arg, leastMeanScale)
	case scalar.Duration:
		return &arrow.DurationType{Unit: max(m.arg.(*arrow.DurationType).Unit, arrow.Microsecond)}
	default:
		return nil
	}
}

// Result implements Fold.
func (m *Mean) Result(acc *Total) (scalar.Value, error) {
	const exactInFloat = 1 << 53
	if acc.count <= 0 {
		return scalar.Value{}, nil
	}
	if m.isFloat(acc) {
		return scalar.OfFloat(m.float(acc) / float64(acc.count)), nil
	}
	sum := acc.exactPart()
	switch whole, fits := sum.Unscaled(); {
	case m.kind == scalar.Decimal:
		return scalar.OfDecimal(sum.Quo(decimal.FromInt(acc.count), m.scale)), nil
	case m.kind == scalar.Duration:
		return scalar.OfSeconds(sum.Quo(decimal.FromInt(acc.count), m.scale)), nil
	case fits && sum.Scale() == 0 && -exactInFloat <= whole && whole <= exactInFloat:
		return scalar.OfFloat(float64(whole) / float64(acc.count)), nil
	}
	return scalar.OfFloat(m.rounder.nearest(m.term.setDecimal(sum), acc.count)), nil
}
