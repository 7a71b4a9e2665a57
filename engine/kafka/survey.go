package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/plan"
)

// survey finds the columns of a job that has several inputs, since each of its parts reads only some of them.
// It returns errNoWork if no topic has any.
func (p *parts) survey(ctx context.Context, h *history) error {
	if !p.job.Plan.NeedsSurvey() {
		return nil
	}
	for _, in := range p.inlets {
		if in.awaitsColumns() && !in.stopAtEnd {
			p.logger.Warn(fmt.Sprintf("the job waits for a record of %s to show its columns", in.name()))
		}
	}
	bind := func(source *plan.Node) context.Context {
		return context.WithValue(ctx, partitionKey{}, partitionSource{p, p.inlets.of(source), 0})
	}
	if err := retrying(ctx, p.logger, nil, func() error { return p.job.Survey(ctx, bind) }); err != nil {
		return err
	}
	for _, c := range p.crossings {
		c.expected = c.cut.Surveyed()
	}
	for _, in := range p.inlets {
		if _, hasBegun := h.specimens[in.name()]; hasBegun && p.isDry(in.name()) {
			return p.refuse(fmt.Errorf("the topic %s has no record left to show its columns; give it one, or choose another place and group", in.name()))
		}
	}
	if !slices.ContainsFunc(p.inlets, func(in *inlet) bool { return !p.isDry(in.name()) }) {
		return errNoWork
	}
	return nil
}

// awaitsColumns reports whether the topic had no record at the start, and needs one to have columns.
func (t *topic) awaitsColumns() bool {
	return t.format == "json" && !slices.ContainsFunc(t.spans, func(s span) bool { return s.first < s.end })
}

// isDry reports whether the parts that read a topic never run, since all their input has ended with no columns.
func (p *parts) isDry(topic string) bool {
	isDryInlet := func(in *inlet) bool { return in.name() == topic && p.job.Plan.IsDry(in.node) }
	isDryCrossing := func(c *crossing) bool { return c.topic == topic && p.job.Plan.IsDry(c.cut.Next) }
	return slices.ContainsFunc(p.inlets, isDryInlet) || slices.ContainsFunc(p.crossings, isDryCrossing)
}
