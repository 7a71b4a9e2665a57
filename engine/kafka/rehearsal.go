package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
	"github.com/transom/transom/internal/stats"
)

// rehearse opens one run of each part on its specimen, from the source on, and commits nothing. That refuses state of
// other types, and shows the present shape of the rows at each cut, which an unread message may not have.
func (p *parts) rehearse(ctx context.Context, h *history, next proposal) error {
	changes := next.isNew && next.HasChanged
	if !h.hasBegun || len(p.cuts) == 0 && !changes {
		return nil
	}
	if p.awaitsColumns() && !p.job.Plan.NeedsSurvey() {
		if !next.HasChanged {
			return nil
		}
		p.logger.Warn(fmt.Sprintf("the job has changed since the group began, so it waits for a record of %s to show its columns", p.topic.topic))
	}
	for _, in := range p.inlets {
		if err := p.rehearseSource(ctx, in, h.specimens[in.name()]); err != nil {
			return err
		}
	}
	for _, c := range p.crossings {
		c.expected = cmp.Or(c.expected, c.needs.Found())
		if c.expected == nil { // The source has ended with no columns.
			return nil
		}
		if err := p.rehearseOperator(ctx, c, h.specimens[c.topic]); err != nil {
			return err
		}
	}
	if !changes {
		return nil
	}
	for _, c := range p.crossings {
		if err := p.checkCrossing(ctx, h, c); err != nil {
			return p.refuse(err)
		}
	}
	return nil
}

func (p *parts) rehearseSource(ctx context.Context, in *inlet, saved specimen) error {
	if p.isDry(in.name()) {
		return nil
	}
	source := p.sourcePart(in, saved.partition, p.rehearsedEnds(saved.partition))
	return p.rehearsePart(source.bind(ctx), source.job, saved.snapshot)
}

// rehearseOperator does nothing for any crossing but an operator's first.
func (p *parts) rehearseOperator(ctx context.Context, c *crossing, saved specimen) error {
	if c.Lane > 0 || p.isDry(c.topic) {
		return nil
	}
	job := p.job
	job.Plan = c.cut.After(func(cut *plan.Cut) plan.Source {
		return plan.Source{Open: func(context.Context, input.Options) ([]input.Split, error) {
			return []input.Split{p.newRelay(p.crossingAt(cut), saved.partition, span{})}, nil
		}}
	}, p.rehearsedEnds(saved.partition))
	return p.rehearsePart(ctx, job, saved.snapshot)
}

// rehearsedEnds survey no keys, which would wait for transactions that only the real runs abort.
func (p *parts) rehearsedEnds(sender int) plan.Ends {
	ends := plan.Ends{}
	for _, c := range p.crossings {
		ends[c.cut] = p.scattering(c, sender).Spec()
	}
	return ends
}

// rehearsePart takes a snapshot that may be nil.
func (p *parts) rehearsePart(ctx context.Context, job run.Job, snapshot *checkpoint.Checkpoint) error {
	if snapshot != nil {
		snapshot.Finished = false // The parts after it still need its shape.
	}
	job.Plan = job.Plan.WithoutSinks()
	job.Logger = slog.New(slog.DiscardHandler)
	job.Counters = &stats.Counters{}
	job.Stop = nil
	job.OpenRejects = nil
	job.Skipped = nil
	job.Checkpoints.Open = func(context.Context) (run.Store, *checkpoint.Checkpoint, error) {
		return unusedStore{}, snapshot, nil
	}
	return retrying(ctx, p.logger, nil, func() error { return job.Rehearse(ctx) })
}

// An unusedStore can only be closed.
type unusedStore struct{ run.Store }

func (unusedStore) Close() error { return nil }

// checkCrossing refuses a change that the rows at a cut cannot follow.
func (p *parts) checkCrossing(ctx context.Context, h *history, c *crossing) error {
	was, existed := h.routeOf(c.Owner, c.Lane)
	hasMoved := existed && was.From != c.From
	switch {
	case h.isEnding && (hasMoved || !existed):
		return errors.New("a part of the job has reached the end of its input, so no operator can be added or moved; finish the job as it was, or choose another place and group")
	case hasMoved && c.expected.Updating:
		return fmt.Errorf("it belongs to a different job: %q would be given changes that do not follow from the rows it has had; keep the operator before it as it was, or choose another place and group", c.cut.Next.Name)
	case !existed:
		return nil
	}
	for partition := range c.Starts {
		if err := p.checkUnread(ctx, h, c, partition); err != nil {
			return fmt.Errorf("%s: %w", partitionName(c.topic, partition), err)
		}
	}
	return nil
}

// checkUnread also looks at the messages of open and aborted transactions, since a killed sender's would keep it waiting.
func (p *parts) checkUnread(ctx context.Context, h *history, c *crossing, partition int) error {
	at := p.routeAnchor(*p.crossingAt(c.cut.Siblings[0]).route, partition)
	snapshot, err := p.readSnapshot(ctx, at, p.noteOf(at, h.offsets))
	if err != nil {
		return err
	}
	place := checkpoint.Split{Next: c.Starts[partition]}
	if snapshot != nil {
		place = snapshot.Job.Sources()[c.Lane].Splits[0]
	}
	gather := p.newGather(c)
	if err := gather.Restore(place.Mark); err != nil {
		return err
	}
	return gather.CheckUnread(p.messages(ctx, c, partition, place.Next, allWritten))
}
