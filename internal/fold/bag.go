package fold

import (
	"cmp"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/scalar"
)

// A Bag is the values in kept, less those in gone. The top of kept is never gone.
type Bag struct{ kept, gone valueHeap }

// A valueHeap has the most extreme value first.
type valueHeap struct {
	values []scalar.Value
	sign   int //nolint:unused // It is part of the stored format.
}

// RetractableExtreme is Extreme, keeping every value.
type RetractableExtreme struct {
	Pick
	Sign int
}

// ResultType implements Fold.
func (e *RetractableExtreme) ResultType() arrow.DataType { return e.orderedType() }

// Add implements Fold.
func (e *RetractableExtreme) Add(acc *Bag, value scalar.Value) error {
	e.push(&acc.kept, value)
	return nil
}

// Retract implements Retractor.
func (e *RetractableExtreme) Retract(acc *Bag, value scalar.Value) {
	e.push(&acc.gone, value)
	e.settle(acc)
	if 2*len(acc.gone.values) <= len(acc.kept.values) {
		return
	}
	var live []scalar.Value // in order, which makes it a heap
	for ; len(acc.kept.values) > 0; e.settle(acc) {
		live = append(live, e.pop(&acc.kept))
	}
	acc.kept.values = live
	acc.gone.values = nil
}

// settle also drops what was retracted and never added, as happens once a group has expired.
func (e *RetractableExtreme) settle(b *Bag) {
	for len(b.gone.values) > 0 && len(b.kept.values) > 0 {
		order := e.order(b.kept.values[0], b.gone.values[0])
		if order < 0 {
			return
		}
		if order == 0 {
			e.pop(&b.kept)
		}
		e.pop(&b.gone)
	}
}

// Merge implements Fold.
func (e *RetractableExtreme) Merge(into, from *Bag) {
	for _, value := range from.kept.values {
		e.push(&into.kept, value)
	}
	for _, value := range from.gone.values {
		e.Retract(into, value)
	}
}

// Result implements Fold.
func (*RetractableExtreme) Result(acc *Bag) (scalar.Value, error) {
	if len(acc.kept.values) == 0 {
		return scalar.Value{}, nil
	}
	return acc.kept.values[0], nil
}

// Adopt implements Fold.
func (e *RetractableExtreme) Adopt(acc *Bag) error {
	if err := cmp.Or(e.adoptAll(acc.kept.values), e.adoptAll(acc.gone.values)); err != nil {
		return err
	}
	// Values that were saved as equal may differ now.
	slices.SortFunc(acc.kept.values, e.order)
	slices.SortFunc(acc.gone.values, e.order)
	e.settle(acc)
	return nil
}

// order is negative if a is the more extreme.
func (e *RetractableExtreme) order(a, b scalar.Value) int { return -e.Sign * e.compareStrictly(a, b) }

func (e *RetractableExtreme) push(h *valueHeap, value scalar.Value) {
	h.values = append(h.values, value)
	at := len(h.values) - 1
	for ; at > 0 && e.order(value, h.values[(at-1)/2]) < 0; at = (at - 1) / 2 {
		h.values[at] = h.values[(at-1)/2]
	}
	h.values[at] = value.Owned()
}

func (e *RetractableExtreme) pop(h *valueHeap) scalar.Value {
	values := h.values
	last := len(h.values) - 1
	top := values[0]
	at := 0
	for child := 1; child < last; child = 2*at + 1 {
		if child+1 < last && e.order(values[child+1], values[child]) < 0 {
			child++
		}
		if e.order(values[last], values[child]) <= 0 {
			break
		}
		values[at] = values[child]
		at = child
	}
	values[at] = values[last]
	h.values = values[:last]
	return top
}
