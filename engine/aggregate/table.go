package aggregate

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint/gocodec"
	"github.com/transom/transom/internal/paged"
)

// A kernel is the arithmetic of one Go aggregate, on accumulators that a table keeps for it.
type kernel[Acc any] interface {
	resultType() arrow.DataType
	omitsNulls() bool
	// begin starts a step. args is nil if the step has no rows.
	begin(args arrow.Record)
	create() Acc
	reset(acc *Acc)
	add(acc *Acc, row int) error
	retract(acc *Acc, row int) error
	// merge leaves from as it is if keep is set.
	merge(into, from *Acc, keep bool) error
	// emit appends a result. acc is nil if the slot has no accumulator.
	emit(acc *Acc) error
	// emitNothing appends a null, whatever the function.
	emitNothing()
	// end returns the step's results.
	end() arrow.Array
	// check refuses a saved accumulator that the kernel cannot go on with. It may bring it up to date.
	check(acc *Acc) error
}

// An upgrader is a kernel that can read accumulators as an earlier release stored them.
type upgrader[Acc any] interface {
	upgrade(stored []byte) (Acc, bool)
}

// A table keeps a kernel's accumulators, by slot.
type table[Acc any] struct {
	kernel[Acc]
	slots    paged.Array[tableSlot[Acc]]
	codec    gocodec.Codec[Acc]
	codecErr error
}

type tableSlot[Acc any] struct {
	acc  Acc
	live bool
}

func newTable[Acc any](plan Plan, k kernel[Acc]) (accumulators, error) {
	t := &table[Acc]{kernel: k}
	t.codec, t.codecErr = gocodec.New[Acc]()
	if plan.Durable && t.codecErr != nil {
		return nil, t.codecErr
	}
	return t, nil
}

func (t *table[Acc]) slot(slot Slot) *tableSlot[Acc] {
	if int(slot) >= t.slots.Len() {
		t.slots.Cover(slot)
	}
	return t.slots.At(slot)
}

// filled returns the slot's accumulator, which it creates if there is none.
func (t *table[Acc]) filled(slot Slot, at *place) *Acc {
	s := t.slot(slot)
	if !s.live {
		method := at.method
		at.method = "CreateAccumulator"
		s.acc = t.create()
		s.live = true
		at.method = method
	}
	return &s.acc
}

var methodOf = map[Op]string{
	OpAdd: "Add", OpRetract: "Retract", OpMerge: "Merge", OpMergeCopy: "Merge", OpEmit: "GetResult", OpReset: "Reset",
}

func (t *table[Acc]) apply(step *Step, args arrow.Record, at *place) (arrow.Array, error) {
	t.begin(args)
	for run := range step.Runs() {
		at.method = methodOf[run.Op]
		for i, slot := range run.Slots {
			if at.cancelled.Load() {
				return nil, errCancelled
			}
			at.position = run.First + i
			var err error
			if run.Op == OpAdd {
				err = t.add(t.filled(slot, at), int(run.Operands[i]))
			} else {
				err = t.operate(run.Op, slot, run.Operands[i], at)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return t.end(), nil
}

func (t *table[Acc]) perform(op Op, slot Slot, operand uint32, at *place) error {
	if op == OpAdd {
		at.method = "Add"
		return t.add(t.filled(slot, at), int(operand))
	}
	at.method = methodOf[op]
	return t.operate(op, slot, operand, at)
}

func (t *table[Acc]) discard(slot Slot, _ bool) { *t.slot(slot) = tableSlot[Acc]{} }

func (t *table[Acc]) operate(op Op, slot Slot, operand uint32, at *place) error {
	switch op {
	case OpRetract:
		return t.retract(t.filled(slot, at), int(operand))
	case OpMerge, OpMergeCopy:
		return t.mergeSlots(slot, operand, op == OpMergeCopy, at)
	case OpEmit:
		if s := t.slot(slot); s.live {
			return t.emit(&s.acc)
		}
		return t.emit(nil)
	case OpClear, OpFree:
		*t.slot(slot) = tableSlot[Acc]{}
	case OpReset:
		if s := t.slot(slot); s.live {
			t.reset(&s.acc)
		}
		t.filled(slot, at)
	default:
		return errUnknownOp
	}
	return nil
}

func (t *table[Acc]) mergeSlots(slot, operand Slot, keep bool, at *place) (err error) {
	into := t.slot(slot)
	from := t.slot(operand)
	switch {
	case !from.live:
	case into.live || keep:
		err = t.merge(t.filled(slot, at), &from.acc, keep)
	default:
		*into = *from
	}
	if !keep {
		*from = tableSlot[Acc]{}
	}
	return err
}

func (t *table[Acc]) save(slot Slot) ([]byte, error) {
	if s := t.slot(slot); s.live && t.codecErr == nil {
		return t.codec.Save(&s.acc)
	}
	return nil, t.codecErr
}

func (t *table[Acc]) load(slot Slot, blob []byte) error {
	if t.codecErr != nil {
		return t.codecErr
	}
	acc, err := t.codec.Load(blob)
	if former, ok := t.kernel.(upgrader[Acc]); ok && err != nil {
		if upgraded, ok := former.upgrade(blob); ok {
			acc = upgraded
			err = nil
		}
	}
	if err != nil {
		return err
	}
	s := t.slot(slot)
	*s = tableSlot[Acc]{acc, true}
	return t.check(&s.acc)
}
