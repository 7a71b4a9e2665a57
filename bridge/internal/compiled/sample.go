package compiled

import (
	"context"
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/proto/workerpb"
)

const (
	// sampleOps is the length of a sample.
	sampleOps = 100
	// Steps wait for the samples of a kind of operation until so many have been checked.
	awaitedOps = 8
	// The gaps between the samples of a kind double, up to this many operations.
	widestGap = 1 << 20
)

// A Verdict waits for the first difference between the host and Python. It is nil if there is none.
type Verdict func(ctx context.Context) (*workerpb.Failure, error)

// A sampler has the worker repeat some of the host's operations, from the same accumulators.
type sampler struct {
	// stage is where they are rehearsed, so that the real slots stay as they are.
	stage *home
	// seen counts the operations of each kind, and another sample is due once that passes next.
	seen, next, checked [aggregate.OpMergeCopy + 1]int
	// heard gets the verdict on a sample that no step waits for. It is nil if there is none.
	heard  chan verdict
	cancel context.CancelFunc
	waited time.Duration
}

type verdict struct {
	difference *workerpb.Failure
	err        error
}

// isDue counts a run of operations, and reports whether a sample should begin with it.
func (s *sampler) isDue(op aggregate.Op, length int) bool {
	s.seen[op] += length
	return s.seen[op] > s.next[op] && !empties(op)
}

func (s *sampler) takeWaited() time.Duration {
	waited := s.waited
	s.waited = 0
	return waited
}

// sample checks the operations from the start of a run, which is yet to be applied.
func (a *instance) sample(ctx context.Context, step *aggregate.Step, run aggregate.Run) error {
	s := &a.sampler
	isAwaited := s.checked[run.Op] < awaitedOps
	s.next[run.Op] = s.seen[run.Op] + min(s.seen[run.Op]-1, widestGap)
	if s.heard != nil && !isAwaited {
		return nil
	}
	r := a.rehearse(step, run.First)
	if r.counts[run.Op] == 0 {
		return nil
	}
	s.checked[run.Op] += r.counts[run.Op]
	s.next[run.Op] = max(s.next[run.Op], s.seen[run.Op]+r.counts[run.Op]-1)
	began := time.Now()
	defer func() { s.waited += time.Since(began) }()
	wait := a.Sample(ctx, r.builder.Build(step.Args(), nil), r.adopted, r.expected)
	if isAwaited {
		difference, err := wait(ctx)
		a.hear(difference)
		return err
	}
	heard := make(chan verdict, 1)
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.heard = heard
	go func() {
		difference, err := wait(ctx)
		heard <- verdict{difference, err}
	}()
	return nil
}

func (a *instance) hear(difference *workerpb.Failure) {
	if difference != nil && !a.retiring {
		WarnOfDifference(a.host, difference.Function, "in "+difference.Method+", "+difference.Message)
		a.retiring = true
	}
}

// pollSample hears the verdict on a sample, if one has come.
func (a *instance) pollSample() error {
	select {
	case v := <-a.sampler.heard:
		a.sampler.cancel()
		a.sampler.heard = nil
		a.hear(v.difference)
		return v.err
	default:
		return nil
	}
}

// awaitSample hears the last verdict, or gives it up when ctx ends. If the worker is lost, closing it says so.
func (a *instance) awaitSample(ctx context.Context) {
	if a.sampler.heard == nil {
		return
	}
	defer a.sampler.cancel()
	defer context.AfterFunc(ctx, a.sampler.cancel)()
	last := <-a.sampler.heard
	a.hear(last.difference)
	a.sampler.heard = nil
}

// A rehearsal is a sample in the making.
type rehearsal struct {
	outgoing
	expected []*workerpb.Outcome
	// places holds the stage's slot for each real one.
	places map[aggregate.Slot]aggregate.Slot
	counts [aggregate.OpMergeCopy + 1]int
}

// rehearse runs on the stage those of the next operations that would stay at home.
func (a *instance) rehearse(step *aggregate.Step, first int) *rehearsal {
	r := &rehearsal{places: map[aggregate.Slot]aggregate.Slot{}}
	stage := a.sampler.stage
	for position := first; position < min(first+sampleOps, step.Len()); position++ {
		op, slot, operand := step.At(position)
		if op > aggregate.OpMergeCopy || !a.canTry(op, slot, operand) {
			continue
		}
		slot = a.onStage(r, slot)
		if isMerge(op) {
			operand = a.onStage(r, operand)
		}
		outcome, ok := stage.outcome(op, slot, operand)
		if ok {
			r.append(position, op, slot, operand)
			r.expected = append(r.expected, outcome)
			r.counts[op]++
		}
	}
	for _, slot := range r.places {
		stage.clear(slot)
	}
	stage.heap.Reset()
	return r
}

// onStage returns the stage's slot for a real one, which it copies on first use.
func (a *instance) onStage(r *rehearsal, slot aggregate.Slot) aggregate.Slot {
	place, known := r.places[slot]
	if known {
		return place
	}
	place = aggregate.Slot(len(r.places))
	r.places[slot] = place
	if !a.home.isEmpty(slot) && a.sampler.stage.copyFrom(a.home, slot, place) {
		r.adopt(noSource, place, a.home.export(slot))
		r.expected = append(r.expected, &workerpb.Outcome{})
	}
	return place
}

func (h *home) copyFrom(other *home, from, to aggregate.Slot) bool {
	for i, c := range h.calls {
		c.next, c.gives = other.calls[i].get(from), other.calls[i].given.has(from)
	}
	return h.commit(OpAdopt, to, 0)
}

// outcome applies an operation, and describes what it has made.
func (h *home) outcome(op aggregate.Op, slot aggregate.Slot, operand uint32) (*workerpb.Outcome, bool) {
	if h.takeShortcut(op, slot, operand) {
		return &workerpb.Outcome{Accumulators: h.export(slot).Accumulators}, true
	}
	outcome := &workerpb.Outcome{}
	if empties(op) {
		h.clear(slot)
	} else if !h.evaluate(op, slot, operand) {
		return nil, false
	}
	for i := 0; op == aggregate.OpEmit && i < len(h.calls); i++ {
		result, ok := h.pickle(h.calls[i].emitted)
		if !ok {
			return nil, false
		}
		outcome.Results = append(outcome.Results, result)
	}
	if !empties(op) && !h.commit(op, slot, operand) {
		return nil, false
	}
	outcome.Accumulators = h.export(slot).Accumulators
	return outcome, true
}
