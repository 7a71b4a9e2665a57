package aggregatetest

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/window"
)

const (
	contractSlots = 12
	contractRows  = 200
)

// Contract checks the runtime behind spec with seeded random steps, several in flight, and with
// snapshots restored into other slots. The aggregate takes one column of int64, can merge and retract,
// does not depend on the order of rows, and gives the number that model gives for one or more values.
func Contract(t *testing.T, spec aggregate.Spec, model func(values []int64) float64) {
	t.Helper()
	c := &contract{t: t, spec: spec, host: newHost(t, spec), model: model, random: rand.New(rand.NewPCG(3, 4))}
	c.open()
	for range 20 {
		var checks []func()
		for range 3 {
			checks = append(checks, c.step())
		}
		for _, check := range checks {
			check()
		}
		c.move()
	}
	var unknown aggregate.StepBuilder
	unknown.Append(255, 0, 0)
	_, err := c.instance.Apply(t.Context(), unknown.Build(nil, nil))(t.Context())
	require.Error(t, err, "an unknown operation must be refused")
	require.NoError(t, c.instance.Close(t.Context()))
}

type contract struct {
	t        *testing.T
	spec     aggregate.Spec
	host     *aggregate.Host
	model    func([]int64) float64
	random   *rand.Rand
	instance aggregate.Instance
	// held has the values that each slot should hold.
	held [contractSlots][]int64
}

func (c *contract) open() {
	var err error
	c.instance, err = c.spec.Runtime().Open(c.t.Context(), aggregate.Plan{
		Host: c.host, Args: arrow.NewSchema([]arrow.Field{columns.Field("v", arrow.PrimitiveTypes.Int64)}, nil), Keys: arrow.NewSchema(nil, nil),
		Calls: []aggregate.Call{{Name: "out", Function: c.spec.Function(), Columns: []int{0}}}, Windows: window.KindSession, Retracts: true, Durable: true,
	})
	require.NoError(c.t, err)
	require.Equal(c.t, []string{"out"}, columns.Names(c.instance.Schema()))
}

// step starts a random step, and returns the function that waits for it and checks its results.
func (c *contract) step() (check func()) {
	var ops aggregate.StepBuilder
	var expected []float64
	values := array.NewInt64Builder(memory.DefaultAllocator)
	pass := func(op aggregate.Op, slot int, value int64) {
		ops.Append(op, aggregate.Slot(slot), uint32(values.Len()))
		values.Append(value)
	}
	for adds := c.random.IntN(contractRows); adds > 0 || ops.Len() < 2*contractRows; adds-- {
		slot := c.random.IntN(contractSlots)
		other := c.random.IntN(contractSlots)
		choice := c.random.IntN(12)
		held := &c.held[slot]
		switch {
		case adds > 0 || choice < 4 || len(*held) == 0:
			*held = append(*held, c.random.Int64N(200)-100)
			pass(aggregate.OpAdd, slot, (*held)[len(*held)-1])
		case choice == 4 && len(*held) > 1:
			pass(aggregate.OpRetract, slot, (*held)[0])
			*held = (*held)[1:]
		case choice == 5 && slot != other:
			ops.Append(aggregate.OpMerge, aggregate.Slot(slot), aggregate.Slot(other))
			*held = slices.Concat(*held, c.held[other])
			c.held[other] = nil
		case choice == 6 && slot != other && c.instance.OrderFree() && len(c.held[other]) < contractRows:
			ops.Append(aggregate.OpMergeCopy, aggregate.Slot(slot), aggregate.Slot(other))
			*held = slices.Concat(*held, c.held[other])
		case choice == 7:
			ops.Append([]aggregate.Op{aggregate.OpClear, aggregate.OpFree, aggregate.OpReset}[other%3], aggregate.Slot(slot), 0)
			*held = nil
		default:
			ops.Append(aggregate.OpEmit, aggregate.Slot(slot), ops.AddFiring(aggregate.Firing{}))
			expected = append(expected, c.model(*held))
		}
	}
	rows := values.Len()
	step := ops.Build(columns.Record([]string{"v"}, []arrow.Array{values.NewArray()}, rows), nil)
	wait := c.instance.Apply(c.t.Context(), step)
	return func() {
		results, err := wait(context.WithoutCancel(c.t.Context()))
		require.NoError(c.t, err)
		require.Equal(c.t, step.Emits(), results.Main.Firings)
		for row, want := range expected {
			require.InDelta(c.t, want, scalar.Reader(results.Main.Record.Column(0))(row).Float(), 1e-9)
		}
	}
}

// move restores a snapshot into shuffled slots of a new instance.
func (c *contract) move() {
	var from, to []aggregate.Slot
	var moved [contractSlots][]int64
	for slot, target := range c.random.Perm(contractSlots) {
		from = append(from, aggregate.Slot(slot))
		to = append(to, aggregate.Slot(target))
		moved[target] = c.held[slot]
	}
	snapshot, err := c.instance.Snapshot(c.t.Context(), from)
	require.NoError(c.t, err)
	require.NoError(c.t, c.instance.Close(c.t.Context()))
	c.open()
	require.NoError(c.t, c.instance.Restore(c.t.Context(), to, snapshot))
	c.held = moved
}
