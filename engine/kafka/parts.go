package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka/internal/repartition"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/column/cells"
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/reading"
	"github.com/transom/transom/internal/run"
	"github.com/transom/transom/internal/text/eventtime"
)

// parts divides a group's job by cut and by partition. Each partition of an input has a part that reads it. One of
// the first input also has a part for each operator, which reads the same partition of that operator's repartition topics.
type parts struct {
	// topic is that of the first inlet.
	*topic
	inlets inlets
	job    run.Job
	// leave is the user's. It applies to the job as a whole, after which a part accepts any change.
	leave   plan.Leave
	cuts    []*plan.Cut
	charter charter
	// receipts names those that there were at the start.
	receipts []string

	revision revision
	// crossings has one for each of the revision's routes, in the plan's order.
	crossings []*crossing

	// placing is a lock that lets one sender survey the keys, for which a wait can be cancelled.
	placing chan struct{}
	// toldOfTrimming keeps to one warning for all partitions.
	toldOfTrimming sync.Once
}

// A crossing is a cut at which rows pass through a topic.
type crossing struct {
	*route
	cut   *plan.Cut
	topic string
	// from is the first of those that its senders read, or nil if they read the inlet.
	from  *crossing
	inlet *inlet
	needs repartition.Needs
	// expected is what a survey or a rehearsal has found there, or nil.
	expected *plan.Needs
}

type part struct {
	anchor
	job run.Job
	// spelling, which may be nil, is that of the times of the first source that its rows come from.
	spelling *eventtime.Spelling
	// source is nil for a part that reads repartition topics.
	source *partitionSource
}

// divide loads or makes the charter, and refuses one of another group. settle must follow.
func (all inlets) divide(ctx context.Context, job run.Job) (_ *parts, err error) {
	t := all[0].topic
	p := &parts{topic: t, job: job, leave: job.Checkpoints.Leave, placing: make(chan struct{}, 1)}
	if p.cuts, err = job.Plan.Cuts(); err != nil {
		return nil, err
	}
	if len(p.cuts) == 0 && t.repartition {
		t.logger.Warn(fmt.Sprintf("%s has no effect on the topic %s: the job keeps no state", setting.Repartition, t.topic))
	}
	p.charter, err = loadCharter(ctx, job.Checkpoints, func(made *charter) error {
		if err := p.refuseUsedGroup(ctx); err != nil {
			return err
		}
		return all.decide(ctx, p.cuts, made)
	})
	if err != nil {
		return nil, err
	}
	var areSame bool
	if p.inlets, areSame = all.under(p.charter); !areSame || p.charter.Group != t.group {
		return nil, fmt.Errorf("the checkpoints in %s belong to the group %s and %s; choose another place", job.Checkpoints.Place, p.charter.Group, describeTopics(p.charter.beginnings()))
	}
	p.topic = p.inlets[0].topic
	for _, in := range p.inlets {
		if err := in.began.TopicID.check(in.name(), in.found.id); err != nil {
			return nil, p.refuse(err)
		}
	}
	p.job.Shared = &sync.Mutex{}
	p.job.Checkpoints.FirstRelease = p.charter.isOfFirstRelease()
	p.job.Checkpoints.Leave = plan.Leave{ChangedAggregates: true, DroppedState: true}
	p.job.Checkpoints.ChangesAreTold = true
	p.receipts, err = job.Checkpoints.Bucket.List(ctx, receiptPrefix)
	return p, err
}

// adopt lays the parts out by a revision of the job, and refuses a topic of its that has been made anew.
func (p *parts) adopt(ctx context.Context, r revision) error {
	p.revision = r
	p.crossings = nil
	crossed := map[*plan.Cut]*crossing{}
	for _, cut := range p.cuts {
		if r.Job[cut.Next.Index].Owner == r.Resident {
			continue
		}
		route := &p.revision.Routes[len(p.crossings)]
		c := &crossing{route: route, cut: cut, topic: p.topicOf(*route), from: crossed[cut.Previous], inlet: p.inlets.of(cut.Origin)}
		crossed[cut] = c
		p.crossings = append(p.crossings, c)
		if c.Secret == "" {
			continue
		}
		found, err := p.recognise(ctx, c.topic, c.TopicID)
		if err != nil {
			return err
		}
		c.TopicID = found.id
		p.aim(ctx, c)
	}
	p.divideDesks()
	return nil
}

// aim lets transactions write to a crossing's topic.
func (p *parts) aim(ctx context.Context, c *crossing) {
	p.outputs.topics[c.topic] = target{id: c.TopicID, limit: p.limitOf(ctx, c.topic), isAddressed: true}
}

// of returns the parts that go with a partition of an input.
func (p *parts) of(in *inlet, partition int) (all []part) {
	if !p.isDry(in.name()) {
		all = append(all, p.sourcePart(in, partition, p.ends(partition)))
	}
	for _, c := range p.crossings {
		if in == p.inlets[0] && c.Lane == 0 && partition < len(c.Starts) && !p.isDry(c.topic) {
			all = append(all, p.relayPart(c, partition))
		}
	}
	return all
}

func (p *parts) sourcePart(in *inlet, partition int, ends plan.Ends) part {
	first := part{in.anchor(partition), p.job, p.job.Plan.Spelling(in.node), &partitionSource{p, in, partition}}
	first.job.Plan = p.job.Plan.Before(in.node, ends)
	return first
}

