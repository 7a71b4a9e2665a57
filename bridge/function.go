package bridge

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/scripting"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/internal/pyliteral"
)

// Aggregate describes an AggregateFunction, in the DataStream style (add, get_result) or the table
// style (accumulate, get_value). Its result is named after the class until As says otherwise.
func (p *Python) Aggregate(target string, options ...FunctionOption) aggregate.Spec {
	f := p.newFunction(target, options)
	return aggregate.NewSpec(aggregateRuntime{p}, f, f.name())
}

// Reduce describes a ReduceFunction, or a plain function that combines two values into one.
func (p *Python) Reduce(target string, options ...FunctionOption) aggregate.Spec {
	f := p.newFunction(target, options)
	f.reduce = true
	return aggregate.NewSpec(aggregateRuntime{p}, f, f.name())
}

// WindowFunction describes a WindowFunction, a ProcessWindowFunction or one of their unkeyed forms.
func (p *Python) WindowFunction(target string, options ...FunctionOption) aggregate.WindowSpec {
	return aggregate.NewWindowSpec(aggregateRuntime{p}, p.newFunction(target, options))
}

// Func describes a map, flat-map, filter, key or time function: a plain function, PyFlink's class
// for that role, or a scalar udf.
func (p *Python) Func(target string, options ...FunctionOption) transform.Spec {
	return transform.NewSpec(transformRuntime{p}, p.newFunction(target, options))
}

// A FunctionOption configures one Python function.
type FunctionOption func(*function)

// Args gives the constructor or factory its positional arguments. They travel as JSON, in which
// integers stay exact and floats stay floats.
func Args(values ...any) FunctionOption {
	return func(f *function) { f.args = append(f.args, values...) }
}

// Kwargs gives the constructor or factory keyword arguments, which travel like those of [Args].
func Kwargs(values map[string]any) FunctionOption {
	return func(f *function) { maps.Copy(f.kwargs, values) }
}

// OutputType declares the type of the results, overriding what the Python code declares. A result
// that does not fit is an error. Results whose type nobody declares travel as JSON.
func OutputType(t arrow.DataType) FunctionOption {
	return func(f *function) { f.outputType = t }
}

// Returns is [OutputType] for the Arrow type that corresponds to T.
func Returns[T any]() FunctionOption {
	return func(f *function) {
		t, err := gomap.TypeOf[T]()
		f.outputType = t
		f.err = errors.Join(f.err, err)
	}
}

// AccumulatorType mirrors PyFlink's argument of that name. It has no effect: accumulators stay in
// the worker as Python objects.
func AccumulatorType(arrow.DataType) FunctionOption {
	return func(*function) {}
}

// Value says what the function gets for a row, overriding its annotation: "tuple", "row", "dict",
// "json" (a JSON string), or the target of a dataclass or of a function that converts the default
// value. That default is a scalar for one column, and otherwise a tuple that also answers to column names.
// A row function may also take "arguments": one for each column.
func Value(shape string) FunctionOption {
	return func(f *function) { f.value = shape }
}

// function is the Function of this package's specs.
type function struct {
	python     *Python
	target     string
	reduce     bool
	args       []any
	kwargs     map[string]any
	outputType arrow.DataType
	value      string
	// parcel is set for a function of a script, whose target is only a label.
	parcel *scripting.Parcel
	err    error
}

func (p *Python) newFunction(target string, options []FunctionOption) *function {
	f := &function{python: p, target: target, kwargs: map[string]any{}}
	for _, option := range options {
		option(f)
	}
	return f
}

// String returns the target.
func (f *function) String() string { return f.target }

// Construction is the part that arguments from the command line have in a job's identity.
func (f *function) Construction() string {
	var given []string
	for _, name := range slices.Sorted(maps.Keys(f.kwargs)) {
		if source, ok := f.kwargs[name].(pyliteral.Source); ok {
			given = append(given, name+"="+string(source))
		}
	}
	if given == nil {
		return ""
	}
	return "[" + strings.Join(given, ", ") + "]"
}

// ReadsAbsence reports whether the function may take rows in a shape that can lack a field.
func (f *function) ReadsAbsence() bool {
	return !slices.Contains([]string{"tuple", "row", "arguments"}, f.value)
}

// TakesAnyValue marks a function whose arguments may change their types.
func (*function) TakesAnyValue() {}

// Remote tells the engine that the function runs outside Go.
func (*function) Remote() {}

func (f *function) name() string { return f.target[strings.LastIndexAny(f.target, ":.")+1:] }

// converts reports whether the function's value is made by a target of the user's.
func (f *function) converts() bool { return strings.Contains(f.value, ":") }
