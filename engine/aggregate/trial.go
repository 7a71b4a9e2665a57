package aggregate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/transom/transom/internal/panics"
)

// AsTrial returns the same operations as a trial, by which open windows are read.
func (s *Step) AsTrial() *Step {
	step := *s
	step.isTrial = true
	return &step
}

// IsTrial reports whether the step must leave all state as it found it, even if it fails: accumulators, rows, and the state of
// a window function. It only emits slots, or else fills an empty one, emits that and clears it.
func (s *Step) IsTrial() bool { return s.isTrial }

func (g *goInstance) try(ctx context.Context, step *Step) Pending {
	twin := *g
	twin.calls = slices.Clone(g.calls)
	slots := slices.Compact(slices.Clone(step.slots))
	for i, call := range twin.calls {
		twin.calls[i].tolerance.spoiled = maps.Clone(call.tolerance.spoiled)
		defer call.setAside(slots, !call.function.isBuiltin)()
	}
	return twin.apply(ctx, step)
}

// setAside returns the function that undoes a trial on some slots. With copies, the trial gets a copy of each
// accumulator that can be saved. Any other is trusted to stay as it is when it gives its result.
func (t *table[Acc]) setAside(slots []Slot, copies bool) (putBack func()) {
	kept := make([]tableSlot[Acc], len(slots))
	isCopied := make([]bool, len(slots))
	for i, slot := range slots {
		kept[i] = *t.slot(slot)
		if kept[i].live && copies && t.codecErr == nil {
			isCopied[i] = panics.Guard(func() error { return t.replaceWithCopy(slot) }) == nil
		}
	}
	return func() {
		for i, slot := range slices.Backward(slots) {
			if isCopied[i] || !kept[i].live || !t.slot(slot).live {
				*t.slot(slot) = kept[i]
			}
		}
	}
}

func (t *table[Acc]) replaceWithCopy(slot Slot) error {
	blob, err := t.save(slot)
	if err != nil {
		return err
	}
	acc, err := t.codec.Load(blob)
	if err == nil {
		t.slot(slot).acc = acc
	}
	return err
}

// try applies a step to another instance, which has copies of all that it needs.
func (p *processInstance[K, In, Out]) try(ctx context.Context, step *Step) Pending {
	twin := &processInstance[K, In, Out]{
		processFunction: p.processFunction, plan: p.plan, keys: p.keys, inputs: p.inputs, results: p.results, rows: map[Slot][]In{},
		state:     &stateStore{descriptors: p.state.descriptors, keys: map[string]scope{}, windows: map[Slot]scope{}},
		tolerance: tolerance{p.label, maps.Clone(p.tolerance.spoiled)},
	}
	if err := guard(ctx, p.label, func(*place) error { return p.copyInto(twin, step) }); err != nil {
		return Done(Results{}, err)
	}
	return twin.applyStep(ctx, step)
}

func (p *processInstance[K, In, Out]) copyInto(twin *processInstance[K, In, Out], step *Step) error {
	copyOf, uncopiable := copier[[]In]()
	for _, slot := range step.slots {
		rows := p.rows[slot]
		twin.rows[slot] = slices.Clone(rows)
		if uncopiable == nil && rows != nil {
			if copied, err := copyOf(&rows); err == nil {
				twin.rows[slot] = copied
			}
		}
		if err := copyScope(p.state, p.state.windows, twin.state.windows, slot); err != nil {
			return err
		}
	}
	for _, firing := range step.firings {
		if err := copyScope(p.state, p.state.keys, twin.state.keys, firing.Key); err != nil {
			return err
		}
	}
	return nil
}

func copyScope[K comparable](s *stateStore, from, to map[K]scope, key K) error {
	for name := range from[key] {
		if err := s.descriptors[name].codecErr; err != nil {
			return fmt.Errorf("a read needs a copy of the state %q: %w", name, err)
		}
	}
	blob, err := s.save(from[key])
	if err != nil {
		return err
	}
	return loadScope(s, to, key, blob)
}
