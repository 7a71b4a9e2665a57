package group

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/scalar"
	"github.com/transom/transom/internal/fold"
	"github.com/transom/transom/internal/keyed/instances"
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
	if c.filters {
		last := len(i.args) - 1
		i.filter = i.args[last]
		i.args = i.args[:last]
	}
	call.Columns = nil
	for position := range i.args {
		call.Columns = append(call.Columns, position)
	}
	i.schema = columns.SelectSchema(plan.Args, i.args)
	plan.Args = i.schema
	plan.Calls = []aggregate.Call{call}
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

// change adds to a value's count, and reports whether the value has thereby come or gone. It returns the
// value as it first came, since that is what must be retracted.
func (s *valueSet) change(identity []byte, spell func() string, by int) (first string, changed bool) {
	value, known := s.values[string(identity)]
	if !known && by < 0 {
		return "", false
	}
	if !known {
		value = distinctValue{cells: spell(), order: s.added}
		s.added++
	}
	value.count += by
	if value.count == 0 {
		delete(s.values, string(identity))
	} else {
		s.values[string(identity)] = value
	}
	return value.cells, !known || value.count == 0
}

// inOrder returns the identities in the order in which they came.
func (s *valueSet) inOrder() []string {
	return slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return s.values[a].order - s.values[b].order })
}

// renewed checks a set from a checkpoint, and gives its values the identities that they have now.
func (s *valueSet) renewed(schema *arrow.Schema, checker cells.Checker) (*valueSet, error) {
	stored := s.inOrder()
	rows := make([]string, len(stored))
	fields := schema.Fields()
	for n, identity := range stored {
		rows[n] = cells.Respell(fields, s.values[identity].cells)
		if err := checker.Row(rows[n]); err != nil {
			return nil, err
		}
	}
	set := &valueSet{values: make(map[string]distinctValue, len(rows))}
	identities, exact := cells.Renew(schema, rows)
	for n, identity := range identities {
		set.change([]byte(identity), func() string { return exact[n] }, s.values[stored[n]].count)
	}
	return set, nil
}

func (i *choosingInstance) OrderFree() bool { return !i.distinct && i.Instance.OrderFree() }

func (i *choosingInstance) setOf(slot aggregate.Slot) *valueSet {
	if i.seen[slot] == nil {
		i.seen[slot] = &valueSet{values: map[string]distinctValue{}}
	}
	return i.seen[slot]
}

func (i *choosingInstance) Apply(ctx context.Context, step *aggregate.Step) aggregate.Pending {
	args := columns.Select(step.Args(), i.args)
	holds := func(int) scalar.Value { return scalar.OfBool(true) }
	var identify, spell cells.Encoder
	if args != nil {
		i.schema = args.Schema()
		identify = cells.Identity(args)
		spell = cells.Row(args)
		if i.filters {
			holds = scalar.Reader(step.Args().Column(i.filter))
		}
	}
	next := instances.NewRewrite(step)
	passed := cells.NewBuilder(i.schema)
	pass := func(at int, op aggregate.Op, slot aggregate.Slot, value string) {
		next.Append(at, op, slot, uint32(passed.Len()))
		passed.Append(value)
	}
	var identity []byte
	for run := range step.Runs() {
		takesRow := run.Op == aggregate.OpAdd || run.Op == aggregate.OpRetract
		for n, slot := range run.Slots {
			at := run.First + n
			operand := run.Operands[n]
			switch {
			case takesRow && !holds(int(operand)).IsTrue():
			case !i.distinct || run.Op == aggregate.OpEmit:
				next.Append(at, run.Op, slot, operand)
			case takesRow:
				identity = identify(identity[:0], int(operand))
				value := func() string { return string(spell(nil, int(operand))) }
				by := 1
				if run.Op == aggregate.OpRetract {
					by = -1
				}
				if first, changed := i.setOf(slot).change(identity, value, by); changed {
					pass(at, run.Op, slot, first)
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
	for _, identity := range i.setOf(from).inOrder() {
		value := i.setOf(from).values[identity]
		if _, isNew := i.setOf(into).change([]byte(identity), func() string { return value.cells }, value.count); isNew {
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
			blobs[n] = saved.accumulator
			if saved.seen == nil {
				continue
			}
			if i.seen[slots[n]], err = saved.seen.renewed(i.schema, values); err != nil {
				return err
			}
		}
	}
	return i.Instance.Restore(ctx, slots, aggregate.Snapshot{Accumulators: map[string][][]byte{i.name: blobs}})
}

// Builtin is aggregate.Builtin, but that the variance or deviation of decimals is a decimal, as in Flink.
func Builtin(name string) (aggregate.Spec, bool) {
	if exact, found := aggregate.Builtin(fold.ExactMark + name); found {
		return exact, true
	}
	return aggregate.Builtin(name)
}
