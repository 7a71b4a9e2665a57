package scriptplan

import (
	"fmt"
	"io"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/internal/scripting"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/process"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/processing"
)

// Loans are what a Go program lends to a script, by name.
type Loans struct {
	Sources    map[string]engine.Source
	Sinks      map[string]engine.Sink
	Aggregates map[string]aggregate.Spec
}

// A Builder has what a plan's steps need from the host.
type Builder struct {
	Plan    Plan
	Python  *bridge.Python
	Runtime scripting.Runtime
	Loans   Loans
	// Stdout gets whole lines, from any goroutine.
	Stdout io.Writer
	// Collect takes pickled values back to the script.
	Collect engine.Sink
	// Checkpoints is set if the run takes them.
	Checkpoints bool
}

// Build returns the plan's job.
func (b Builder) Build() (job engine.Job, err error) {
	streams := make([]engine.Stream, len(b.Plan.Steps))
	for at, step := range b.Plan.Steps {
		var inputs []engine.Stream
		for _, input := range step.Inputs {
			inputs = append(inputs, streams[input])
		}
		if step.Kind != "sink" {
			if streams[at], err = b.stream(step, inputs); err != nil {
				return job, err
			}
			continue
		}
		sink, err := b.sink(step)
		if err != nil {
			return job, err
		}
		job = job.And(inputs[0].To(sink).Named(step.Name))
	}
	return job, nil
}

func (b Builder) stream(step Step, inputs []engine.Stream) (engine.Stream, error) {
	switch step.Kind {
	case "source":
		source, err := b.source(step)
		if err != nil {
			return engine.Stream{}, err
		}
		return engine.From(source).Named(step.Name), nil
	case "window":
		results, err := b.window(step.Window, inputs[0])
		return results.Named(step.Name).Stream, err
	case "union":
		return inputs[0].Union(inputs[1:]...), nil
	case "process":
		return b.process(step, inputs).Named(step.Name), nil
	}
	return b.follow(step, inputs[0])
}

func (b Builder) follow(step Step, in engine.Stream) (engine.Stream, error) {
	switch step.Kind {
	case "map":
		return in.Map(b.rowFunction(step)), nil
	case "flat_map":
		return in.FlatMap(b.rowFunction(step)), nil
	case "filter":
		return in.Filter(b.rowFunction(step)), nil
	case "key":
		return in.KeyByFunc(b.rowFunction(step)), nil
	case "time":
		return then(in, b.time(step)), nil
	case "reduce":
		return in.Reduce(b.Python.Reduce(step.Function.Label, b.option(step.Function)).As(columns.Value)).Named(step.Name), nil
	case "results":
		return then(in, lastColumn()), nil
	case "late":
		return port(in, windowing.LatePort).Select(columns.Value), nil
	case "side_output":
		return then(port(in, windowing.SidePort+step.Tag), lastColumn()), nil
	case "not_none":
		return then(in, notNone(step.Place)), nil
	}
	return in, fmt.Errorf("the script's plan has a step of the unknown kind %q", step.Kind)
}

func (b Builder) process(step Step, inputs []engine.Stream) engine.Stream {
	function := processing.Spec(b.Python.Process(step.Function.Label, b.option(step.Function)))
	spec := process.Process{Spec: function, Role: step.Role, IsConnected: len(inputs) == 2, HasNoKey: !step.Keyed}.Operator()
	if len(inputs) == 2 {
		return engine.Stream(plan.Join(spec, plan.Handle(inputs[0]), plan.Handle(inputs[1])))
	}
	return then(inputs[0], spec)
}

func (b Builder) option(function *Function) bridge.FunctionOption {
	return b.Runtime.Option(scripting.Parcel{Bundle: b.Plan.Bundle, Number: function.Parcel}).(bridge.FunctionOption)
}

func (b Builder) rowFunction(step Step) transform.Spec {
	if step.TakesRows {
		return b.Python.Func(step.Function.Label, b.option(step.Function), bridge.Value("row"))
	}
	return b.Python.Func(step.Function.Label, b.option(step.Function))
}

func then(in engine.Stream, spec operator.Spec) engine.Stream {
	return engine.Stream(plan.Handle(in).Then(spec))
}

func port(in engine.Stream, name string) engine.Stream {
	return engine.Stream(plan.Handle(in).Port(name))
}

func duration(millis int64) time.Duration { return time.Duration(millis) * time.Millisecond }
