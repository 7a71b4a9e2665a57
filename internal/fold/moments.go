package fold

import (
	"math"
	"math/big"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
)

// A Measure is the variance or its root, of a sample or of a whole population.
type Measure struct {
	Arg          arrow.DataType
	Sample, Root bool
	// KeepsDecimals gives the measure of decimals the type of their mean. Only RetractableMoments can.
	KeepsDecimals bool
}

// ExactMark before the name of a built-in measure names the one that keeps decimals, as SQL's does.
const ExactMark = "exact "

func (m Measure) isDecimal() bool { return m.KeepsDecimals && arrow.IsDecimal(m.Arg.ID()) }

// ResultType implements Fold.
func (m Measure) ResultType() arrow.DataType {
	if m.isDecimal() {
		return widestDecimal(m.Arg, leastMeanScale)
	}
	switch scalar.KindOf(m.Arg) {
	case scalar.Null, scalar.Int, scalar.Float, scalar.Decimal:
		return arrow.PrimitiveTypes.Float64
	default:
		return nil
	}
}

// freedom returns what the sum of squared distances is divided by.
func (m Measure) freedom(count int64) int64 {
	if m.Sample {
		return count - 1
	}
	return count
}

func (m Measure) of(variance float64) scalar.Value {
	if m.Root {
		return scalar.OfFloat(math.Sqrt(max(variance, 0)))
	}
	return scalar.OfFloat(max(variance, 0))
}

// A Spread holds a mean and the sum of squared distances from it, which is stable where a sum of squares is not.
type Spread struct {
	count, mean, squares float64
	// origin is what the mean is counted from, or nil for 0. It is the first value, if that has so many
	// digits that a float would blur its distance from the others.
	origin *scalar.Value
}

func (s *Spread) exactOrigin() decimal.Value {
	if s.origin == nil {
		return decimal.Value{}
	}
	return s.origin.Decimal()
}

// formerSpread is how a Spread and Powers were once stored.
type formerSpread struct{ count, mean, squares float64 }

var (
	formerSpreads, _ = gocodec.New[formerSpread]()
	spreads, _       = gocodec.New[Spread]()
	powers, _        = gocodec.New[Powers]()
)

// Moments measures values that are never retracted.
type Moments struct{ Measure }

// Add implements Fold.
func (m *Moments) Add(acc *Spread, value scalar.Value) error {
	if !value.IsNumber() {
		return notNumber(value)
	}
	if acc.count == 0 && isLong(value) {
		acc.origin = new(value.Owned())
	}
	switch {
	case acc.origin == nil:
		acc.include(1, value.Float(), 0)
	case value.Kind == scalar.Float:
		acc.include(1, value.Float()-acc.origin.Float(), 0)
	default:
		acc.include(1, value.Decimal().Sub(acc.origin.Decimal()).Float64(), 0)
	}
	return nil
}

func isLong(value scalar.Value) bool {
	const shortDigits = 9
	return value.Kind != scalar.Float && value.Decimal().Precision() > shortDigits
}

// include adds some values, whose mean is counted from s's origin.
func (s *Spread) include(count, mean, squares float64) {
	if s.count == 0 {
		s.count = count
		s.mean = mean
		s.squares = squares
		return
	}
	total := s.count + count
	distance := mean - s.mean
	s.squares += squares + distance*distance*s.count*count/total
	s.mean += distance * (count / total)
	s.count = total
}

// Merge implements Fold.
func (*Moments) Merge(into, from *Spread) {
	switch {
	case from.count == 0:
	case into.count == 0:
		*into = *from
	case into.origin == from.origin:
		into.include(from.count, from.mean, from.squares)
	default:
		into.include(from.count, from.mean+from.exactOrigin().Sub(into.exactOrigin()).Float64(), from.squares)
	}
}

// Result implements Fold.
func (m *Moments) Result(acc *Spread) (scalar.Value, error) {
	switch freedom := m.freedom(int64(acc.count)); {
	case freedom <= 0:
		return scalar.Value{}, nil
	case !isFinite(acc.mean):
		return scalar.OfFloat(math.NaN()), nil
	default:
		return m.of(acc.squares / float64(freedom)), nil
	}
}

// Upgrade implements Upgrader. It also takes the Powers of decimals that have since turned to floats.
func (*Moments) Upgrade(stored []byte) (Spread, bool) {
	if was, err := powers.Load(stored); err == nil {
		return was.spread(), true
	}
	was, err := formerSpreads.Load(stored)
	return Spread{count: was.count, mean: was.mean, squares: was.squares}, err == nil
}

// Adopt implements Fold.
func (*Moments) Adopt(acc *Spread) error {
	if acc.origin != nil && isDamaged(*acc.origin) {
		return errDamaged
	}
	return nil
}

// Powers holds the exact sums of values and of their squares.
type Powers struct {
	count, nonFinite int64
	sum, squares     exact
}

