package typed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/text/doubt"
	"github.com/transom/transom/internal/text/timetext"
)

// A Widening says that a cell needs a wider type than its column has. Nothing was appended.
type Widening struct{ To Type }

func (w *Widening) Error() string { return "the column must widen to " + w.To.Kind.String() }

// A Column collects cells.
type Column struct {
	Type
	Purpose
	// Notes has the guesses about the rows so far.
	doubt.Notes
	cells scalar.Builder
	// odd has the cells of a key that may not be in their usual spelling.
	odd   []doubt.Spelt
	times *timetext.Series
}

// A Purpose says which guesses about a column are worth noting. The zero value is for a declared column.
type Purpose struct {
	// IsKey is set if rows are grouped by the column, and IsValue if it gives more than the event time.
	IsKey, IsValue bool
	Declare        Declarer
}

// Reset empties the column and gives it new buffers, with room for some rows.
func (c *Column) Reset(t Type, rows int) {
	textBytes := c.cells.Size() / max(c.Len(), 1) * rows
	*c = Column{Type: t, Purpose: c.Purpose, cells: *scalar.NewBuilder(t.Arrow())}
	c.cells.Reserve(rows)
	c.cells.ReserveBytes(max(textBytes+2*rows, 14*rows))
	if t.Kind == Timestamp {
		c.times = timetext.NewSeries(t.Times, t.Unit, &c.Notes)
		c.times.Memory = t.Memory
	}
}

// ReserveBytes makes room for so much text.
func (c *Column) ReserveBytes(size int) { c.cells.ReserveBytes(size) }

// Len returns the number of rows.
func (c *Column) Len() int { return c.cells.Len() }

// Truncate drops the rows from the given one on.
func (c *Column) Truncate(rows int) {
	c.cells.Truncate(rows)
	for len(c.odd) > 0 && c.odd[len(c.odd)-1].Row >= c.Len() {
		c.odd = c.odd[:len(c.odd)-1]
	}
	c.Doubts = slices.DeleteFunc(c.Doubts, func(d doubt.Doubt) bool { return d.Row >= c.Len() })
}

// AppendNull appends a null.
func (c *Column) AppendNull() { c.cells.AppendNull() }

// Append appends a cell of delimited text. The usual spellings skip the checks of a scalar.Value, which would add
// a twelfth to the work of a built-in aggregate on CSV.
func (c *Column) Append(cell []byte) error {
	switch c.Kind {
	case Text:
		if len(cell) > 0 {
			c.cells.AppendBytes(cell)
			return nil
		}
	case Int:
		if whole, ok := plainInt(cell); ok {
			c.cells.AppendWord(whole)
			return nil
		}
	case Float:
		if value, ok := plainFloat(cell, c.Mark); ok {
			if c.IsKey && endsInZeros(cell, c.Mark) {
				c.noteOdd(cell)
			}
			c.cells.AppendWord(int64(math.Float64bits(value)))
			return nil
		}
	case Uint:
		if whole, ok := plainInt(cell); ok && whole >= 0 {
			c.cells.AppendWord(whole)
			return nil
		}
	case Decimal:
		if unscaled, ok := c.plainDecimal(cell); ok {
			c.cells.AppendUnscaled(unscaled)
			return nil
		}
	default:
	}
	return c.appendUnusual(cell)
}

func (c *Column) appendUnusual(cell []byte) error {
	c.Row = c.Len()
	switch {
	case IsMissing(cell):
		c.AppendNull()
	case c.Kind == Null:
		var evidence Evidence
		evidence.See(cell, 0)
		verdict := evidence.Decide(c.Mark, c.Likely)
		return cmp.Or[error](verdict.Err, &Widening{verdict.Type})
	case c.Kind == Bool:
		return c.appendBool(cell)
	case c.Kind == Timestamp:
		return c.appendTime(cell)
	case c.Kind == JSON:
		return c.appendValue(cell)
	case c.Declared && c.Kind == Float:
		return c.appendNumber(untypeset(cell))
	case c.Declared:
		return c.appendExact(untypeset(cell))
	default:
		return c.appendNumber(cell)
	}
	return nil
}

// markFor returns the column's decimal mark or, until it has one, the mark that a cell shows.
func (c *Column) markFor(cell []byte) (byte, error) {
	if c.Mark != 0 || !bytes.ContainsAny(cell, marks) {
		return c.Mark, nil
	}
	var evidence Evidence
	evidence.seeNumber(cell, 0, readNumber(cell, '.'), readNumber(cell, ','))
	verdict := evidence.Decide(0, c.Likely)
	return verdict.Mark, verdict.Err
}

