package engine

import (
	"slices"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/internal/operator/distinct"
	keyedprocess "github.com/transom/transom/internal/operator/process"
	"github.com/transom/transom/internal/operator/rolling"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/processing"
)

// Process gives each row of a keyed stream to a function that keeps state and sets timers. Its values become rows as
// those of [Stream.Map] do. Each has the key, and the time, of the row or the timer that it came from.
func (s Stream) Process(function process.Spec, options ...ProcessOption) Processed {
	return Processed{s.then(newProcess(function, options).Operator())}
}

// Connected is two keyed streams, for one function.
type Connected struct{ first, second Stream }

// Connect pairs two streams whose keys have the same types. Their rows may differ.
func (s Stream) Connect(second Stream) Connected { return Connected{s, second} }

// Process is [Stream.Process] for a function of two streams, such as one from process.CoFunc. Its watermark is the least of
// theirs, where one that has no times does not count. The key has the names of the first stream's.
func (c Connected) Process(function process.Spec, options ...ProcessOption) Processed {
	described := newProcess(function, options)
	described.IsConnected = true
	return Processed{Stream(plan.Join(described.Operator(), plan.Handle(c.first), plan.Handle(c.second)))}
}

func newProcess(function process.Spec, options []ProcessOption) keyedprocess.Process {
	return keyedprocess.Process{Spec: processing.Spec(function), Role: processing.Process, AsResults: slices.Contains(options, AsResults())}
}

// A ProcessOption adjusts the output of [Stream.Process] or [Stream.Reduce].
type ProcessOption struct{ asResults bool }

// AsResults gives rows like those of a window: the key columns, and then the column "result" or that of the aggregate.
func AsResults() ProcessOption { return ProcessOption{asResults: true} }

// Processed is the output of a process function.
type Processed struct{ Stream }

// Named is [Stream.Named] for the function.
func (p Processed) Named(name string) Processed { return Processed{p.Stream.Named(name)} }

// SideOutput returns the values that the function sends to the named output.
func (p Processed) SideOutput(name string) Stream {
	return Stream(plan.Handle(p.Stream).Port(windowing.SidePort + name))
}

// Reduce replaces each row of a keyed stream with the result so far for its key, as [Stream.Map] would. It takes
// aggregate.Reduce, a Python ReduceFunction, or any other aggregate. A key's accumulator is kept for good.
func (s Stream) Reduce(function aggregate.Spec, options ...ProcessOption) Stream {
	return s.then(rolling.Operator(function, slices.Contains(options, AsResults())))
}

// Distinct keeps the first row of each key, and drops the key's rows for ttl after it. The key is then forgotten, and its next
// row is a first one again. That goes by the rows' times or, if they have none, by the run's [Clock]. A ttl of 0 is for ever.
func (s Stream) Distinct(ttl time.Duration) Stream { return s.then(distinct.Operator(ttl)) }
