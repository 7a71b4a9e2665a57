package fold

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/scalar"
)

// A Pick is what the folds share whose result is one of the values.
type Pick struct{ Arg arrow.DataType }

// ResultType implements Fold.
func (p Pick) ResultType() arrow.DataType { return scalar.Canonical(p.Arg) }

func (p Pick) orderedType() arrow.DataType {
	if scalar.KindOf(p.Arg) == scalar.Opaque {
		return nil
	}
	return p.ResultType()
}

// compareStrictly is scalar.Compare, but tells apart equal values that would be written differently, so
// that a retraction takes the right one: 0.0 and -0.0, and in a dynamic column 1 and 1.0.
func (p Pick) compareStrictly(a, b scalar.Value) int {
	if a.Kind != b.Kind && p.Arg.ID() == arrow.FLOAT64 { // What was added before the column widened is retracted as a float.
		a = scalar.OfFloat(a.Float())
		b = scalar.OfFloat(b.Float())
	}
	switch order := scalar.Compare(a, b); {
	case order != 0 || a == b:
		return order
	case a.Kind == scalar.Float && b.Kind == scalar.Float && !math.IsNaN(a.Float()):
		return cmp.Compare(a.Int, b.Int)
	case dynamic.Is(p.Arg):
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.String(), b.String()))
	}
	return 0
}

// Extreme keeps the greatest value if Sign is +1, and the least if it is -1.
type Extreme struct {
	Pick
	Sign int
}

// ResultType implements Fold.
func (e *Extreme) ResultType() arrow.DataType { return e.orderedType() }

// Add implements Fold.
func (e *Extreme) Add(acc *scalar.Value, value scalar.Value) error {
	e.Merge(acc, &value)
	return nil
}

// Merge implements Fold.
func (e *Extreme) Merge(into, from *scalar.Value) {
	if from.Kind != scalar.Null && (into.Kind == scalar.Null || scalar.Compare(*from, *into) == e.Sign) {
		*into = from.Owned()
	}
}

// Result implements Fold.
func (*Extreme) Result(acc *scalar.Value) (scalar.Value, error) { return *acc, nil }

// Adopt implements Fold.
func (e *Extreme) Adopt(acc *scalar.Value) error { return e.adopt(acc) }

// End keeps the first value, or the last.
type End struct {
	Pick
	Last bool
}

// Add implements Fold.
func (e *End) Add(acc *scalar.Value, value scalar.Value) error {
	e.Merge(acc, &value)
	return nil
}

// Merge implements Fold.
func (e *End) Merge(into, from *scalar.Value) {
	if from.Kind != scalar.Null && (into.Kind == scalar.Null || e.Last) {
		*into = from.Owned()
	}
}

// Result implements Fold.
func (*End) Result(acc *scalar.Value) (scalar.Value, error) { return *acc, nil }

// Adopt implements Fold.
func (e *End) Adopt(acc *scalar.Value) error { return e.adopt(acc) }

// RetractableEnd is End, keeping every value.
type RetractableEnd struct {
	Pick
	Last bool
}

// Add implements Fold.
func (*RetractableEnd) Add(acc *[]scalar.Value, value scalar.Value) error {
	*acc = append(*acc, value.Owned())
	return nil
}

// Retract takes back the oldest equal value, as Flink does.
func (e *RetractableEnd) Retract(acc *[]scalar.Value, value scalar.Value) {
	values := *acc
	if found := slices.IndexFunc(values, func(kept scalar.Value) bool { return e.compareStrictly(kept, value) == 0 }); found >= 0 {
		copy(values[1:], values[:found])
		*acc = values[1:]
	}
}

// Merge implements Fold.
func (*RetractableEnd) Merge(into, from *[]scalar.Value) { *into = append(*into, *from...) }

// Result implements Fold.
func (e *RetractableEnd) Result(acc *[]scalar.Value) (scalar.Value, error) {
	switch values := *acc; {
	case len(values) == 0:
		return scalar.Value{}, nil
	case e.Last:
		return values[len(values)-1], nil
	default:
		return values[0], nil
	}
}

// Adopt implements Fold.
func (e *RetractableEnd) Adopt(acc *[]scalar.Value) error { return e.adoptAll(*acc) }
