package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// An inlet is one of the topics that a group reads.
type inlet struct {
	*topic
	node *plan.Node
	// began is what the charter says of it, and role is in the names of its snapshots.
	began beginning
	role  string
}

// groupSources returns the settings of each of a plan's sources, which must be different topics of one group.
func groupSources(p *plan.Plan, of *settings) (all []*settings, _ error) {
	for _, node := range p.Sources() {
		s, isTopic := ability.Find[source](node.Source.Origin)
		switch {
		case !isTopic:
			return nil, fmt.Errorf("the topic %s is read by a group, whose processes can share out only topics, and the job has an input that is none; "+
				"write that input to a topic, or drop the group and run the job in one process", of.topic)
		case s.group != of.group:
			return nil, fmt.Errorf("the topic %s is read by the group %s, and the topic %s is not; give all the job's topics the same group", of.topic, of.group, s.topic)
		case slices.ContainsFunc(all, func(other *settings) bool { return other.topic == s.topic }):
			return nil, fmt.Errorf("a group cannot read the topic %s twice; call engine.From once, and use that stream for both", s.topic)
		}
		all = append(all, s.settings)
	}
	return all, nil
}

// inlets are in the plan's order until the charter has given them its own.
type inlets []*inlet

// openInlets opens the job's topics, one of which is the cluster's own. grown gets a value when any has more
// partitions. After an error, those that it returns must still be closed.
func (c *cluster) openInlets(ctx context.Context, job run.Job, grown chan<- struct{}) (opened inlets, _ error) {
	sources, err := groupSources(job.Plan, c.settings)
	if err != nil {
		return nil, err
	}
	options := engine.SourceOptions{BatchSize: job.BatchSize, Rejects: job.OpenRejects != nil, Checkpoints: true, Logger: job.Logger}
	for at, s := range sources {
		t, err := c.openInlet(ctx, s, options)
		if err != nil {
			return opened, err
		}
		opened = append(opened, &inlet{topic: t, node: job.Plan.Sources()[at]})
		if !s.stopAtEnd {
			t.startWatch(func(context.Context, int) error {
				flow.Nudge(grown)
				return nil
			})
		}
	}
	return opened, nil
}

func (c *cluster) openInlet(ctx context.Context, s *settings, options engine.SourceOptions) (*topic, error) {
	if s == c.settings {
		return c.openTopic(ctx, options)
	}
	other, err := s.connect(ctx, c.logger)
	if err != nil {
		return nil, err
	}
	other.outputs = c.outputs
	t, err := other.openTopic(ctx, options)
	if err == nil && other.found.cluster != c.found.cluster {
		err = fmt.Errorf("the topics %s and %s are in different Kafka clusters, which one group cannot span; drop the group, and run the job in one process", c.topic, s.topic)
	}
	if err != nil {
		other.close()
	}
	return t, err
}

// close leaves the cluster that opened them open.
func (all inlets) close(opener *cluster) {
	for _, in := range all {
		in.watch.close()
		if in.cluster != opener {
			in.close()
		}
	}
}

func (all inlets) names() (names []string) {
	for _, in := range all {
		names = append(names, in.name())
	}
	return names
}

func (in *inlet) name() string { return in.topic.topic }

func (all inlets) named(name string) *inlet { return all[slices.Index(all.names(), name)] }

// of returns the inlet that a node's first inputs lead back to.
func (all inlets) of(node *plan.Node) *inlet {
	root := node.Root()
	return all[slices.IndexFunc(all, func(in *inlet) bool { return in.node == root })]
}

// widestFirst puts the first of those with the most partitions before the others.
func (all inlets) widestFirst() inlets {
	sorted := slices.Clone(all)
	slices.SortStableFunc(sorted, func(a, b *inlet) int { return len(b.spans) - len(a.spans) })
	return sorted
}

// under returns the inlets in a charter's order, with what it says of each. It reports false if the charter has other topics.
func (all inlets) under(c charter) (ordered inlets, areSame bool) {
	for at, began := range c.beginnings() {
		if !slices.Contains(all.names(), began.Topic) {
			return nil, false
		}
		in := all.named(began.Topic)
		in.began = began
		in.role = "source"
		if at > 0 {
			in.role = fmt.Sprintf("source-%d.", at+1)
		}
		ordered = append(ordered, in)
	}
	return ordered, len(ordered) == len(all)
}

func (all inlets) areBounded() bool {
	return !slices.ContainsFunc(all, func(in *inlet) bool { return !in.stopAtEnd })
}

// bind returns a context that also ends when the watch of any does.
func (all inlets) bind(ctx context.Context) (context.Context, func()) {
	var releases []func()
	for _, in := range all {
		var release func()
		ctx, release = in.watch.bind(ctx)
		releases = append(releases, release)
	}
	return ctx, func() {
		for _, release := range releases {
			release()
		}
	}
}

func (in *inlet) anchor(partition int) anchor {
	return in.groupAnchor(in.name(), in.role, partition, in.startOf(partition))
}

// startOf gives 0 for a partition that was added after the charter.
func (in *inlet) startOf(partition int) int64 {
	if partition < len(in.began.Starts) {
		return in.began.Starts[partition]
	}
	return 0
}

func describeTopics(began []beginning) string {
	var names []string
	for _, b := range began {
		names = append(names, b.Topic)
	}
	if len(names) == 1 {
		return "the topic " + names[0]
	}
	return "the topics " + strings.Join(names, ", ")
}
