package fold

import (
	"container/heap"
	"slices"

	"github.com/transom/transom/internal/scalar"
)

// pick is the part that folds which keep one value share. They are never asked to retract.
type pick struct{}

func (pick) Retract(*scalar.Value, scalar.Value)            {}
func (pick) Result(acc *scalar.Value) (scalar.Value, error) { return *acc, nil }

// Extreme keeps the greatest value if Sign is +1, and the least if it is -1.
type Extreme struct {
	Sign int
	pick
}

// Add implements Fold.
func (e Extreme) Add(acc *scalar.Value, value scalar.Value) error {
	e.Merge(acc, &value)
	return nil
}

// Merge implements Fold.
func (e Extreme) Merge(into, from *scalar.Value) {
	if from.Kind != scalar.Null && (into.Kind == scalar.Null || scalar.Compare(*from, *into) == e.Sign) {
		*into = from.Owned()
	}
}

// End keeps the first value, or the last.
type End struct {
	Last bool
	pick
}

// Add implements Fold.
func (e End) Add(acc *scalar.Value, value scalar.Value) error {
	e.Merge(acc, &value)
	return nil
}

// Merge implements Fold.
func (e End) Merge(into, from *scalar.Value) {
	if from.Kind != scalar.Null && (into.Kind == scalar.Null || e.Last) {
		*into = from.Owned()
	}
}

// RetractableEnd is End, keeping every value.
type RetractableEnd struct{ Last bool }

// Add implements Fold.
func (RetractableEnd) Add(acc *[]scalar.Value, value scalar.Value) error {
	*acc = append(*acc, value.Owned())
	return nil
}

// Retract takes back the oldest equal value, as Flink does.
func (RetractableEnd) Retract(acc *[]scalar.Value, value scalar.Value) {
	values := *acc
	if found := slices.IndexFunc(values, func(kept scalar.Value) bool { return scalar.Compare(kept, value) == 0 }); found >= 0 {
		copy(values[1:], values[:found])
		*acc = values[1:]
	}
}

// Merge implements Fold.
func (RetractableEnd) Merge(into, from *[]scalar.Value) { *into = append(*into, *from...) }

// Result implements Fold.
func (e RetractableEnd) Result(acc *[]scalar.Value) (scalar.Value, error) {
	switch values := *acc; {
	case len(values) == 0:
		return scalar.Value{}, nil
	case e.Last:
		return values[len(values)-1], nil
	default:
		return values[0], nil
	}
}

// A Bag is the values in kept, less those in gone. The top of kept is never gone.
type Bag struct{ kept, gone valueHeap }

// RetractableExtreme is Extreme, keeping every value.
type RetractableExtreme struct{ Sign int }

// Add implements Fold.
func (e RetractableExtreme) Add(acc *Bag, value scalar.Value) error {
	acc.kept.push(value, e.Sign)
	return nil
}

// Retract implements Fold.
func (e RetractableExtreme) Retract(acc *Bag, value scalar.Value) {
	acc.gone.push(value, e.Sign)
	acc.settle()
	if 2*acc.gone.Len() <= acc.kept.Len() {
		return
	}
	var live []scalar.Value // in order, which makes it a heap
	for ; acc.kept.Len() > 0; acc.settle() {
		live = append(live, acc.kept.pop())
	}
	acc.kept.values, acc.gone.values = live, nil
}

func (b *Bag) settle() {
	for b.gone.Len() > 0 && b.kept.Len() > 0 && scalar.Compare(b.kept.values[0], b.gone.values[0]) == 0 {
		b.kept.pop()
		b.gone.pop()
	}
}

// Merge implements Fold.
func (e RetractableExtreme) Merge(into, from *Bag) {
	for _, value := range from.kept.values {
		into.kept.push(value, e.Sign)
	}
	for _, value := range from.gone.values {
		e.Retract(into, value)
	}
}

// Result implements Fold.
func (RetractableExtreme) Result(acc *Bag) (scalar.Value, error) {
	if acc.kept.Len() == 0 {
		return scalar.Value{}, nil
	}
	return acc.kept.values[0], nil
}

type valueHeap struct {
	values []scalar.Value
	sign   int
}

func (h *valueHeap) push(value scalar.Value, sign int) {
	h.values, h.sign = append(h.values, value.Owned()), sign
	heap.Fix(h, len(h.values)-1)
}

func (h *valueHeap) pop() scalar.Value {
	top := h.values[0]
	heap.Pop(h)
	return top
}

func (h *valueHeap) Len() int           { return len(h.values) }
func (h *valueHeap) Less(i, j int) bool { return scalar.Compare(h.values[i], h.values[j]) == h.sign }
func (h *valueHeap) Swap(i, j int)      { h.values[i], h.values[j] = h.values[j], h.values[i] }
func (h *valueHeap) Push(x any)         { h.values = append(h.values, x.(scalar.Value)) }

func (h *valueHeap) Pop() any {
	h.values = h.values[:len(h.values)-1]
	return nil
}
