package laws

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/jsoncell"
)

// tolerance is how far two floats may differ: this much of the greater, or of 1.
const tolerance = 1e-6

// A subject is an open aggregate and the rows to try it on.
type subject struct {
	ctx      context.Context
	instance aggregate.Instance
	args     arrow.Record
}

// A trial builds operations on fresh slots, and runs them as steps. It keeps its first error.
type trial struct {
	*subject
	ops   aggregate.StepBuilder
	slots aggregate.Slot
	err   error
}

// with returns a new slot that holds the rows, added one at a time.
func (t *trial) with(rows ...uint32) aggregate.Slot {
	t.slots += 2
	t.ops.Append(aggregate.OpClear, t.slots, 0)
	t.add(t.slots, rows...)
	return t.slots
}

// add parts the rows with an operation on the spare slot 0, so that they never form a batch.
func (t *trial) add(slot aggregate.Slot, rows ...uint32) {
	for _, row := range rows {
		t.ops.Append(aggregate.OpAdd, slot, row)
		t.ops.Append(aggregate.OpClear, 0, 0)
	}
}

func (t *trial) empty() aggregate.Slot {
	slot := t.with()
	t.ops.Append(aggregate.OpReset, slot, 0)
	return slot
}

func (t *trial) merged(a, b aggregate.Slot) aggregate.Slot {
	t.ops.Append(aggregate.OpMerge, a, b)
	return a
}

func (t *trial) run() (results aggregate.Results) {
	step := t.ops.Build(t.args, nil)
	if t.err == nil {
		results, t.err = t.instance.Apply(t.ctx, step)(t.ctx)
	}
	return results
}

// result returns a slot's result as JSON.
func (t *trial) result(slot aggregate.Slot) string {
	t.ops.Append(aggregate.OpEmit, slot, t.ops.AddFiring(aggregate.Firing{}))
	if rows := t.run().Main; len(rows.Firings) > 0 {
		return string(jsoncell.Encoder(rows.Record.Column(0))(nil, 0))
	}
	return "null"
}

func (t *trial) snapshot(slot aggregate.Slot) (snapshot aggregate.Snapshot) {
	t.run()
	if t.err == nil {
		snapshot, t.err = t.instance.Snapshot(t.ctx, []aggregate.Slot{slot})
	}
	return snapshot
}

// holdsAccumulator takes one that cannot be saved for one that is there.
func (t *trial) holdsAccumulator(slot aggregate.Slot) bool {
	t.run()
	if t.err != nil {
		return true
	}
	snapshot, err := t.instance.Snapshot(t.ctx, []aggregate.Slot{slot})
	return err != nil || len(snapshot.Accumulators[resultName][0]) > 0
}

// differ describes two results that are not the same, or returns "".
func differ(firstHow, first, secondHow, second string) string {
	if first == second || alike(decode(first), decode(second)) {
		return ""
	}
	return fmt.Sprintf("%s gives %s, but %s gives %s", firstHow, columns.Shorten(first), secondHow, columns.Shorten(second))
}

func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // A cell is valid JSON.
	return value
}

func alike(a, b any) bool {
	switch a := a.(type) {
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, alike)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, other, alike)
	case json.Number:
		other, ok := b.(json.Number)
		if !ok || !strings.ContainsAny(string(a+other), ".eE") {
			return a == other
		}
		x, _ := a.Float64()
		y, _ := other.Float64()
		return math.Abs(x-y) <= tolerance*max(1, math.Abs(x), math.Abs(y))
	}
	return a == b
}
