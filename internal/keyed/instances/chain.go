package instances

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
)

// A chain gives the results of aggregates to a window function that cannot run in their instance.
// The window function gets its step from the goroutine that waits for results.
type chain struct {
	aggregates, function aggregate.Instance
	tolerant             bool
}

func (c *chain) Schema() *arrow.Schema                { return c.function.Schema() }
func (c *chain) SideSchema(name string) *arrow.Schema { return c.function.SideSchema(name) }
func (c *chain) OrderFree() bool                      { return c.aggregates.OrderFree() }

func (c *chain) Close(ctx context.Context) error {
	return errors.Join(c.aggregates.Close(ctx), c.function.Close(ctx))
}

func (c *chain) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	wait := c.aggregates.Apply(ctx, step)
	return func(ctx context.Context) (aggregate.Results, error) {
		results, err := wait(ctx)
		if err != nil {
			return aggregate.Results{}, err
		}
		next := NewRewrite(step)
		inputs := results.Main.Firings
		row := 0
		for run := range step.Runs() {
			if run.Op != aggregate.OpEmit && !c.passesOn(run.Op) {
				continue
			}
			for i, slot := range run.Slots {
				at := run.First + i
				firing := run.Operands[i]
				if run.Op != aggregate.OpEmit {
					next.Append(at, run.Op, slot, firing)
				} else if row < len(inputs) && inputs[row] == firing {
					next.Append(at, aggregate.OpAdd, slot, uint32(row))
					next.Append(at, aggregate.OpEmit, slot, firing)
					next.Append(at, c.dropsInput(), slot, 0)
					row++
				}
			}
		}
		final, err := next.Apply(ctx, c.function, results.Main.Record, step.Keys())(ctx)
		final.Failures = joinFailures(results, final)
		return final, err
	}
}

// passesOn reports whether the function gets an operation as it is. Where its slots can be spoiled, it must hear
// of all that ends or spreads that.
func (c *chain) passesOn(op aggregate.Op) bool {
	return op == aggregate.OpFree || c.tolerant && (op == aggregate.OpClear || op == aggregate.OpMerge)
}

// dropsInput returns the operation that follows a firing. A slot that the firing has spoiled must stay so.
func (c *chain) dropsInput() aggregate.Op {
	if c.tolerant {
		return aggregate.OpReset
	}
	return aggregate.OpClear
}

func (c *chain) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	first, err := c.aggregates.Snapshot(ctx, slots)
	if err != nil {
		return aggregate.Snapshot{}, err
	}
	snapshot, err := c.function.Snapshot(ctx, slots)
	snapshot.Accumulators = first.Accumulators
	return snapshot, err
}

func (c *chain) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	if err := c.aggregates.Restore(ctx, slots, aggregate.Snapshot{Accumulators: snapshot.Accumulators}); err != nil {
		return err
	}
	return c.function.Restore(ctx, slots, aggregate.Snapshot{Windows: snapshot.Windows, Keys: snapshot.Keys})
}
