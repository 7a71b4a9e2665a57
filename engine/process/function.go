package process

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/processing"
)

// A Spec describes a process function.
type Spec processing.Spec

// Func describes a function of one keyed stream. onRow is called for each row, and onTimer, which may be nil, for each
// timer that comes due. What they return are the rows of the output.
//
// K is the type of the key column, or a struct for several. In takes the row as it does for engine.Func. List the [State]
// that they use. With a parallelism above 1 they are called from several goroutines at once, for different keys.
func Func[K, In, Out any](
	onRow func(key K, c *Context, row In) ([]Out, error),
	onTimer func(key K, c *Context, domain Domain) ([]Out, error),
	state ...Variable,
) Spec {
	return newSpec(onRow, []opener[K, Out]{openerOf(onRow)}, onTimer, state)
}

// CoFunc is [Func] for two streams, whose rows share the state and the timers of their key.
func CoFunc[K, First, Second, Out any](
	onFirst func(key K, c *Context, row First) ([]Out, error),
	onSecond func(key K, c *Context, row Second) ([]Out, error),
	onTimer func(key K, c *Context, domain Domain) ([]Out, error),
	state ...Variable,
) Spec {
	return newSpec(onFirst, []opener[K, Out]{openerOf(onFirst), openerOf(onSecond)}, onTimer, state)
}

// An opener checks the columns of one input, a binder takes a batch of it, and a caller gives the function one of its rows.
type (
	opener[K, Out any] func(*arrow.Schema) (binder[K, Out], error)
	binder[K, Out any] func(arrow.Record) caller[K, Out]
	caller[K, Out any] func(key K, c *Context, row int) ([]Out, error)
)

func openerOf[K, In, Out any](onRow func(K, *Context, In) ([]Out, error)) opener[K, Out] {
	return func(schema *arrow.Schema) (binder[K, Out], error) {
		reader, err := gomap.NewReader[In](schema, true)
		return func(args arrow.Record) caller[K, Out] {
			read := reader.Bind(args)
			return func(key K, c *Context, row int) ([]Out, error) {
				value, err := read(row)
				if err != nil {
					return nil, err
				}
				return onRow(key, c, *value)
			}
		}, err
	}
}

// A function is its own Runtime.
type function[K, Out any] struct {
	label   string
	inputs  []opener[K, Out]
	onTimer func(K, *Context, Domain) ([]Out, error)
	state   []Variable
}

func newSpec[K, Out any](named any, inputs []opener[K, Out], onTimer func(K, *Context, Domain) ([]Out, error), state []Variable) Spec {
	name := runtime.FuncForPC(reflect.ValueOf(named).Pointer()).Name()
	// A Kafka group may meet the marks of its results, from another process, before it opens the function.
	gomap.FieldOf[Out](columns.Value)
	f := &function[K, Out]{name[strings.LastIndex(name, "/")+1:], inputs, onTimer, state}
	return Spec(processing.NewSpec(f, f))
}

func (f *function[K, Out]) String() string { return f.label }

func (f *function[K, Out]) StateNames() (names []string) {
	for _, variable := range f.state {
		names = append(names, variable.label())
	}
	slices.Sort(names)
	return names
}

func (f *function[K, Out]) OpenProcess(_ context.Context, plan processing.Plan) (_ processing.Instance, err error) {
	if len(plan.Inputs) != len(f.inputs) {
		return nil, fmt.Errorf("%s: use process.Func for one stream, and process.CoFunc for two that are connected", f.label)
	}
	p := &instance[K, Out]{function: f, plan: plan, binders: make([]binder[K, Out], len(f.inputs)), unread: map[aggregate.Slot]error{}}
	p.context.hasTimers = f.onTimer != nil
	for i, schema := range plan.Inputs {
		if schema == nil {
			continue
		}
		if p.binders[i], err = f.inputs[i](schema); err != nil {
			return nil, fmt.Errorf("%s: the rows of input %d: %w", f.label, i+1, err)
		}
	}
	var errs [3]error
	p.context.state, errs[0] = newStore(f.state, plan.Durable)
	p.keyReader, errs[1] = gomap.NewReader[K](plan.Keys, true)
	p.results, errs[2] = gomap.NewBuilder[Out]()
	for i, part := range []string{"state", "key", "result"} {
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: its %s: %w", f.label, part, errs[i])
		}
	}
	return p, nil
}
