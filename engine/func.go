package engine

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/panics"
)

// Func describes a Go function of one row, as a map, filter, key or time function. For a flat map
// it returns a slice. In takes the row as a struct for [Collect] does or, with On, the named columns.
// The function is called from one goroutine at a time for each place it has in a pipeline.
func Func[In, Out any](function func(In) Out) transform.Spec {
	return newFunc(function, func(in In) (Out, error) { return function(in), nil })
}

// TryFunc is [Func] for a function that can fail. An error fails the run or, with [RejectTo], the row.
func TryFunc[In, Out any](function func(In) (Out, error)) transform.Spec {
	return newFunc(function, function)
}

func newFunc[In, Out any](original any, call func(In) (Out, error)) transform.Spec {
	name := runtime.FuncForPC(reflect.ValueOf(original).Pointer()).Name()
	// A Kafka group may meet the marks of its results, from another process, before it opens the function.
	gomap.FieldOf[Out](columns.Value)
	f := &goFunc[In, Out]{name[strings.LastIndex(name, "/")+1:], call}
	return transform.NewSpec(f, f)
}

// A goFunc is its own Runtime.
type goFunc[In, Out any] struct {
	label string
	call  func(In) (Out, error)
}

func (f *goFunc[In, Out]) String() string { return f.label }

func (f *goFunc[In, Out]) Open(_ context.Context, plan transform.Plan) (_ transform.Instance, err error) {
	g := &goFuncInstance[In, Out]{goFunc: f, plan: plan}
	if g.reader, err = gomap.NewReader[In](plan.Args, true); err != nil {
		return nil, fmt.Errorf("%s: its argument: %w", f.label, err)
	}
	if g.results, err = gomap.NewBuilder[Out](); err != nil {
		return nil, fmt.Errorf("%s: its result: %w", f.label, err)
	}
	switch id := g.results.Type().ID(); {
	case plan.Role == transform.Filter && id != arrow.BOOL:
		return nil, fmt.Errorf("%s: a filter returns bool, not %s", f.label, reflect.TypeFor[Out]())
	case plan.Role == transform.FlatMap && id != arrow.LIST:
		return nil, fmt.Errorf("%s: a flat map returns a slice, not %s", f.label, reflect.TypeFor[Out]())
	}
	return g, nil
}

type goFuncInstance[In, Out any] struct {
	*goFunc[In, Out]
	plan    transform.Plan
	reader  *gomap.Reader[In]
	results *gomap.Builder[Out]
	backs   bool
}

// BackValues lets results come as columns.Back gives them. Any caller but a stage expects Arrow's own arrays.
func (g *goFuncInstance[In, Out]) BackValues() { g.backs = true }

func (*goFuncInstance[In, Out]) Close(context.Context) error { return nil }

func (g *goFuncInstance[In, Out]) Type() arrow.DataType { return g.Field().Type }

// Field describes the values, with their marks.
func (g *goFuncInstance[In, Out]) Field() arrow.Field {
	if g.plan.Role != transform.FlatMap {
		return gomap.FieldOf[Out](columns.Value)
	}
	element := g.results.Type().(*arrow.ListType).ElemField()
	element.Name = columns.Value
	return element
}

func (g *goFuncInstance[In, Out]) Apply(ctx context.Context, args arrow.Record, _ []int64) transform.Pending {
	results, err := g.apply(ctx, args)
	return func(context.Context) (transform.Results, error) { return results, err }
}

func (g *goFuncInstance[In, Out]) apply(ctx context.Context, args arrow.Record) (results transform.Results, err error) {
	read := g.reader.Bind(args)
	for row := range int(args.NumRows()) {
		if ctx.Err() != nil {
			return results, context.Cause(ctx)
		}
		value, failure := g.evaluate(read, row)
		switch {
		case failure == nil:
			if err := g.results.Append(value); err != nil {
				return results, g.failure(row, err)
			}
		case g.plan.Rejects:
			g.results.AppendNull()
			results.Failures = append(results.Failures, failure)
		default:
			return results, failure
		}
	}
	switch g.plan.Role {
	case transform.Map:
		results.Values = g.results.NewBacked()
	case transform.FlatMap:
		results.Values, results.Parents = g.results.NewElements()
	default:
		results.Values = g.results.NewArray()
	}
	if !g.backs {
		results.Values = columns.Bare(results.Values)
	}
	return results, nil
}

func (g *goFuncInstance[In, Out]) evaluate(read func(int) (*In, error), row int) (value Out, failure *aggregate.Error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			failure = g.failure(row, panics.Error(panicked))
			if !g.plan.Rejects { // A rejected row is reported without it.
				failure.Traceback = string(debug.Stack())
			}
		}
	}()
	in, err := read(row)
	if err == nil {
		value, err = g.call(*in)
	}
	if err != nil {
		failure = g.failure(row, err)
	}
	return value, failure
}

func (g *goFuncInstance[In, Out]) failure(row int, err error) *aggregate.Error {
	return &aggregate.Error{Function: g.label, Method: g.plan.Role.String(), Position: row, Err: err}
}
