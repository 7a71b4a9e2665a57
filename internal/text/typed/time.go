package typed

import (
	"cmp"
	"fmt"
	"time"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
)

// farthestSecond is about the end of the year 11,000.
const farthestSecond = 3e11

func (c *Column) appendTime(cell []byte) error {
	t, err := c.readTime(cell)
	c.Memory = c.times.Memory
	if err != nil {
		return err
	}
	finer := int64(t.Nanosecond()) % wholePowersOfTen[mostSecondDigits-c.Scale]
	if finer != 0 && !c.Sized && c.IsValue && !c.Has(doubt.Digits) {
		c.Raise(doubt.Digits, "%.60q is cut to microseconds; declare it as timestamp(9) to keep nanoseconds, or as timestamp(6) to accept that", cell)
	}
	if c.cells.Append(scalar.OfTime(t.Add(-time.Duration(finer)))) != nil {
		return fmt.Errorf("%w, which holds the years 1678 to 2261; timestamp(6) holds any year", c.misfit(cell))
	}
	return nil
}

func (c *Column) readTime(cell []byte) (time.Time, error) {
	number, isNumber := readExact(cell, c.Mark)
	if !isNumber {
		return c.times.Read(string(cell))
	}
	if c.Times.Layout != "" && !c.times.ReadsNumbers() { // Its spaces are optional.
		if t, err := c.times.Read(string(cell)); err == nil {
			return t, nil
		}
	}
	if c.times.InspectsNumber() {
		if t, isEpoch, err := c.times.ReadNumber(number.String()); !isEpoch {
			return t, err
		}
	}
	t, inRange := c.fromEpoch(number)
	if !inRange {
		err := fmt.Errorf("the time %.60s, in units of %s, is out of range", cell, cmp.Or(c.Unit, time.Millisecond))
		return t, c.Times.Settings.Unit.Advise(err, "give its unit with %s")
	}
	return t, nil
}

func spellsFloat(number decimal.Value) bool {
	return !lostDigits(number.Append(nil), number.Float64())
}

// fromEpoch reports false for a time that is out of range.
func (c *Column) fromEpoch(number decimal.Value) (time.Time, bool) {
	seconds := number.Mul(decimal.New(int64(cmp.Or(c.Unit, time.Millisecond)), mostSecondDigits))
	if number.Scale() > 0 && !c.Sized && spellsFloat(number) { // 1.001 may have been written as 1.0009999999999999.
		seconds = seconds.Round(c.Scale, decimal.HalfUp)
	}
	floor := seconds.Round(0, decimal.Floor)
	whole, fits := floor.Unscaled()
	nanos, _ := seconds.Sub(floor).Round(mostSecondDigits, decimal.Floor).Unscaled() // It is under a second.
	return time.Unix(whole, nanos), fits && -farthestSecond <= whole && whole <= farthestSecond
}