func (c *Column) appendNumber(cell []byte) error {
	mark, err := c.markFor(cell)
	if err != nil {
		return err
	}
	n := readNumber(cell, cmp.Or(mark, '.'))
	if value, ok := special(cell); ok {
		n = number{Value: scalar.OfFloat(value)}
	}
	switch {
	case n.Kind == scalar.Null, !c.Declared && (n.isCode || n.rounds && (c.Kind == Float || n.Kind == scalar.Float)):
		return c.misfit(cell)
	case c.Kind == Float:
		c.Mark = mark
		c.noteOdd(cell)
		c.doubtDigits(cell, n)
	case c.Kind == Int && n.Kind == scalar.Int:
		c.Mark = mark
		if !isDecimal(cell, '.') {
			c.noteOdd(cell)
		}
	default:
		wider := c.Type
		wider.Kind = Float
		wider.Mark = mark
		return &Widening{wider}
	}
	return c.cells.Append(n.Value)
}

// doubtDigits notes a number that its float does not hold. An event time needs only the digits of its
// milliseconds, which the float of an epoch number has.
func (c *Column) doubtDigits(cell []byte, n number) {
	const epochMillis = 1e13
	if c.Declared || n.Kind == scalar.Int || !c.IsValue && n.Float() < epochMillis || c.Has(doubt.Digits) || !lostDigits(cell, n.Float()) {
		return
	}
	var evidence Evidence
	evidence.See(cell, 0)
	c.Raise(doubt.Digits, "%.60q has more digits than a float holds, and is read as %s; to keep them, use %s, or accept that with %s",
		cell, strconv.FormatFloat(n.Float(), 'g', -1, 64), c.Declare(evidence.exactType()), c.Declare("float64"))
}

func (c *Column) appendBool(cell []byte) error {
	value, ok := boolean(cell)
	if c.Declared && (string(cell) == "0" || string(cell) == "1") {
		value = cell[0] == '1'
		ok = true
	}
	if !ok {
		return c.misfit(cell)
	}
	if string(cell) != strconv.FormatBool(value) {
		c.noteOdd(cell)
	}
	return c.cells.Append(scalar.OfBool(value))
}

func (c *Column) appendValue(text []byte) error {
	value := jsontext.Value(slices.Clone(text))
	if err := value.Compact(); err != nil {
		if _, isSpecial := special(text); !isSpecial {
			return c.misfit(text)
		}
		value = quoted(text)
	}
	c.cells.AppendBytes(value)
	return nil
}

func quoted(text []byte) []byte { return scalar.OfText(string(text)).AppendJSON(nil) }

// AppendString appends the text of a JSON string.
func (c *Column) AppendString(text []byte) error {
	if c.Kind == Text {
		c.cells.AppendBytes(text)
		return nil
	}
	switch _, isSpecial := special(text); {
	case c.Kind == JSON:
		c.cells.AppendBytes(quoted(text))
	case c.Kind == Null:
		return &Widening{Type{Shape: Shape{Kind: Text}}}
	case c.Declared || isSpecial || IsMissing(text):
		return c.Append(text)
	default:
		return c.misfit(quoted(text))
	}
	return nil
}

// AppendJSON appends a JSON value that is not a string.
func (c *Column) AppendJSON(value []byte) error {
	switch {
	case value[0] == 'n':
		c.AppendNull()
		return nil
	case c.Kind == Null:
		var evidence Evidence
		evidence.SeeJSON(value, 0)
		return &Widening{evidence.DecideJSON().Type}
	case c.Kind == Text && !c.Declared:
		return c.misfit(value)
	}
	return c.Append(value)
}

// ErrInferred marks a cell that does not fit the type that the rows before it had.
var ErrInferred = errors.New("the rows before it")

func (c *Column) misfit(cell []byte) error {
	if c.Declared {
		return fmt.Errorf("cannot read %.80q as %s, the type that %s gives", cell, c.Shape, setting.Column)
	}
	return fmt.Errorf("cannot read %.80q as %s, the type of %w", cell, c.Kind, ErrInferred)
}

// Array returns the column, which must then be Reset.
func (c *Column) Array() arrow.Array { return c.cells.Array() }
