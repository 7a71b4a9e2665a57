package kafka

import (
	"context"
	"fmt"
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
	"github.com/transom/transom/internal/run"
)

// parts divides a group's job by cut and by partition. Each partition has a part that reads it, and one that
// reads the same partition of each repartition topic.
type parts struct {
	*topic
	job run.Job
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
	// from is the one that its senders read, or nil if they read the input.
	from  *crossing
	needs repartition.Needs
	// expected is what a rehearsal has found there, or nil.
	expected *plan.Needs
}

type part struct {
	anchor
	job run.Job
	// source is nil for a part that reads a repartition topic.
	source *partitionSource
}

// divide loads or makes the charter, and refuses one of another group. settle must follow.
func (t *topic) divide(ctx context.Context, job run.Job) (_ *parts, err error) {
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
		return p.decide(ctx, p.cuts, made)
	})
	if err != nil {
		return nil, err
	}
	if p.charter.Group != t.group || p.charter.Topic != t.topic {
		return nil, fmt.Errorf("the checkpoints in %s belong to the group %s and the topic %s; choose another place", job.Checkpoints.Place, p.charter.Group, p.charter.Topic)
	}
	if err := p.charter.TopicID.check(t.topic, t.found.id); err != nil {
		return nil, p.refuse(err)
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
		c := &crossing{route: route, cut: cut, topic: p.topicOf(*route), from: crossed[cut.Previous]}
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
	return nil
}

// aim lets transactions write to a crossing's topic.
func (p *parts) aim(ctx context.Context, c *crossing) {
	p.outputs.topics[c.topic] = target{id: c.TopicID, limit: p.limitOf(ctx, c.topic), isAddressed: true}
}

// of returns the parts that go with a partition of the input.
func (p *parts) of(partition int) []part {
	all := []part{p.sourcePart(partition, p.ends(partition))}
	for _, c := range p.crossings {
		if partition < len(c.Starts) {
			all = append(all, p.relayPart(c, partition))
		}
	}
	return all
}

func (p *parts) sourcePart(partition int, ends plan.Ends) part {
	first := part{p.sourceAnchor(partition), p.job, &partitionSource{p, partition}}
	first.job.Plan = p.job.Plan.Before(ends)
	return first
}

func (p *parts) relayPart(c *crossing, partition int) part {
	trimmer := &trimmer{parts: p, crossing: c, partition: partition}
	gathered := plan.Source{Open: func(ctx context.Context, _ input.Options) ([]input.Split, error) { return p.openRelay(ctx, trimmer) }}
	later := part{anchor: p.routeAnchor(*c.route, partition), job: p.job}
	later.job.Plan = c.cut.After(gathered, p.ends(partition))
	later.committed = trimmer.committed.Store
	return later
}

func (p *parts) sourceAnchor(partition int) anchor {
	return p.groupAnchor(p.topic.topic, "source", partition, p.startOf(partition))
}

// anchorsOf returns those of the first so many partitions of the input, and of all of some routes.
func (p *parts) anchorsOf(routes []route, partitions int) (anchors []anchor) {
	for partition := range partitions {
		anchors = append(anchors, p.sourceAnchor(partition))
	}
	for _, r := range routes {
		for partition := range r.Starts {
			anchors = append(anchors, p.routeAnchor(r, partition))
		}
	}
	return anchors
}

// startOf gives 0 for a partition that was added after the charter.
func (p *parts) startOf(partition int) int64 {
	if partition < len(p.charter.Starts) {
		return p.charter.Starts[partition]
	}
	return 0
}

func (p *parts) run(ctx context.Context, part part) error {
	t := p.newTransaction(part.job, part.anchor)
	t.revision = p.revision
	return t.run(part.bind(ctx))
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
	senders := func() int { return max(p.partitions(), sender+1) }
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
	*parts
	partition int
}

type partitionKey struct{}

func (p part) bind(ctx context.Context) context.Context {
	if p.source == nil {
		return ctx
	}
	return context.WithValue(ctx, partitionKey{}, *p.source)
}

func (s partitionSource) open(ctx context.Context) ([]engine.Split, error) {
	span, err := s.spanOf(ctx, s.topic.topic, s.partition)
	if err != nil {
		return nil, err
	}
	split := s.newSplit(s.partition, span, s.startOf(s.partition))
	if s.revision.Resident != 0 {
		split.vet = s.vetPlacement(split.Name())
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
