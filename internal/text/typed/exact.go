package typed

import (
	"cmp"
	"fmt"

	"github.com/transom/transom/internal/column/decimal"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
)

// wordDigits is how many digits always fit an int64.
const wordDigits = 18

var wholePowersOfTen = [wordDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// plainDecimal reads the usual spelling of a number that needs no rounding, and whose cell fits one word.
func (t *Type) plainDecimal(text []byte) (unscaled int64, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > wordDigits {
		return 0, false
	}
	decimals := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			unscaled = unscaled*10 + int64(c-'0')
		case c == t.Mark && c != 0 && decimals == 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	zeros := t.Scale - decimals
	room := min(t.Precision, wordDigits)
	if zeros < 0 || zeros > room || unscaled >= wholePowersOfTen[room-zeros] {
		return 0, false
	}
	unscaled *= wholePowersOfTen[zeros]
	if negative {
		return -unscaled, true
	}
	return unscaled, true
}

// readExact reads any spelling of a number, with all its digits.
func readExact(text []byte, mark byte) (decimal.Value, bool) {
	plain, ok := plainSpelling(text, cmp.Or(mark, '.'))
	if !ok {
		return decimal.Value{}, false
	}
	value, err := decimal.Parse(plain)
	return value, err == nil
}

// appendExact appends to a column that is declared as an Int, a Uint or a Decimal.
func (c *Column) appendExact(cell []byte) error {
	mark, err := c.markFor(cell)
	if err != nil {
		return err
	}
	value, ok := readExact(cell, mark)
	if !ok {
		return c.misfit(cell)
	}
	c.Mark = mark
	if c.Kind == Decimal {
		return c.appendRounded(cell, value)
	}
	exact := scalar.OfDecimal(value)
	if whole, fits := value.Int64(); fits {
		exact = scalar.OfInt(whole)
	}
	if !isWhole(value) || c.cells.Append(exact) != nil {
		return c.misfit(cell)
	}
	return nil
}

func isWhole(value decimal.Value) bool { return value.Reduced().Scale() == 0 }

func (c *Column) appendRounded(cell []byte, value decimal.Value) error {
	if c.cells.Append(scalar.OfDecimal(value)) != nil {
		return fmt.Errorf("%w, which holds %d digits before the point", c.misfit(cell), c.Precision-c.Scale)
	}
	if !c.Sized && !isWhole(value) {
		c.Raise(doubt.Digits, "%.60q is rounded, because a plain decimal is %s; give the digits, as in decimal(10,2)", cell, c.Shape)
	}
	return nil
}
