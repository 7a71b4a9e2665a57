package keyed

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
)

// A step is full when it reaches any of these limits, which bounds its size and that of its reply.
// Its bytes are those of its keys, of each repeat of a row, and of the results that it should give.
const (
	maxOperations = 1 << 17
	maxFirings    = 1 << 14
	MaxStepBytes  = 4 << 20
)

// leastAddBytes makes the limit on bytes hold that on operations too, within one row's repeats.
const leastAddBytes = MaxStepBytes / maxOperations

// Results are taken to be large until some have been seen, and the guess falls a step at a time.
const (
	firstResultBytes = MaxStepBytes / 16
	resultBytesFall  = 4
)

// stepSize estimates the bytes of the step being built.
type stepSize struct {
	bytes int
	// A firing should give about resultBytes, or else hand back one of the recent rows, of rowBytes.
	resultBytes atomic.Int64
	rowBytes    int
	// hasLanded is set once resultBytes has fallen to the size of real results.
	hasLanded atomic.Bool
	// fixedBytes is the size of every row of the batch, or 0 if their sizes differ.
	fixedBytes int
}

// Emit asks for a slot's result, and returns its number among the step's. The functions learn nothing
// of the occasion. A step has the firings of either Emit or Fire.
func (s *Store[K, S]) Emit(slot aggregate.Slot) uint32 {
	firing := s.Ops.AddFiring(aggregate.Firing{})
	s.Ops.Append(aggregate.OpEmit, slot, firing)
	return firing
}

// Fire records a firing, and returns the operand for its OpEmit or OpFree. It fills in the key, which
// the step also carries as columns.
func (s *Store[K, S]) Fire(id ID, firing aggregate.Firing) uint32 {
	s.size.bytes += len(s.table.Cells(id)) + max(int(s.size.resultBytes.Load()), s.size.rowBytes)
	s.fired = append(s.fired, id)
	firing.Key = s.table.Identity(id)
	return s.Ops.AddFiring(firing)
}

// Weigh notes the size of a batch's arguments, before Fire or RowBytes is called for it.
func (s *Store[K, S]) Weigh(args arrow.Record) {
	rows := int(args.NumRows())
	average := RecordBytes(args, 0, rows) / rows
	s.size.rowBytes = max(s.size.rowBytes/2, average)
	s.size.fixedBytes = 0
	if !slices.ContainsFunc(args.Columns(), variesInSize) {
		s.size.fixedBytes = max(average, leastAddBytes)
	}
}

// RowBytes returns what each add of a row counts for, if it is added to several slots.
func (s *Store[K, S]) RowBytes(args arrow.Record, row int) int {
	if s.size.fixedBytes > 0 {
		return s.size.fixedBytes
	}
	bytes := RecordBytes(args, row, row+1)
	s.size.rowBytes = max(s.size.rowBytes, bytes)
	return max(bytes, leastAddBytes)
}

// Charge adds to the step's bytes, and reports whether they have filled it.
func (s *Store[K, S]) Charge(bytes int) bool {
	s.size.bytes += bytes
	return s.size.bytes >= MaxStepBytes
}

// Full reports whether the step should leave. deferred counts operations that are yet to be appended to it.
func (s *Store[K, S]) Full(deferred int) bool {
	return s.Ops.Len()+deferred >= maxOperations || len(s.Ops.Firings()) >= maxFirings || s.size.bytes >= MaxStepBytes
}

// Build ends the step, which must then be dispatched. args may be nil if it adds and retracts nothing.
func (s *Store[K, S]) Build(args arrow.Record) *aggregate.Step {
	var fired arrow.Record
	if len(s.fired) > 0 {
		fired = s.table.Record(s.fired...)
	}
	s.fired = s.fired[:0]
	s.size.bytes = 0
	s.pool.endStep()
	return s.Ops.Build(args, fired)
}

// Acknowledge notes that the oldest step has succeeded, and judges the size of later results by its own.
// Another goroutine may call it.
func (s *Store[K, S]) Acknowledge(step *aggregate.Step, results aggregate.Results) {
	s.pool.acknowledged.Add(1)
	if step.Keys() == nil {
		return
	}
	bytes := rowsBytes(results.Main)
	for _, rows := range results.Side {
		bytes += rowsBytes(rows)
	}
	guess := &s.size.resultBytes
	seen, fallen := int64(bytes/len(step.Firings())), guess.Load()/resultBytesFall
	guess.Store(max(seen, fallen))
	if seen >= fallen {
		s.size.hasLanded.Store(true)
	}
}

// IsProbe reports whether later steps should wait for a step's results. They can then be larger, and so fewer.
func (s *Store[K, S]) IsProbe(step *aggregate.Step) bool {
	return step != nil && step.Keys() != nil && !s.size.hasLanded.Load()
}
