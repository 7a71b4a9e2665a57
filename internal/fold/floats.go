package fold

import "math"

// A floatSum is the exact sum of floats that may be retracted.
type floatSum struct {
	count     int64
	nonFinite nonFinite
	// The finite ones add up to high + low while two floats can hold that, which is quick, and otherwise to long.
	high, low float64
	long      exact
}

// change adds x if sign is +1, and subtracts it if sign is -1. It works in term.
func (f *floatSum) change(x float64, sign int64, term *exact) {
	f.count += sign
	if !f.nonFinite.count(x, sign) {
		f.addFinite(float64(sign)*x, term)
	}
}

func (f *floatSum) addFinite(x float64, term *exact) {
	if f.long.digits.Sign() == 0 {
		high, missing := twoSum(f.high, x)
		if low, lost := twoSum(f.low, missing); lost == 0 { // An overflow makes it NaN.
			f.high = high
			f.low = low
			return
		}
		f.lengthen(term)
	}
	f.long.add(term.setFloat(x), +1)
}

// twoSum returns the float nearest to a + b, and exactly what that lacks.
func twoSum(a, b float64) (sum, missing float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

func (f *floatSum) lengthen(term *exact) {
	f.long.add(term.setFloat(f.high), +1)
	f.long.add(term.setFloat(f.low), +1)
	f.high = 0
	f.low = 0
}

func (f *floatSum) merge(from *floatSum) {
	var term exact
	f.count += from.count
	f.nonFinite.merge(from.nonFinite)
	if from.long.digits.Sign() != 0 {
		f.lengthen(&term)
		f.long.add(term.copy(&from.long), +1)
	}
	f.addFinite(from.high, &term)
	f.addFinite(from.low, &term)
}

func (f *floatSum) nearest(r *rounder) float64 {
	switch others := f.nonFinite.sum(); {
	case others != 0:
		return others
	case f.long.digits.Sign() == 0:
		return f.high + f.low
	}
	return r.nearest(&f.long)
}

// nearestWith is nearest, of the sum with another number, which it changes.
func (f *floatSum) nearestWith(other *exact, r *rounder) float64 {
	if others := f.nonFinite.sum(); others != 0 {
		return others
	}
	var term exact
	other.add(term.setFloat(f.high), +1)
	other.add(term.setFloat(f.low), +1)
	other.add(term.copy(&f.long), +1)
	return r.nearest(other)
}

// nonFinite counts the floats that no exact can hold.
type nonFinite struct{ nans, positive, negative int64 }

// count adds sign to the count of x, or reports false if x is finite.
func (n *nonFinite) count(x float64, sign int64) bool {
	switch {
	case math.IsNaN(x):
		n.nans += sign
	case math.IsInf(x, 1):
		n.positive += sign
	case math.IsInf(x, -1):
		n.negative += sign
	default:
		return false
	}
	return true
}

func (n *nonFinite) merge(from nonFinite) {
	n.nans += from.nans
	n.positive += from.positive
	n.negative += from.negative
}

// sum returns 0 if there are none.
func (n *nonFinite) sum() float64 {
	switch {
	case n.nans > 0, n.positive > 0 && n.negative > 0:
		return math.NaN()
	case n.positive > 0:
		return math.Inf(1)
	case n.negative > 0:
		return math.Inf(-1)
	}
	return 0
}