func (p *Powers) spread() Spread {
	switch {
	case p.count <= 0:
		return Spread{}
	case p.nonFinite > 0:
		return Spread{count: float64(p.count), mean: math.NaN()}
	}
	var m RetractableMoments
	squares := m.rounder.nearest(m.scaledSquares(p), p.count)
	return Spread{count: float64(p.count), mean: m.rounder.nearest(m.term.copy(&p.sum), p.count), squares: squares}
}

// RetractableMoments is Moments, in exact arithmetic.
type RetractableMoments struct {
	Measure
	term, product, scaled exact
	rounder               rounder
}

// Add implements Fold.
func (m *RetractableMoments) Add(acc *Powers, value scalar.Value) error {
	if !value.IsNumber() {
		return notNumber(value)
	}
	m.change(acc, value, +1)
	return nil
}

// Retract implements Retractor.
func (m *RetractableMoments) Retract(acc *Powers, value scalar.Value) {
	m.change(acc, value, -1)
	if acc.count == 0 {
		*acc = Powers{}
	}
}

func (m *RetractableMoments) change(acc *Powers, value scalar.Value, sign int64) {
	acc.count += sign
	if value.Kind == scalar.Float && !isFinite(value.Float()) {
		acc.nonFinite += sign
		return
	}
	if value.Kind == scalar.Float && acc.sum.tens > 0 && m.Arg.ID() == arrow.FLOAT64 {
		value = asSpelt(value)
	}
	term := m.term.set(value)
	acc.squares.add(m.product.setProduct(term, term), sign)
	acc.sum.add(term, sign)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Merge implements Fold.
func (m *RetractableMoments) Merge(into, from *Powers) {
	into.count += from.count
	into.nonFinite += from.nonFinite
	into.sum.add(m.term.copy(&from.sum), +1)
	into.squares.add(m.term.copy(&from.squares), +1)
}

// Result implements Fold.
func (m *RetractableMoments) Result(acc *Powers) (scalar.Value, error) {
	freedom := m.freedom(acc.count)
	switch {
	case freedom <= 0:
		return scalar.Value{}, nil
	case acc.nonFinite > 0:
		return scalar.OfFloat(math.NaN()), nil
	case acc.count == 1: // Upgraded sums are not quite exact.
		return scalar.OfFloat(0), nil
	}
	spread := m.scaledSquares(acc)
	if m.isDecimal() {
		return m.inDecimals(spread, acc.count, freedom), nil
	}
	return m.of(m.rounder.nearest(spread, acc.count, freedom)), nil
}

// scaledSquares returns the sum of squared distances from the mean, times the count.
func (m *RetractableMoments) scaledSquares(acc *Powers) *exact {
	spread := m.scaled.setProduct(&acc.squares, m.term.set(scalar.OfInt(acc.count)))
	spread.add(m.product.setProduct(&acc.sum, &acc.sum), -1)
	return spread
}

// inDecimals measures spread / count / freedom, to one more place than the result's column rounds it to.
func (m Measure) inDecimals(spread *exact, count, freedom int64) scalar.Value {
	_, scale, _ := decimal.Shape(m.ResultType())
	scale++
	digits := new(big.Int).Mul(&spread.digits, decimal.Power(scale))
	if m.Root {
		digits.Mul(digits, decimal.Power(scale))
	}
	for _, divisor := range []*big.Int{decimal.Power(spread.tens), big.NewInt(count), big.NewInt(freedom)} {
		digits.Quo(digits, divisor)
	}
	digits.Rsh(digits, uint(spread.twos))
	if digits.Sign() < 0 { // Upgraded sums are not quite exact.
		return scalar.OfInt(0)
	}
	if m.Root {
		digits.Sqrt(digits)
	}
	return scalar.OfDecimal(decimal.NewBig(digits, scale))
}

// Upgrade implements Upgrader. It also takes the Spread of a column that began with nulls, and now has decimals.
func (m *RetractableMoments) Upgrade(stored []byte) (Powers, bool) {
	was, err := formerSpreads.Load(stored)
	if spread, fault := spreads.Load(stored); fault == nil {
		was = formerSpread{spread.count, spread.mean + spread.exactOrigin().Float64(), spread.squares}
		err = nil
	}
	acc := Powers{count: int64(was.count)}
	if !isFinite(was.mean) || !isFinite(was.squares) {
		acc.nonFinite = acc.count // The sums are lost, so no result is known until the last value has gone.
		return acc, err == nil
	}
	mean := m.term.setFloat(was.mean)
	acc.sum.setProduct(mean, new(exact).set(scalar.OfInt(acc.count)))
	acc.squares.setProduct(&acc.sum, mean).add(mean.setFloat(was.squares), +1)
	return acc, err == nil
}

// Adopt implements Fold.
func (*RetractableMoments) Adopt(*Powers) error { return nil }
