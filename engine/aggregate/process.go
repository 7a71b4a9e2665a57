package aggregate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/column/gomap"
	"github.com/transom/transom/window"
)

const resultColumn = "result"

// A Context describes one firing to a window function. It is valid during the call.
type Context struct {
	Window    window.Window
	Watermark int64
	Timing    window.Timing
	// Now is the run's clock.
	Now time.Time

	firing uint32
	key    string
	slot   Slot
	state  *stateStore
	sides  map[string]*sideRows
	err    error
}

type sideRows struct {
	values  *gomap.Builder[any]
	firings []uint32
}

// Output sends a value to a side output. It does nothing if the job does not read that output.
func (c *Context) Output(name string, value any) {
	if side := c.sides[name]; side != nil {
		c.err = errors.Join(c.err, appendResult(side.values, &side.firings, value, c.firing))
	}
}

// appendResult notes the firing only of a value that fits.
func appendResult[T any](values *gomap.Builder[T], firings *[]uint32, value T, firing uint32) error {
	err := values.Append(value)
	if err == nil {
		*firings = append(*firings, firing)
	}
	return err
}

// A WindowOption adjusts a Go window function. A State is one.
type WindowOption interface{ adjust(*windowSettings) }

type windowSettings struct {
	states  []stateDescriptor
	onClear func(*Context) error
}

type clearOption func(*Context) error

func (o clearOption) adjust(s *windowSettings) { s.onClear = o }

// OnClear gives the function to call when a window can fire no more.
func OnClear(cleared func(c *Context) error) WindowOption { return clearOption(cleared) }

// Process describes a window function, which turns a firing into any number of rows. Its inputs are
// the result of the window's aggregates or, with no aggregate, the window's rows. K is the type of
// the key column, a struct for several, or struct{} for none. List the State it uses in options.
func Process[K, In, Out any](process func(key K, c *Context, inputs []In) ([]Out, error), options ...WindowOption) WindowSpec {
	name := runtime.FuncForPC(reflect.ValueOf(process).Pointer()).Name()
	f := &processFunction[K, In, Out]{process: process, label: name[strings.LastIndex(name, "/")+1:]}
	for _, option := range options {
		option.adjust(&f.windowSettings)
	}
	return NewWindowSpec(f, f)
}

// A processFunction is its own Runtime, so its plans have no calls.
type processFunction[K, In, Out any] struct {
	windowSettings
	label   string
	process func(K, *Context, []In) ([]Out, error)
}

func (f *processFunction[K, In, Out]) String() string { return f.label }

func (f *processFunction[K, In, Out]) Open(_ context.Context, plan Plan) (Instance, error) {
	p := &processInstance[K, In, Out]{processFunction: f, plan: plan, rows: map[Slot][]In{}, tolerance: newTolerance(f.label)}
	var errs [4]error
	p.state, errs[0] = newStateStore(f.states, plan)
	p.keys, errs[1] = gomap.NewReader[K](plan.Keys, true)
	p.inputs, errs[2] = gomap.NewReader[In](plan.Args, false)
	p.results, errs[3] = gomap.NewBuilder[Out]()
	for i, part := range []string{"state", "key", "input", "result"} {
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: its %s: %w", f.label, part, errs[i])
		}
	}
	if _, err := gocodec.New[In](); plan.Durable && err != nil {
		p.trial = new(gocodec.NewForRows[In]())
	}
	return p, nil
}

type processInstance[K, In, Out any] struct {
	*processFunction[K, In, Out]
	plan      Plan
	keys      *gomap.Reader[K]
	inputs    *gomap.Reader[In]
	results   *gomap.Builder[Out]
	rows      map[Slot][]In
	state     *stateStore
	tolerance tolerance
	// trial, if not nil, saves each row as it comes, since not every value of its type can be saved.
	trial *gocodec.Codec[In]
	// statefulKeys is for other goroutines, which cannot read state.
	statefulKeys atomic.Int64
}

func (p *processInstance[K, In, Out]) StatefulKeys() int { return int(p.statefulKeys.Load()) }

func resultRows(values arrow.Array, firings []uint32) Rows {
	return Rows{columns.Record([]string{resultColumn}, []arrow.Array{values}, len(firings)), firings}
}

