package fold

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

func (p Pick) adoptAll(values []scalar.Value) error {
	for i := range values {
		if err := p.adopt(&values[i]); err != nil {
			return err
		}
	}
	return nil
}

// adopt makes a saved value what the column's reader would give for it now.
func (p Pick) adopt(value *scalar.Value) error {
	if value.Kind > scalar.TimeOfDay || isDamaged(*value) {
		return errDamaged
	}
	// A column that has had no value in this run may yet get any type.
	if value.Kind == scalar.Null || p.Arg.ID() == arrow.NULL {
		return nil
	}
	current, ok := p.current(*value)
	if !ok {
		return fmt.Errorf("it holds %s", value.Kind)
	}
	*value = current
	return nil
}

func isDamaged(value scalar.Value) bool {
	hasScale := value.Kind >= scalar.Decimal && len(value.Text) > 1
	return hasScale && (value.Int > longestScale || value.Int < -longestScale)
}

func (p Pick) current(value scalar.Value) (scalar.Value, bool) {
	want := scalar.KindOf(p.Arg)
	// Decimals and uint64s once kept their cells beside a rounded number, and durations and the like had only a cell.
	hasCell := value.Kind == scalar.Opaque || (value.Kind == scalar.Int || value.Kind == scalar.Float) && value.Text != ""
	switch {
	case dynamic.Is(p.Arg):
		return value, value.Kind != scalar.Opaque || jsontext.Value(value.Text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	case want == scalar.Opaque:
		return value, value.Kind == want && cells.Fits(value.Text, p.Arg)
	case hasCell && want != scalar.Text && cells.Fits(value.Text, p.Arg):
		return scalar.FromCell(value.Text, p.Arg)
	case value.Kind == want && p.Arg.ID() != arrow.FLOAT32, value.Kind == scalar.Int && p.Arg.ID() == arrow.FLOAT64:
		return value, true
	}
	builder := scalar.NewBuilder(p.ResultType())
	if builder.Append(value) != nil {
		return value, false
	}
	return scalar.Reader(builder.NewArray())(0).Owned(), true
}
