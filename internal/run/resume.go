package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
)

// openCheckpoints opens the store and, if it has a checkpoint, readies the sources to go on from that.
func (r *run) openCheckpoints(ctx context.Context) (err error) {
	if !r.Checkpoints.Taken() {
		return nil
	}
	if err := r.Plan.Check(); err != nil { // A mistake would otherwise look like a changed job.
		return err
	}
	c := &checkpointer{run: r, job: r.Plan.Record()}
	for _, s := range r.sources {
		c.job[s.node.Index].Source = new(s.Start())
	}
	c.store, c.resumed, err = r.Checkpoints.open(ctx)
	if err != nil {
		return c.refuse(err)
	}
	r.checkpointer = c
	r.env.Durable = true
	r.env.FirstRelease = r.Checkpoints.FirstRelease
	if c.resumed == nil {
		return nil
	}
	if err := c.resume(ctx); err != nil {
		return c.refuse(err)
	}
	if c.resumed.Finished {
		r.Logger.Warn(fmt.Sprintf("the job in %s has finished, so nothing is read or written; choose another folder to run it again", r.Checkpoints.Place))
		return errFinished
	}
	r.Logger.Info(fmt.Sprintf("resuming from checkpoint %d in %s", c.resumed.Number, r.Checkpoints.Place))
	return nil
}

func (c *checkpointer) resume(ctx context.Context) (err error) {
	if err := c.acceptOlder(); err != nil {
		return err
	}
	c.hasBegun = c.resumed.Job.HasBegun()
	if c.hasBegun && !c.resumed.FineTimes {
		c.env.FirstRelease = true
	}
	c.succeeding, err = c.Plan.Succeed(c.resumed, c.job, c.Checkpoints.Leave)
	if err != nil {
		return err
	}
	c.job = c.succeeding.Job
	c.removed = c.succeeding.Removed
	c.dropped = c.succeeding.Dropped
	for _, s := range c.sources {
		before := c.succeeding.Before(s.node)
		if before == nil {
			continue
		}
		if err := s.Resume(ctx, *before.Source); err != nil {
			return err
		}
		if err := c.checkDivided(s); err != nil {
			return err
		}
	}
	return nil
}

// checkDivided is for a checkpoint that fell among the rows that a flat map made of one. The merger passes over as many.
func (c *checkpointer) checkDivided(s *source) error {
	split := s.Divided()
	if split == nil {
		return nil
	}
	used := fmt.Sprintf("%s, position %d: the job had used %d of the rows that a flat map made of it", split.Name, split.Next, split.Used)
	multiplies := func(n *plan.Node) bool { return n.Multiplies }
	isCounted := slices.ContainsFunc(plan.BeforeMerge(s.node), multiplies)
	switch {
	case !isCounted && s.node.LeadsTo(multiplies):
		return fmt.Errorf("%s, and can find the others only while that leads straight to the event time; run the job as it was past that row, and then change it", used)
	case !isCounted || !c.succeeding.HasSameWayTo(plan.MergePoint(s.node)):
		c.Logger.Warn(used + "; the steps have changed, and as many of its rows are passed over now")
	}
	return nil
}

// acceptOlder goes on from the checkpoint before a damaged one, if no row is lost by that.
func (c *checkpointer) acceptOlder() error {
	fault := c.resumed.PassedOver
	if fault == nil {
		return nil
	}
	for _, s := range c.sources {
		if at := slices.IndexFunc(s.Splits(), func(split input.Split) bool { return !split.Replays() }); at >= 0 {
			return fmt.Errorf("%w; the checkpoint before it would lose rows, since %s cannot be read again; delete the damaged file to accept that", fault, s.Splits()[at].Name())
		}
	}
	c.Logger.Warn(fmt.Sprintf("resuming from checkpoint %d, because a later one cannot be used: %s", c.resumed.Number, fault))
	return nil
}

func (c *checkpointer) refuse(err error) error {
	return fmt.Errorf("cannot use the checkpoints in %s: %w", c.Checkpoints.Place, err)
}

// succession returns nil unless the job resumes. The checkpointer may be nil.
func (c *checkpointer) succession() *plan.Succession {
	if c == nil {
		return nil
	}
	return c.succeeding
}

// savedState returns what an owner saved, or nil. The checkpointer may be nil.
func (c *checkpointer) savedState(owner int) map[string][]byte {
	if c == nil || c.resumed == nil {
		return nil
	}
	return c.resumed.State[owner]
}

// stateOf is savedState for the node that one succeeds.
func (c *checkpointer) stateOf(node *plan.Node) map[string][]byte {
	if before := c.succession().Before(node); before != nil {
		return c.savedState(before.Owner)
	}
	return nil
}

// restore gives the open stages their state, if it is of their types.
func (r *run) restore(ctx context.Context) error {
	c := r.checkpointer
	if c.succession() == nil {
		return nil
	}
	if err := c.succeeding.Check(r.opened); err != nil {
		return c.refuse(err)
	}
	for _, node := range r.Plan.Nodes {
		if err := r.load(ctx, node, c.stateOf(node)); err != nil {
			return c.refuse(err)
		}
	}
	clear(c.resumed.State)
	if !r.Checkpoints.ChangesAreTold {
		for _, note := range c.succeeding.Notes {
			r.Logger.Warn(note)
		}
	}
	return r.retireFinished()
}

func (r *run) retireFinished() error {
	for _, s := range r.sources {
		if !s.Start().Finished {
			continue
		}
		r.Logger.Warn(fmt.Sprintf("%s has ended in an earlier run, so it is not read again", s.Splits()[0].Name()))
		if err := s.Retire(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) load(ctx context.Context, node *plan.Node, state map[string][]byte) error {
	if state == nil {
		return nil
	}
	if clock := r.clocks[node]; clock != nil {
		if err := clock.Load(state[watermarksKey]); err != nil {
			return err
		}
	}
	if junction := r.junctions[node]; junction != nil && r.checkpointer.succeeding.HasSameInputs(node) {
		if err := junction.Load(state[inputsKey]); err != nil {
			return err
		}
	}
	if stateful, ok := r.opened.Stages[node.Index].(operator.Stateful); ok {
		return stateful.Load(ctx, state)
	}
	return nil
}
