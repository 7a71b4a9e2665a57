// Package process is the operator that gives each row of a key to a function with state and timers.
package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/internal/keyed/instances"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/processing"
	"github.com/transom/transom/window"
)

const resultColumn = "result"

// Process describes the operator.
type Process struct {
	Spec processing.Spec
	Role processing.Role
	// Columns are the arguments, or nil for the whole row.
	Columns []string
	// IsConnected is set if there are two inputs.
	IsConnected bool
	// HasNoKey makes all rows share their state, and so one shard and one partition of a Kafka group.
	HasNoKey bool
	// AsResults gives the key columns and the column "result", in place of the values' own columns.
	AsResults bool
}

// Operator returns the node of a plan.
func (p Process) Operator() operator.Spec {
	if p.Spec.Runtime() == nil {
		return operator.Fail(errors.New("the process function is the zero Spec; make one with process.Func or package bridge"))
	}
	function := p.Spec.Function()
	kind := "keyed " + string(p.Role)
	if p.IsConnected {
		kind = "connected " + string(p.Role)
	}
	if p.HasNoKey {
		kind = "unkeyed " + strings.TrimPrefix(kind, "keyed ")
	}
	hasTimers := p.Role == processing.Process
	var detail string
	if declarer, declares := function.(processing.Declarer); declares {
		detail = fmt.Sprintf("with the state %q", declarer.StateNames())
	}
	return operator.Spec{
		Detail: detail,
		Name:   strings.TrimSpace(kind + " function " + operator.FunctionName(function)), Functions: []any{function}, Open: p.open,
		Keyed: !p.HasNoKey, KeepsKey: !p.HasNoKey, PassesRows: !hasTimers,
		AwaitsTime: hasTimers, AwaitsClock: hasTimers, Lenient: operator.IsLenient(function) && p.Role != processing.Filter,
	}
}

func (p Process) open(ctx context.Context, env operator.Env, _ operator.Shape) (_ operator.Stage, err error) {
	s := &stage{Process: p, Stage: keyed.Stage{Env: env}, watermark: window.MinTime, args: make([]columns.Refs, len(env.Inputs))}
	plan := processing.Plan{
		Function: p.Spec.Function(), Role: p.Role, Inputs: make([]*arrow.Schema, len(env.Inputs)), ChainedTimers: env.Limits.ChainedTimers,
		DropsState: env.DropsState,
		Rejects:    env.Reject != nil && (p.Role != processing.Process || env.DropsFailedWindows),
		Host:       env.Host, Durable: env.Durable, Chained: env.Chained, Lenient: env.Lenient, Shards: env.Shards(p.Spec.Runtime()),
	}
	if p.HasNoKey {
		s.keys = oneKey(0).Schema()
	} else if s.keys, err = commonKey(env.Inputs); err != nil {
		return nil, fmt.Errorf("%s: %w", plan.Function, err)
	}
	plan.Keys = s.keys
	plan.Overdue, s.declareOverdue = context.WithCancel(context.Background())
	for i, in := range env.Inputs {
		if in.Schema == nil {
			continue
		}
		if s.args[i], err = columns.FindAll(in.Schema, p.Columns); err != nil {
			return nil, fmt.Errorf("%s: %w", plan.Function, err)
		}
		plan.Inputs[i] = s.args[i].Schema()
		s.isTimed = s.isTimed || in.Timed
	}
	for _, port := range env.Ports {
		if name, isSide := strings.CutPrefix(port, windowing.SidePort); isSide {
			plan.SideOutputs = append(plan.SideOutputs, name)
		}
	}
	s.shards, err = instances.OpenShards(ctx, plan.Shards, func(shard int) (processing.Instance, error) {
		plan := plan
		plan.Shard = shard
		return p.Spec.Runtime().OpenProcess(ctx, plan)
	})
	if err != nil {
		return nil, err
	}
	if err := s.describeOutputs(); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	s.store = keyed.NewSingle[keyState](keyed.Config{Keys: s.keys, Shards: len(s.shards), Durable: env.Durable})
	s.Bind(s.store, s)
	return s, nil
}

// oneKey returns the same key for so many rows.
func oneKey(rows int) arrow.Record {
	zeros := array.NewInt64Builder(memory.DefaultAllocator)
	zeros.AppendValues(make([]int64, rows), nil)
	return columns.Record([]string{"key"}, []arrow.Array{zeros.NewArray()}, rows)
}

// commonKey returns the key of the inputs that have columns, with the names that the first gives it.
func commonKey(inputs []operator.Shape) (key *arrow.Schema, err error) {
	for _, in := range inputs {
		if in.Schema == nil {
			continue
		}
		if err := in.CheckKeyed(); err != nil {
			return nil, err
		}
		switch {
		case key == nil:
			key = in.Keys
		case !slices.EqualFunc(key.Fields(), in.Keys.Fields(), haveOneType):
			return nil, differentKeys(key, in.Keys)
		default:
			if key, err = columns.WiderSchema(key, in.Keys); err != nil {
				return nil, err
			}
		}
	}
	return key, nil
}

func haveOneType(a, b arrow.Field) bool {
	return arrow.TypeEqual(a.Type, b.Type) || a.Type.ID() == arrow.NULL || b.Type.ID() == arrow.NULL
}

func differentKeys(first, second *arrow.Schema) error {
	advice := "convert one with KeyByFunc, or declare its column's type"
	if slices.ContainsFunc(slices.Concat(first.Fields(), second.Fields()), func(f arrow.Field) bool { return dynamic.Is(f.Type) }) {
		advice = "take a key of no declared type with a key function that has a return annotation, or bridge.Returns"
	}
	return fmt.Errorf("connected streams need keys of the same types, but the first has %s and the second has %s; %s", describeKey(first), describeKey(second), advice)
}

func describeKey(key *arrow.Schema) string {
	var parts []string
	for _, field := range key.Fields() {
		typeName := field.Type.String()
		if dynamic.Is(field.Type) {
			typeName = "no declared type"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", field.Name, typeName))
	}
	return strings.Join(parts, ", ")
}

func (s *stage) describeOutputs() (err error) {
	s.shapes = map[string]operator.Shape{}
	for _, port := range append([]string{operator.Main}, s.Env.Ports...) {
		values := columns.Field(columns.Value, dynamic.Type)
		if port == operator.Main {
			values = s.shards[0].Field()
		}
		shape := operator.Shape{Schema: columns.SpreadField(values), Keys: s.keys, Timed: s.isTimed}
		if s.HasNoKey {
			shape.Keys = nil
		}
		switch {
		case s.Role == processing.Filter:
			shape = s.Env.Inputs[0]
		case s.AsResults:
			values.Name = resultColumn
			if shape.Schema, err = operator.NewSchema(s.keys.Fields(), []arrow.Field{values}); err != nil {
				return err
			}
		}
		s.shapes[port] = shape
	}
	return nil
}

func (s *stage) Shape(port string) operator.Shape { return s.shapes[port] }

func (s *stage) Needs(in []bool, out map[string][]bool) { s.NeedsOf(0, in, out) }

func (s *stage) NeedsOf(input int, in []bool, out map[string][]bool) {
	s.args[input].Mark(in)
	if s.Role == processing.Filter {
		operator.Pass(in, out[operator.Main])
	}
}

func (s *stage) Close(ctx context.Context) (err error) {
	for _, shard := range s.shards {
		err = errors.Join(err, shard.Close(ctx))
	}
	return err
}