func (p *processInstance[K, In, Out]) Schema() *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{gomap.FieldOf[Out](resultColumn)}, nil)
}

func (p *processInstance[K, In, Out]) SideSchema(string) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{columns.Field(resultColumn, dynamic.Type)}, nil)
}

func (p *processInstance[K, In, Out]) OrderFree() bool             { return false }
func (p *processInstance[K, In, Out]) Close(context.Context) error { return nil }

// processStep is one step in progress.
type processStep[K, In, Out any] struct {
	*processInstance[K, In, Out]
	step      *Step
	context   Context
	readKey   func(int) (*K, error)
	readInput func(int) (*In, error)
	emitted   []uint32
}

func (p *processInstance[K, In, Out]) Apply(ctx context.Context, step *Step) Pending {
	if step.isTrial {
		return p.try(ctx, step)
	}
	return p.applyStep(ctx, step)
}

func (p *processInstance[K, In, Out]) applyStep(ctx context.Context, step *Step) Pending {
	s := processStep[K, In, Out]{processInstance: p, step: step}
	s.context = Context{Now: p.plan.Host.Now(), state: p.state, sides: map[string]*sideRows{}}
	for _, name := range p.plan.SideOutputs {
		values, _ := gomap.NewBuilder[any]() // any always has a column type
		s.context.sides[name] = &sideRows{values: values}
	}
	if step.Args() != nil {
		s.readInput = p.bindInputs(step.Args())
	}
	if step.Keys() != nil {
		s.readKey = p.keys.Bind(step.Keys())
	}
	failures, err := s.apply(ctx)
	if err != nil {
		p.results.Reset()
		return Done(Results{}, err)
	}
	p.state.expire(s.context.Now)
	p.statefulKeys.Store(int64(len(p.state.keys)))
	results := Results{Main: resultRows(p.results.NewBacked(), s.emitted), Side: map[string]Rows{}, Failures: failures}
	for name, side := range s.context.sides {
		results.Side[name] = resultRows(side.values.NewBacked(), side.firings)
	}
	return Done(results, nil)
}

// bindInputs refuses a row that no checkpoint could hold before any window has it.
func (p *processInstance[K, In, Out]) bindInputs(args arrow.Record) func(int) (*In, error) {
	read := p.inputs.Bind(args)
	if p.trial == nil || !holdsRows(args) {
		return read
	}
	tried := -1
	return func(row int) (*In, error) {
		input, err := read(row)
		if err != nil || row == tried {
			return input, err
		}
		tried = row
		if _, err := p.trial.Save(input); err != nil {
			return nil, fmt.Errorf("checkpoints must hold its rows: %w; take a type without that, or give %s the methods MarshalBinary and UnmarshalBinary", err, reflect.TypeFor[In]())
		}
		return input, nil
	}
}

// holdsRows reports whether columns come with the Go values of rows. Those of results are used at once, and never saved.
func holdsRows(args arrow.Record) bool {
	return slices.ContainsFunc(columns.Originals(args), func(original columns.Original) bool { return original.Row })
}

func (s *processStep[K, In, Out]) apply(ctx context.Context) ([]*Error, error) {
	if s.plan.Tolerant && !s.step.isTrial {
		return s.tolerance.run(ctx, s.step, s)
	}
	return nil, guard(ctx, s.label, s.run)
}

func (s *processStep[K, In, Out]) perform(op Op, slot Slot, operand uint32, _ *place) error {
	s.context.err = nil
	return errors.Join(s.operate(op, slot, operand), s.context.err)
}

func (s *processStep[K, In, Out]) discard(slot Slot, isFreed bool) {
	delete(s.rows, slot)
	if isFreed {
		delete(s.state.windows, slot)
	}
}

func (*processStep[K, In, Out]) passOver(uint32) {}

