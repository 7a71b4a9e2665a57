package engine

import (
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/operator/row"
	"github.com/transom/transom/internal/plan"
)

// A Stream is a series of rows with named columns. Its methods return new streams, so one stream
// can feed several others.
type Stream plan.Handle

// From starts a pipeline.
func From(source Source) Stream {
	return Stream(plan.From(plan.Source{Open: openSplits(source), Abandon: abandonOf(source), Origin: source, Detail: originOf(source)}))
}

func (s Stream) then(spec operator.Spec) Stream { return Stream(plan.Handle(s).Then(spec)) }

// Named names the last operator before this point that keeps state, such as a window or a query's GROUP BY,
// or else the source. Checkpoints keep its state under that name, wherever it later stands in the job.
// One that had no name keeps its state when it is given one.
// An empty name is none.
func (s Stream) Named(name string) Stream { return Stream(plan.Handle(s).Named(name)) }

// KeyBy makes one or more columns the stream's key.
func (s Stream) KeyBy(columns ...string) Stream { return s.then(row.KeyBy(columns)) }

// KeyByFunc makes a function's value the stream's key. In results it is the column "key" or, for a
// struct, a column for each field.
func (s Stream) KeyByFunc(key transform.Spec) Stream { return s.then(row.KeyByFunc(key)) }

// Map replaces each row with a function's value: a column for each field of a struct, and otherwise
// the one column "value". The row keeps its key and time.
func (s Stream) Map(function transform.Spec) Stream { return s.then(row.Map(function)) }

// FlatMap is Map for a function that gives any number of values.
func (s Stream) FlatMap(function transform.Spec) Stream { return s.then(row.FlatMap(function)) }

// Filter keeps the rows for which a function is true.
func (s Stream) Filter(keep transform.Spec) Stream { return s.then(row.Filter(keep)) }

// Derive adds a function's value as a new column.
func (s Stream) Derive(column string, function transform.Spec) Stream {
	return s.then(row.Derive(column, function))
}

// Select keeps the named columns, in that order.
func (s Stream) Select(columns ...string) Stream { return s.then(row.Select(columns)) }

// To writes the stream to a sink.
func (s Stream) To(sink Sink) Job { return Job{[]output{{stream: plan.Handle(s), sink: sink}}} }
