package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/plan"
)

// pipeBatches is how many batches may wait between two stages.
const pipeBatches = 1

// flow runs a goroutine for each split and stage, and waits for them all.
func (r *run) flow(outer context.Context) error {
	if err := r.confirmResumed(); err != nil {
		return err
	}
	flowing, giveUp := context.WithCancelCause(outer)
	defer giveUp(nil)
	group, ctx := errgroup.WithContext(flowing)
	w := r.wire(ctx)
	r.holding.Flow()
	r.offer(Controls{w.coordinator, ctx})
	for _, work := range w.goroutines {
		group.Go(func() error { return seal(panics.Guard(work)) })
	}
	watched := make(chan error)
	go func() {
		watched <- panics.Guard(func() error {
			r.watchStop(ctx, giveUp)
			return nil
		})
	}()
	err := group.Wait()
	if failure, isSealed := errors.AsType[*sealed](err); isSealed {
		err = failure.error
	}
	err = cmp.Or(<-watched, context.Cause(flowing), err)
	if err != nil || r.checkpointer == nil {
		return err
	}
	if err := r.checkpointer.take(outer, finished); err != nil {
		return err
	}
	return r.checkpointer.await()
}

// A sealed failure of a function does not unwrap. It reaches every other stage as the cause of its context,
// and one that took it for its own would give it a row of its own.
type sealed struct{ error }

func seal(err error) error {
	if _, isFunctions := errors.AsType[*aggregate.Error](err); isFunctions {
		return &sealed{err}
	}
	return err
}

// A wiring connects the open stages with pipes, and lists the work that then runs them.
type wiring struct {
	*coordinator
	ctx        context.Context
	pipes      map[plan.Edge]chan flow.Message
	readers    map[*source]*input.Reader
	goroutines []func() error
}

func (r *run) wire(ctx context.Context) *wiring {
	c := &coordinator{run: r, moved: make(chan struct{}, 1), returned: make(chan struct{}, len(r.sources)), requests: make(chan request)}
	w := &wiring{coordinator: c, ctx: ctx, pipes: map[plan.Edge]chan flow.Message{}, readers: map[*source]*input.Reader{}}
	w.addReaders()
	for _, node := range r.Plan.Nodes {
		if r.opened.Flows(node) {
			w.addNode(node)
		}
	}
	w.seatSources()
	w.addCoordinator()
	return w
}

// add closes the pipes of some work only if it succeeds, so that no stage takes a failure for the end of the run.
func (w *wiring) add(out operator.Outputs, work func() error) {
	w.goroutines = append(w.goroutines, func() error {
		if err := work(); err != nil {
			return err
		}
		for _, consumers := range out {
			consumers.Close()
		}
		return nil
	})
}

func (w *wiring) addReaders() {
	read := w.opened.Prune()
	uses := w.opened.Uses()
	for _, s := range w.sources {
		if !w.opened.Flows(s.node) {
			continue
		}
		demand := input.Demand{Needed: read[s.node.Index][operator.Main], Uses: uses[s.node], ReadsAbsence: columns.ReadsAbsence(w.Host.Functions...)}
		if w.rejects != nil { // A rejected row is reported whole.
			demand.Needed = slices.Repeat([]bool{true}, len(demand.Needed))
		}
		if w.checkpointer != nil || w.Stop != nil {
			demand.Pace = &flow.Pace{}
		}
		demand.CallsFunctions = slices.ContainsFunc(plan.BeforeMerge(s.node), func(n *plan.Node) bool { return len(n.Functions) > 0 })
		w.readers[s] = s.NewReader(demand)
		s.outlet = &outlet{pace: demand.Pace, paths: w.Plan.Paths(s.node), moved: w.moved, sent: make(chan struct{}, 1), opened: make(chan struct{}, 1)}
		s.outlet.source = s.node.Index
		s.outlet.joins = len(w.Plan.JoinsAfter(s.node))
	}
}

func (w *wiring) addNode(node *plan.Node) {
	out := operator.Outputs{}
	for _, reader := range node.Readers {
		w.pipes[reader] = make(chan flow.Message, pipeBatches)
		out[reader.Port] = append(out[reader.Port], w.pipes[reader])
	}
	from := w.sourceOf(node)
	if node == plan.MergePoint(from.node) {
		out = w.addMerger(from, node, out)
	} else if w.clocks[node] != nil {
		out = w.addRestamp(node, out)
	}
	if node.Source != nil {
		w.add(out, func() error { return w.readers[from].Run(w.ctx, out[operator.Main]) })
		return
	}
	in := w.inputOf(node)
	w.add(out, func() error { return w.opened.Stages[node.Index].Run(w.ctx, in, out) })
}

// addMerger puts a source's merger between a node and its outputs, and returns those that the node then has.
func (w *wiring) addMerger(s *source, node *plan.Node, out operator.Outputs) operator.Outputs {
	merging := input.Merging{Outlet: s.outlet, Clock: w.clocks[node], Promised: w.opened.Shape(node, operator.Main).Schema}
	merging.IsPiloted = pilotOf(w.ctx) != nil
	merging.Ticks = node.LeadsTo(func(n *plan.Node) bool { return n.Policy != nil && n.Policy.Ticks() })
	merging.AwaitsTime = node.LeadsTo(func(n *plan.Node) bool { return n.AwaitsTime && !n.IsEnd() })
	for waiting, alarm := range w.alarms {
		if node.LeadsTo(func(n *plan.Node) bool { return n == waiting }) {
			merging.Alarms = append(merging.Alarms, alarm)
		}
	}
	pipe := make(chan flow.Message, pipeBatches)
	s.outlet.merger = w.readers[s].NewMerger(merging)
	s.outlet.in = pipe
	s.outlet.out = out[operator.Main]
	w.outlets = append(w.outlets, s.outlet)
	w.add(nil, func() error {
		if err := s.outlet.merger.Merge(w.ctx, pipe); err != nil {
			return err
		}
		w.returned <- struct{}{}
		return nil
	})
	return operator.Outputs{operator.Main: {pipe}}
}

// addRestamp is addMerger for a node that gives times to a stream that is merged already.
func (w *wiring) addRestamp(node *plan.Node, out operator.Outputs) operator.Outputs {
	pipe := make(chan flow.Message, pipeBatches)
	w.add(out, func() error { return input.Restamp(w.ctx, w.clocks[node], w.Counters, pipe, out[operator.Main]) })
	return operator.Outputs{operator.Main: {pipe}}
}

// inputOf returns all that reaches a node as one stream.
func (w *wiring) inputOf(node *plan.Node) flow.Input {
	junction := w.junctions[node]
	if junction == nil {
		return w.pipes[node.Inputs[0]]
	}
	var inputs []flow.Input
	for _, edge := range node.Inputs {
		inputs = append(inputs, w.pipes[edge])
	}
	pipe := make(chan flow.Message, pipeBatches)
	w.add(operator.Outputs{operator.Main: {pipe}}, func() error { return junction.Join(w.ctx, inputs, flow.Output{pipe}) })
	return pipe
}

// addCoordinator keeps the outlets open for barriers until every source has finished.
func (w *wiring) addCoordinator() {
	done := make(chan struct{})
	var probing sync.WaitGroup
	for _, o := range w.outlets {
		probing.Add(1)
		w.add(nil, func() error {
			defer probing.Done()
			return o.probe(w.ctx, done)
		})
	}
	w.add(nil, func() error {
		if err := w.coordinate(w.ctx); err != nil {
			return err
		}
		close(done)
		probing.Wait()
		for _, o := range w.outlets {
			o.out.Close()
		}
		return nil
	})
}
