package enginetest

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine"
)

// An Output is a sink that keeps its rows, as [engine.Collect] would, through every run. It serves results, late rows,
// a side output or [engine.RejectTo].
type Output[T any] struct {
	mutex sync.Mutex
	rows  []T
	taken int
}

// Rejected is a row of [engine.RejectTo].
type Rejected struct {
	Source   string
	Position int64
	Reason   string
	Row      string
}

// NewOutput returns one with no rows.
func NewOutput[T any]() *Output[T] { return &Output[T]{} }

// Open is for the run.
func (o *Output[T]) Open(ctx context.Context, schema *arrow.Schema, options engine.SinkOptions) (engine.Writer, error) {
	return engine.Each(o.add).Open(ctx, schema, options)
}

func (o *Output[T]) add(row T) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.rows = append(o.rows, row)
	return nil
}

// Take returns the rows since its last call, or nil.
func (o *Output[T]) Take() []T {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	fresh := append([]T(nil), o.rows[o.taken:]...)
	o.taken = len(o.rows)
	return fresh
}

// All returns every row so far, taken or not.
func (o *Output[T]) All() []T {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.Clone(o.rows)
}