func (s *processStep[K, In, Out]) run(at *place) error {
	for run := range s.step.Runs() {
		for i, slot := range run.Slots {
			if at.cancelled.Load() {
				return errCancelled
			}
			at.position = run.First + i
			if err := errors.Join(s.operate(run.Op, slot, run.Operands[i]), s.context.err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *processStep[K, In, Out]) operate(op Op, slot Slot, operand uint32) (err error) {
	switch op {
	case OpAdd:
		input, err := s.readInput(int(operand))
		if err != nil {
			return err
		}
		s.rows[slot] = append(s.rows[slot], *input)
	case OpMerge:
		s.rows[slot] = append(s.rows[slot], s.rows[operand]...)
		delete(s.rows, operand)
	case OpEmit:
		return s.fire(slot, operand)
	case OpFree:
		if s.onClear != nil {
			err = s.onClear(s.contextOf(slot, operand))
		}
		delete(s.state.windows, slot)
		fallthrough
	case OpClear, OpReset:
		delete(s.rows, slot)
	default:
		return errUnknownOp
	}
	return err
}

func (s *processStep[K, In, Out]) contextOf(slot Slot, operand uint32) *Context {
	firing := s.step.Firings()[operand]
	c := &s.context
	c.Window = firing.Window
	c.Watermark = firing.Watermark
	c.Timing = firing.Timing
	c.firing = operand
	c.key = firing.Key
	c.slot = slot
	return c
}

func (s *processStep[K, In, Out]) fire(slot Slot, firing uint32) error {
	if len(s.rows[slot]) == 0 {
		return nil
	}
	key, err := s.readKey(int(firing))
	if err != nil {
		return err
	}
	outputs, err := s.process(*key, s.contextOf(slot, firing), append([]In{}, s.rows[slot]...))
	for _, output := range outputs {
		err = errors.Join(err, appendResult(s.results, &s.emitted, output, firing))
	}
	return err
}

// savedWindow is a slot's part of a snapshot.
type savedWindow struct {
	rows  []byte
	state []byte
}

var savedWindowCodec, _ = gocodec.New[savedWindow]()

func (p *processInstance[K, In, Out]) Snapshot(_ context.Context, slots []Slot) (snapshot Snapshot, err error) {
	rowsCodec := gocodec.NewForRows[[]In]()
	rowsCodec.LeftOut = p.warnOfHandle
	snapshot.Windows = make([][]byte, len(slots))
	for i, slot := range slots {
		var saved savedWindow
		var errs [3]error
		if rows := p.rows[slot]; len(rows) > 0 {
			saved.rows, errs[0] = rowsCodec.Save(&rows)
		}
		saved.state, errs[1] = p.state.save(p.state.windows[slot])
		snapshot.Windows[i], errs[2] = savedWindowCodec.Save(&saved)
		if err := errors.Join(errs[:]...); err != nil {
			return Snapshot{}, fmt.Errorf("%s: %w", p.label, err)
		}
	}
	snapshot.Keys, err = p.state.saveChangedKeys()
	return snapshot, err
}

// A handle is a field of a struct that no checkpoint holds.
type handle struct {
	of    reflect.Type
	field int
}

// warnOfHandle warns once in a run, whichever shard meets the field.
func (p *processInstance[K, In, Out]) warnOfHandle(of reflect.Type, field int) {
	_, _ = p.plan.Host.Share(handle{of, field}, func() (io.Closer, error) {
		p.plan.Host.Logger.Warn(fmt.Sprintf("%s: the field %s of %s holds a %s, which a checkpoint cannot, so it is nil in rows that are resumed; to keep it, give %s the methods MarshalBinary and UnmarshalBinary",
			p.label, of.Field(field).Name, of, of.Field(field).Type, of))
		return io.NopCloser(nil), nil
	})
}

func (p *processInstance[K, In, Out]) Restore(_ context.Context, slots []Slot, snapshot Snapshot) error {
	rowsCodec := gocodec.NewForRows[[]In]()
	for i, blob := range snapshot.Windows {
		if len(blob) == 0 {
			continue
		}
		saved, err := savedWindowCodec.Load(blob)
		if err == nil && saved.rows != nil {
			p.rows[slots[i]], err = rowsCodec.Load(saved.rows)
		}
		if err == nil {
			err = loadScope(p.state, p.state.windows, slots[i], saved.state)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.label, err)
		}
	}
	for key, blob := range snapshot.Keys {
		if err := p.state.loadKey(key, blob); err != nil {
			return fmt.Errorf("%s: %w", p.label, err)
		}
	}
	return nil
}
