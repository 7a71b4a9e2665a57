package aggregate

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/gomap"
)

// A Function is an aggregate written in Go, with the same four steps as PyFlink's AggregateFunction.
//
// In is the type of the one argument column, or a struct with a field for each of several. Use a
// pointer for a column that may hold nulls. If the function is its window's only aggregate, a nil
// result gives no row.
type Function[In, Acc, Out any] interface {
	// CreateAccumulator returns the state of a window without rows.
	CreateAccumulator() Acc
	// Add folds one value in. It may change acc, and returns the accumulator to keep.
	Add(value In, acc Acc) Acc
	// GetResult must leave acc as it is.
	GetResult(acc Acc) Out
	// Merge combines two sessions that meet. It may change and return either argument.
	Merge(a, b Acc) Acc
}

// A Retractor is a Function that can take a value back, which updating input needs.
type Retractor[In, Acc any] interface {
	Retract(value In, acc Acc) Acc
}

// A Resetter is a Function that can empty an accumulator for reuse.
type Resetter[Acc any] interface {
	Reset(acc Acc) Acc
}

// OrderFree is embedded in a Function to declare that the order of rows does not matter and that Merge
// is right. Overlapping windows then share the work of adding each row.
type OrderFree struct{}

func (OrderFree) orderFree() {}

// Of describes a Function. Its result is named after its type until As says otherwise.
func Of[In, Acc, Out any](function Function[In, Acc, Out]) Spec {
	label := strings.TrimPrefix(fmt.Sprintf("%T", function), "*")
	name, _, _ := strings.Cut(label, "[")
	return adapt(function, label, name[strings.LastIndex(name, ".")+1:])
}

func adapt[In, Acc, Out any](function Function[In, Acc, Out], label, name string) Spec {
	_, orderFree := function.(interface{ orderFree() })
	copyOf, copyErr := copier[Acc]()
	open := func(plan Plan, args *arrow.Schema) (accumulators, error) {
		k := &functionKernel[In, Acc, Out]{function: function, copyOf: copyOf}
		k.retractor, _ = function.(Retractor[In, Acc])
		if plan.Retracts && k.retractor == nil {
			return nil, fmt.Errorf("%w: add Retract(value %s, acc %s) %[3]s", ErrNoRetract, reflect.TypeFor[In](), reflect.TypeFor[Acc]())
		}
		var err error
		if k.reader, err = gomap.NewReader[In](args, true); err != nil {
			return nil, err
		}
		if k.results, err = gomap.NewBuilder[Out](); err != nil {
			return nil, fmt.Errorf("its result: %w", err)
		}
		return newTable(plan, k)
	}
	return NewSpec(goRuntime{}, &goFunction{label: label, orderFree: orderFree && copyErr == nil, open: open, describe: gomap.FieldOf[Out]}, name)
}

// copier returns a function that makes a deep copy.
func copier[T any]() (func(*T) (T, error), error) {
	if gocodec.Flat(reflect.TypeFor[T]()) {
		return func(value *T) (T, error) { return *value, nil }, nil
	}
	codec, err := gocodec.New[T]()
	return func(value *T) (copied T, err error) {
		saved, err := codec.Save(value)
		if err != nil {
			return copied, err
		}
		return codec.Load(saved)
	}, err
}

type functionKernel[In, Acc, Out any] struct {
	function  Function[In, Acc, Out]
	retractor Retractor[In, Acc]
	copyOf    func(*Acc) (Acc, error)
	reader    *gomap.Reader[In]
	read      func(row int) (*In, error)
	results   *gomap.Builder[Out]
}

func (k *functionKernel[In, Acc, Out]) resultType() arrow.DataType { return k.results.Type() }
func (k *functionKernel[In, Acc, Out]) omitsNulls() bool           { return true }
func (k *functionKernel[In, Acc, Out]) create() Acc                { return k.function.CreateAccumulator() }
func (k *functionKernel[In, Acc, Out]) end() arrow.Array           { return k.results.NewBacked() }

func (k *functionKernel[In, Acc, Out]) emitNothing()     { k.results.AppendNull() }
func (k *functionKernel[In, Acc, Out]) check(*Acc) error { return nil }

func (k *functionKernel[In, Acc, Out]) begin(args arrow.Record) {
	if k.results.Len() > 0 { // the last step failed
		k.results.Reset()
	}
	if args != nil {
		k.read = k.reader.Bind(args)
	}
}

func (k *functionKernel[In, Acc, Out]) reset(acc *Acc) {
	if resetter, ok := k.function.(Resetter[Acc]); ok {
		*acc = resetter.Reset(*acc)
	} else {
		*acc = k.create()
	}
}

func (k *functionKernel[In, Acc, Out]) add(acc *Acc, row int) error {
	value, err := k.read(row)
	if err == nil {
		*acc = k.function.Add(*value, *acc)
	}
	return err
}

func (k *functionKernel[In, Acc, Out]) retract(acc *Acc, row int) error {
	value, err := k.read(row)
	if err == nil {
		*acc = k.retractor.Retract(*value, *acc)
	}
	return err
}

func (k *functionKernel[In, Acc, Out]) merge(into, from *Acc, keep bool) (err error) {
	other := *from
	if keep {
		other, err = k.copyOf(from)
	}
	if err == nil {
		*into = k.function.Merge(*into, other)
	}
	return err
}

func (k *functionKernel[In, Acc, Out]) emit(acc *Acc) error {
	if acc == nil {
		k.results.AppendNull()
		return nil
	}
	return k.results.Append(k.function.GetResult(*acc))
}

// Reduce describes an aggregate that combines values two at a time into one of the same type.
func Reduce[T any](combine func(a, b T) T) Spec {
	return adapt(reduction[T](combine), "aggregate.Reduce", "result")
}

type reduction[T any] func(a, b T) T

func (reduction[T]) CreateAccumulator() *T    { return nil }
func (r reduction[T]) Add(value T, acc *T) *T { return r.Merge(acc, &value) }
func (reduction[T]) GetResult(acc *T) *T      { return acc }

func (r reduction[T]) Merge(a, b *T) *T {
	if a == nil {
		return b
	}
	if b != nil {
		*a = r(*a, *b)
	}
	return a
}