// relayPart takes an operator's first crossing.
func (p *parts) relayPart(first *crossing, partition int) part {
	later := part{anchor: p.routeAnchor(*first.route, partition), job: p.job, spelling: p.job.Plan.Spelling(first.inlet.node)}
	later.job.Plan = first.cut.After(func(cut *plan.Cut) plan.Source {
		trimmer := &trimmer{parts: p, crossing: p.crossingAt(cut), partition: partition}
		later.relayed = append(later.relayed, relayed{trimmer.crossing.topic, trimmer.committed.Store})
		return plan.Source{Open: func(ctx context.Context, _ input.Options) ([]input.Split, error) { return p.openRelay(ctx, trimmer) }}
	}, p.ends(partition))
	return later
}

func (p *parts) crossingAt(cut *plan.Cut) *crossing {
	return p.crossings[slices.IndexFunc(p.crossings, func(c *crossing) bool { return c.cut == cut })]
}

// These count an input's partitions: as the process found them, and as the group first did.
func presentPartitions(in *inlet) int   { return len(in.spans) }
func charteredPartitions(in *inlet) int { return len(in.began.Starts) }

// anchorsOf returns those of the first so many partitions of each input, and of the operators that have some routes.
func (p *parts) anchorsOf(routes []route, partitions func(*inlet) int) (anchors []anchor) {
	for _, in := range p.inlets {
		for partition := range partitions(in) {
			anchors = append(anchors, in.anchor(partition))
		}
	}
	for _, r := range routes {
		for partition := range r.Starts {
			if r.Lane == 0 {
				anchors = append(anchors, p.routeAnchor(r, partition))
			}
		}
	}
	return anchors
}

func (p *parts) run(ctx context.Context, part part) error {
	t := p.newTransaction(part.job, part.anchor)
	t.revision = p.revision
	return t.run(reading.WithPartition(part.bind(ctx), int(part.partition)))
}

// ends returns the scatters of one partition's parts.
func (p *parts) ends(sender int) plan.Ends {
	ends := plan.Ends{}
	for _, c := range p.crossings {
		scatter := p.scattering(c, sender)
		if p.charter.isOfFirstRelease() && c.Secret == p.charter.Secret {
			scatter.Place = func(ctx context.Context, key []arrow.Field) (cells.Placement, error) { return p.place(ctx, c, key) }
		}
		ends[c.cut] = scatter.Spec()
	}
	return ends
}

func isScatter(node checkpoint.Node) bool { return strings.HasPrefix(node.Name, route{}.role()) }

func (p *parts) scattering(c *crossing, sender int) repartition.Scatter {
	senders := func() int { return max(c.inlet.partitions(), sender+1) }
	if c.from != nil {
		senders = func() int { return len(c.from.Starts) }
	}
	return repartition.Scatter{
		Name: c.role(), Cut: c.cut, Used: &c.needs, Secret: c.Secret, Revision: p.revision.Number,
		From: c.From, Sender: sender, Senders: senders, Targets: len(c.Starts),
		Limit: p.outputs.topics[c.topic].limit - batchOverhead,
		Send: func(ctx context.Context, target int, message []byte, describe func() string) error {
			to := ctx.Value(transactionKey{}).(*transaction).producer
			to.send(to.ctx, &kgo.Record{Topic: c.topic, Partition: int32(target), Value: message}, describe)
			return to.err()
		},
	}
}

// A partitionSource is what the job's source opens in a run of one partition. It comes in the context, so
// that a type which embeds the source still has its say.
type partitionSource struct {
	parts     *parts
	inlet     *inlet
	partition int
}

type partitionKey struct{}

func (p part) bind(ctx context.Context) context.Context {
	if p.spelling != nil { // The part may lack the step that reads the times.
		ctx = eventtime.WithSpelling(ctx, *p.spelling)
	}
	if p.source == nil {
		return ctx
	}
	return context.WithValue(ctx, partitionKey{}, *p.source)
}

func (s partitionSource) open(ctx context.Context) ([]engine.Split, error) {
	span, err := s.inlet.spanOf(ctx, s.inlet.name(), s.partition)
	if err != nil {
		return nil, err
	}
	split := s.inlet.newSplit(s.partition, span, s.inlet.startOf(s.partition))
	if s.parts.revision.Resident != 0 {
		split.vet = s.parts.vetPlacement(split.Name())
	}
	return []engine.Split{split}, nil
}

func (p *parts) vetPlacement(split string) func(*kgo.Record) error {
	known := len(p.charter.Starts)
	isPlaced := isPlacedBy(p.charter.Partitioner, known)
	return func(record *kgo.Record) error {
		if isPlaced(record) {
			return nil
		}
		return fmt.Errorf("%s, offset %d: the key %.200q is not where %s puts it among %d partitions, so its results would be partial; "+
			"after adding partitions, or with other producers, start a new group with %s", split, record.Offset, record.Key, p.charter.Partitioner, known, setting.Repartition)
	}
}

func (c *cluster) spanOf(ctx context.Context, topic string, partition int) (span, error) {
	ctx, cancel := afterStop(ctx, c.stop, outagePatience)
	defer cancel()
	spans, err := c.spans(ctx, topic)
	if err == nil && partition >= len(spans) {
		err = passingError{fmt.Errorf("the brokers do not yet know %s", partitionName(topic, partition))}
	}
	if err != nil {
		return span{}, err
	}
	return spans[partition], nil
}
