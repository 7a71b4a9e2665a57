package run

import (
	"context"
	"slices"

	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/reading"
)

// A reception takes questions to a run's windows. Its channels are closed at the turns of the run's life.
type reception struct {
	// blank is closed if the run has no state to restore and no source that accepts values. It then
	// has no open window until rows flow, which a silent source may put off for ever.
	blank chan struct{}
	// controls is set once flowing is closed.
	flowing  chan struct{}
	controls Controls
	ended    chan struct{}
}

// attendDesks lets the run's windows be read, until it leaves.
func (r *run) attendDesks(ctx context.Context) (leave func()) {
	r.reception = reception{blank: make(chan struct{}), flowing: make(chan struct{}), ended: make(chan struct{})}
	var leavings []func()
	for _, node := range r.Plan.Nodes {
		if node.Desk == nil || r.isRehearsal {
			continue
		}
		send := func(ctx context.Context, visit reading.Visit) (reading.Answer, error) {
			return r.reception.send(ctx, node, visit)
		}
		leavings = append(leavings, node.Desk.Attend(&reading.Post{Partition: reading.PartitionOf(ctx), Send: send}))
	}
	return func() {
		close(r.reception.ended)
		for _, leave := range leavings {
			leave()
		}
	}
}

// noteIfBlank follows the opening of the checkpoints.
func (r *run) noteIfBlank(context.Context) error {
	hasState := r.checkpointer != nil && r.checkpointer.hasBegun
	if !hasState && !slices.ContainsFunc(r.sources, (*source).Accepts) {
		close(r.reception.blank)
	}
	return nil
}

// offer gives out the run's controls, before its first row.
func (r *run) offer(controls Controls) {
	r.reception.controls = controls
	close(r.reception.flowing)
	if board := pilotOf(controls.life); board != nil {
		board(controls)
	}
}

func (r *reception) send(ctx context.Context, node *plan.Node, visit reading.Visit) (reading.Answer, error) {
	select {
	case <-r.flowing:
	case <-r.blank:
	case <-r.ended:
		return reading.Answer{}, intake.ErrEnded
	case <-ctx.Done():
		return reading.Answer{}, context.Cause(ctx)
	}
	select {
	case <-r.flowing:
		return r.controls.visit(ctx, node, visit)
	default:
		return reading.Answer{}, nil
	}
}

// visit sends a question behind all that the sources of a node have accepted.
func (c Controls) visit(ctx context.Context, node *plan.Node, visit reading.Visit) (answer reading.Answer, err error) {
	var outlets []*outlet
	paths := 0
	for _, s := range c.coordinator.sources {
		if ways := c.coordinator.Plan.PathsTo(s.node, node); ways > 0 && s.outlet != nil {
			outlets = append(outlets, s.outlet)
			paths += ways
		}
	}
	if paths == 0 { // Its sources have ended with no columns.
		return answer, nil
	}
	err = c.within(ctx, func(ctx context.Context) error {
		for _, o := range outlets {
			if err := o.merger.CatchUp(ctx, false); err != nil {
				return err
			}
		}
		errand := flow.NewErrand(visit, paths)
		if err := c.ask(ctx, func(ctx context.Context) error { return signalAll(ctx, outlets, errand) }); err != nil {
			return err
		}
		select {
		case answer = <-visit.Reply:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	return answer, err
}

func signalAll(ctx context.Context, outlets []*outlet, signal flow.Signal) error {
	for _, o := range outlets {
		resume := o.merger.Pause()
		err := o.out.Signal(ctx, signal)
		resume()
		if err != nil {
			return err
		}
	}
	return nil
}
