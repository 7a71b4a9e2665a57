package aggregate

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/panics"
)

// goRuntime runs the built-ins and every Function.
type goRuntime struct{}

// A goFunction is the Function of a Spec whose runtime is goRuntime.
type goFunction struct {
	label     string
	orderFree bool
	isBuiltin bool
	open      func(plan Plan, args *arrow.Schema) (accumulators, error)
	// describe, if not nil, gives the result's column, with the marks that follow from its Go type.
	describe func(name string) arrow.Field
	// mark, if not nil, gives the result the mark that follows from that of the one argument.
	mark func(result, arg arrow.Field) arrow.Field
}

// String returns the function's name in messages.
func (f *goFunction) String() string { return f.label }

// accumulators is the state of one call.
type accumulators interface {
	resultType() arrow.DataType
	// apply keeps at pointing to the operation that is running, in case it fails.
	apply(step *Step, args arrow.Record, at *place) (results arrow.Array, err error)
	// These are the parts of apply, for a tolerance. emitNothing appends a placeholder to the results.
	begin(args arrow.Record)
	perform(op Op, slot Slot, operand uint32, at *place) error
	discard(slot Slot, isFreed bool)
	emitNothing()
	end() arrow.Array
	// omitsNulls reports whether the function is in the DataStream style.
	omitsNulls() bool
	setAside(slots []Slot, copies bool) (putBack func())
	save(slot Slot) ([]byte, error)
	load(slot Slot, blob []byte) error
}

// place is where a Go function is at work.
type place struct {
	method   string
	position int
	// cancelled is cheaper to ask before each operation than the context is.
	cancelled atomic.Bool
}

var errCancelled = errors.New("the step was cancelled")

// guard turns an error or a panic in a user's function into an *Error.
func guard(ctx context.Context, function string, work func(at *place) error) (err error) {
	at := place{position: -1}
	defer context.AfterFunc(ctx, func() { at.cancelled.Store(true) })()
	defer func() {
		if errors.Is(err, errCancelled) {
			err = context.Cause(ctx)
			return
		}
		failure := &Error{Function: function, Method: at.method, Position: at.position, Err: err}
		if panicked := recover(); panicked != nil {
			failure.Err = panics.Error(panicked)
			failure.Traceback = string(debug.Stack())
		}
		if failure.Err != nil {
			err = failure
		}
	}()
	return work(&at)
}

func (goRuntime) Open(_ context.Context, plan Plan) (Instance, error) {
	instance := &goInstance{args: plan.Args, sole: plan.Sole, tolerant: plan.Tolerant, host: plan.Host}
	for _, call := range plan.Calls {
		function := call.Function.(*goFunction)
		state, err := function.open(plan, columns.SelectSchema(plan.Args, call.Columns))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", function.label, err)
		}
		instance.calls = append(instance.calls, goCall{call, function, state, newTolerance(function.label)})
	}
	return instance, nil
}

type goCall struct {
	Call
	function *goFunction
	accumulators
	tolerance tolerance
}

type goInstance struct {
	calls    []goCall
	args     *arrow.Schema
	sole     bool
	tolerant bool
	host     *Host
}

// Spreads reports whether its slots may move to more shards, beside those of a slow function in a worker.
func (g *goInstance) Spreads() bool {
	return !slices.ContainsFunc(g.calls, func(call goCall) bool { return !call.function.isBuiltin })
}

func (g *goInstance) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(g.calls))
	for i, call := range g.calls {
		fields[i] = columns.Field(call.Name, call.resultType())
		if describe := call.function.describe; describe != nil {
			fields[i] = describe(call.Name)
		}
		if mark := call.function.mark; mark != nil {
			fields[i] = mark(fields[i], g.args.Field(call.Columns[0]))
		}
	}
	return arrow.NewSchema(fields, nil)
}

func (*goInstance) SideSchema(string) *arrow.Schema { return nil }
func (*goInstance) Close(context.Context) error     { return nil }

func (g *goInstance) OrderFree() bool {
	return !slices.ContainsFunc(g.calls, func(call goCall) bool { return !call.function.orderFree })
}

func (g *goInstance) Apply(ctx context.Context, step *Step) Pending {
	if step.isTrial {
		return g.try(ctx, step)
	}
	return g.apply(ctx, step)
}

func (g *goInstance) apply(ctx context.Context, step *Step) Pending {
	if g.tolerant && !step.isTrial {
		return Done(g.applyTolerantly(ctx, step))
	}
	rows, err := g.applyCalls(step, func(call goCall, args arrow.Record) (results arrow.Array, err error) {
		err = guard(ctx, call.function.label, func(at *place) (err error) {
			results, err = call.apply(step, args, at)
			return err
		})
		return results, err
	})
	return Done(Results{Main: rows}, err)
}

// applyCalls puts the results of the calls side by side.
func (g *goInstance) applyCalls(step *Step, apply func(goCall, arrow.Record) (arrow.Array, error)) (_ Rows, err error) {
	names := make([]string, len(g.calls))
	results := make([]arrow.Array, len(g.calls))
	for i, call := range g.calls {
		names[i] = call.Name
		began := time.Now()
		if results[i], err = apply(call, columns.Select(step.Args(), call.Columns)); err != nil {
			return Rows{}, err
		}
		g.host.Spend(call.function.label, time.Since(began))
	}
	firings := step.Emits()
	if len(firings) == 0 {
		return Rows{}, nil
	}
	rows := Rows{columns.Record(names, results, len(firings)), firings}
	if g.sole && g.calls[0].omitsNulls() && results[0].NullN() > 0 {
		return rows.where(rows.Record.Column(0).IsValid)
	}
	return rows, nil
}

func (g *goInstance) Snapshot(_ context.Context, slots []Slot) (Snapshot, error) {
	snapshot := Snapshot{Accumulators: map[string][][]byte{}}
	for _, call := range g.calls {
		blobs := make([][]byte, len(slots))
		for i, slot := range slots {
			var err error
			if blobs[i], err = call.save(slot); err != nil {
				return Snapshot{}, fmt.Errorf("%s: %w", call.function.label, err)
			}
		}
		snapshot.Accumulators[call.Name] = blobs
	}
	return snapshot, nil
}

func (g *goInstance) Restore(_ context.Context, slots []Slot, snapshot Snapshot) error {
	for _, call := range g.calls {
		for i, blob := range snapshot.Accumulators[call.Name] {
			if len(blob) == 0 {
				continue
			}
			if err := call.load(slots[i], blob); err != nil {
				return fmt.Errorf("%s: %w", call.function.label, err)
			}
		}
	}
	return nil
}

var errUnknownOp = errors.New("this runtime does not know the operation")
