package relation

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/cells"
	"github.com/transom/transom/internal/columns"
	"github.com/transom/transom/internal/gocodec"
	"github.com/transom/transom/internal/instances"
	"github.com/transom/transom/internal/scalar"
)

// Choose applies FILTER and DISTINCT to one call. filter names the column of the condition, or is empty.
func Choose(spec aggregate.Spec, filter string, distinct bool) aggregate.Spec {
	if filter == "" && !distinct {
		return spec
	}
	args := spec.Columns()
	if filter != "" {
		args = append(args, filter)
	}
	return aggregate.NewSpec(&chooser{spec.Runtime(), filter != "", distinct}, spec.Function(), spec.Name()).On(args...)
}

// A chooser is the runtime of one call. It keeps some of the call's rows from the real one.
type chooser struct {
	inner             aggregate.Runtime
	filters, distinct bool
}

func (c *chooser) Open(ctx context.Context, plan aggregate.Plan) (_ aggregate.Instance, err error) {
	call := plan.Calls[0]
	i := &choosingInstance{chooser: c, name: call.Name, args: call.Columns, seen: map[aggregate.Slot]*valueSet{}}
	if last := len(i.args) - 1; c.filters {
		i.args, i.filter = i.args[:last], i.args[last]
	}
	call.Columns = nil
	for position := range i.args {
		call.Columns = append(call.Columns, position)
	}
	i.schema = columns.SelectSchema(plan.Args, i.args)
	plan.Args, plan.Calls = i.schema, []aggregate.Call{call}
	i.Instance, err = c.inner.Open(ctx, plan)
	return i, err
}

type choosingInstance struct {
	aggregate.Instance
	*chooser
	name   string
	args   []int
	filter int
	schema *arrow.Schema
	seen   map[aggregate.Slot]*valueSet
}

// A valueSet holds the distinct arguments of one slot, by their identities.
type valueSet struct {
	values map[string]distinctValue
	added  int
}

type distinctValue struct {
	cells        string
	count, order int
}

// change adds to a value's count, and reports whether the value has thereby come or gone.
func (s *valueSet) change(identity []byte, spell func() string, by int) bool {
	value, known := s.values[string(identity)]
	if !known && by < 0 {
		return false
	}
	if !known {
		value, s.added = distinctValue{cells: spell(), order: s.added}, s.added+1
	}
	if value.count += by; value.count == 0 {
		delete(s.values, string(identity))
	} else {
		s.values[string(identity)] = value
	}
	return !known || value.count == 0
}

// check is for a set from a checkpoint, which may be nil.
func (s *valueSet) check(checker cells.Checker) error {
	if s == nil {
		return nil
	}
	for _, value := range s.values {
		if err := checker.Row(value.cells); err != nil {
			return err
		}
	}
	return nil
}

func (i *choosingInstance) OrderFree() bool { return !i.distinct && i.Instance.OrderFree() }

func (i *choosingInstance) setOf(slot aggregate.Slot) *valueSet {
	if i.seen[slot] == nil {
		i.seen[slot] = &valueSet{values: map[string]distinctValue{}}
	}
	return i.seen[slot]
}

func (i *choosingInstance) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	args, holds := columns.Select(step.Args(), i.args), func(int) scalar.Value { return scalar.OfBool(true) }
	var identify, spell cells.Encoder
	if args != nil {
		i.schema, identify, spell = args.Schema(), cells.Identity(args), cells.Row(args)
		if i.filters {
			holds = scalar.Reader(step.Args().Column(i.filter))
		}
	}
	next, passed := instances.NewRewrite(step), cells.NewBuilder(i.schema)
	pass := func(at int, op aggregate.Op, slot aggregate.Slot, value string) {
		next.Append(at, op, slot, uint32(passed.Len()))
		passed.Append(value)
	}
	var identity []byte
	for run := range step.Runs() {
		takesRow := run.Op == aggregate.OpAdd || run.Op == aggregate.OpRetract
		for n, slot := range run.Slots {
			switch at, operand := run.First+n, run.Operands[n]; {
			case takesRow && !holds(int(operand)).IsTrue():
			case !i.distinct || run.Op == aggregate.OpEmit:
				next.Append(at, run.Op, slot, operand)
			case takesRow:
				identity = identify(identity[:0], int(operand))
				value, by := func() string { return string(spell(nil, int(operand))) }, 1
				if run.Op == aggregate.OpRetract {
					by = -1
				}
				if i.setOf(slot).change(identity, value, by) {
					pass(at, run.Op, slot, value())
				}
			case run.Op == aggregate.OpMerge: // The two may share values, so the new ones are added in place of a merge.
				for _, value := range i.merge(slot, operand) {
					pass(at, aggregate.OpAdd, slot, value)
				}
				next.Append(at, aggregate.OpClear, operand, 0)
			default:
				delete(i.seen, slot)
				next.Append(at, run.Op, slot, operand)
			}
		}
	}
	if i.distinct {
		args = passed.NewRecord()
	}
	return next.Apply(ctx, i.Instance, args, step.Keys())
}

// merge moves one slot's values to another, and returns those that are new there.
func (i *choosingInstance) merge(into, from aggregate.Slot) (added []string) {
	values := i.setOf(from).values
	for _, identity := range slices.SortedFunc(maps.Keys(values), func(a, b string) int { return values[a].order - values[b].order }) {
		if value := values[identity]; i.setOf(into).change([]byte(identity), func() string { return value.cells }, value.count) {
			added = append(added, value.cells)
		}
	}
	delete(i.seen, from)
	return added
}

type savedChoice struct {
	accumulator []byte
	seen        *valueSet
}

var choiceCodec, _ = gocodec.New[savedChoice]()

func (i *choosingInstance) Snapshot(ctx context.Context, slots []aggregate.Slot) (aggregate.Snapshot, error) {
	snapshot, err := i.Instance.Snapshot(ctx, slots)
	for n := 0; err == nil && i.distinct && n < len(slots); n++ {
		blob := &snapshot.Accumulators[i.name][n]
		*blob, err = choiceCodec.Save(&savedChoice{*blob, i.seen[slots[n]]})
	}
	return snapshot, err
}

func (i *choosingInstance) Restore(ctx context.Context, slots []aggregate.Slot, snapshot aggregate.Snapshot) error {
	blobs := slices.Clone(snapshot.Accumulators[i.name])
	values := cells.NewChecker(i.schema)
	for n, blob := range blobs {
		if i.distinct && len(blob) > 0 {
			saved, err := choiceCodec.Load(blob)
			if err != nil {
				return err
			}
			if err := saved.seen.check(values); err != nil {
				return err
			}
			blobs[n], i.seen[slots[n]] = saved.accumulator, saved.seen
		}
	}
	return i.Instance.Restore(ctx, slots, aggregate.Snapshot{Accumulators: map[string][][]byte{i.name: blobs}})
}
