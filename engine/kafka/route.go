package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/plan"
)

// A route is the repartition topic of one cut, whose operator keeps it for life. It is part of the stored format.
type route struct {
	// Owner is the operator's in the job of a revision.
	Owner int `json:"owner"`
	// Lane and Input are the cut's. Root is the input topic that its rows first come from, unless that is the group's first.
	Lane  int    `json:"lane,omitempty"`
	Input int    `json:"input,omitempty"`
	Root  string `json:"root,omitempty"`
	// Name ends that of the topic. It is empty for a group's first.
	Name string `json:"name,omitempty"`
	// From is the repartition topic that the senders read, or empty if they read an input.
	From    string  `json:"from,omitempty"`
	TopicID topicID `json:"topic_id,omitempty"`
	// Starts has where the job's messages begin, in each partition that it uses.
	Starts []int64 `json:"starts"`
	// Secret signs them. It is empty until the topic has been made.
	Secret string `json:"secret"`
}

func (r route) role() string {
	if r.Name == "" {
		return "repartition"
	}
	return "repartition-" + r.Name
}

func (s *settings) topicOf(r route) string { return s.group + "-" + r.role() }

// routeAnchor is that of the part which reads one partition of a route.
func (s *settings) routeAnchor(r route, partition int) anchor {
	role := r.role()
	if r.Name != "" { // No name has a dot, so no prefix starts with another.
		role += "."
	}
	return s.groupAnchor(s.topicOf(r), role, partition, r.Starts[partition])
}

func (s *settings) groupAnchor(topic, role string, partition int, start int64) anchor {
	prefix := fmt.Sprintf("%s%s%d-", checkpoint.SnapshotPrefix, role, partition)
	return anchor{group: s.group, topic: topic, partition: int32(partition), reads: true, start: start, prefix: prefix}
}

// longestRouteName keeps the topic of the longest group within Kafka's 249 characters.
const longestRouteName = 30

var unfitForTopic = regexp.MustCompile(`[^a-z0-9]+`)

// nameRoute takes the id of the operator after a cut, and the routes that the group has ever had.
func nameRoute(id string, isFirstCut bool, taken []route) string {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(r route) bool { return r.Name == name })
	}
	if isFirstCut && !isTaken("") {
		return ""
	}
	stem := unfitForTopic.ReplaceAllString(strings.ToLower(id), "-")
	stem = stem[:min(len(stem), longestRouteName)]
	name := stem
	for number := 2; isTaken(name); number++ {
		name = fmt.Sprintf("%s-%d", stem, number)
	}
	return name
}

// targets is how many partitions a new route has.
func (t *topic) targets(cut *plan.Cut) int {
	if cut.Next.Keyed {
		return len(t.spans)
	}
	return 1
}

// makeRoute creates a route's topic, unless that exists, and fills in what follows from it.
func (t *topic) makeRoute(ctx context.Context, r *route, targets int) error {
	name := t.topicOf(*r)
	if err := t.createRepartitionTopic(ctx, name); err != nil {
		return err
	}
	t.logger.Info("rows cross between partitions through the topic " + name)
	return retrying(ctx, t.logger, nil, func() error { // A new topic takes a moment to have leaders.
		found, err := t.recognise(ctx, name, "")
		if err != nil {
			return err
		}
		spans, err := t.cluster.spans(ctx, name)
		if err != nil {
			return err
		}
		r.TopicID = found.id
		r.Secret = rand.Text()
		r.Starts = nil
		for _, span := range spans[:min(len(spans), targets)] {
			r.Starts = append(r.Starts, span.end)
		}
		return nil
	})
}

// repartitionLimit leaves room for a row that was compressed in the input.
const repartitionLimit = 8 << 20

func (t *topic) createRepartitionTopic(ctx context.Context, name string) error {
	configs := map[string]*string{
		"cleanup.policy":    new("delete"),
		"max.message.bytes": new(strconv.Itoa(max(repartitionLimit, 2*t.limitOf(ctx, t.topic)))),
	}
	_, err := t.admin.CreateTopic(ctx, int32(len(t.spans)), -1, configs, name)
	if errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) {
		delete(configs, "max.message.bytes")
		_, err = t.admin.CreateTopic(ctx, int32(len(t.spans)), -1, configs, name)
	}
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		if _, absent := t.describe(ctx, name); absent != nil {
			return fmt.Errorf("cannot create the topic %s; have it created with %d partitions: %w", name, len(t.spans), err)
		}
	}
	return nil
}

// canStay reports whether the operator after a cut finds each key's rows in one partition, if producers place them so.
func (s *settings) canStay(cut *plan.Cut) bool {
	return slices.Contains(cut.SourceKey, KeyColumn) && !s.repartition
}

// shouldStay is for a group's first cut. An idle partition that keeps its own windows would hold back those after them.
func (s *settings) shouldStay(cuts []*plan.Cut) bool {
	first := cuts[0]
	isHeldBack := func(cut *plan.Cut) bool {
		for before := cut.Previous; before != nil; before = before.Previous {
			if before == first {
				return cut.Next.AwaitsTime && first.Idle > 0
			}
		}
		return false
	}
	return s.canStay(first) && !slices.ContainsFunc(cuts, isHeldBack)
}

// Annotate implements run.Annotator. It names the topics as a group that starts afresh does.
func (s source) Annotate(p *plan.Plan) (plan.Notes, error) {
	if s.group == "" {
		return nil, nil
	}
	if _, err := groupSources(p, s.settings); err != nil {
		return nil, err
	}
	cuts, err := p.Cuts()
	if err != nil {
		return nil, err
	}
	job := p.Record()
	notes := plan.Notes{}
	var routes []route
	for at, cut := range cuts {
		r := route{Name: nameRoute(job[cut.Next.Index].ID, at == 0, routes)}
		routes = append(routes, r)
		note := "cut: its rows cross through the topic " + s.topicOf(r)
		if len(cut.Siblings) > 1 {
			note = fmt.Sprintf("cut: the rows from %d cross through the topic %s", cut.Origin.Index+1, s.topicOf(r))
		}
		switch {
		case !cut.Next.Keyed:
			note += ", all to one partition"
		case at == 0 && s.shouldStay(cuts):
			note += ", unless the first records prove that each " + KeyColumn + " stays in its partition"
		}
		notes[cut.Next] = append(notes[cut.Next], note)
	}
	return notes, nil
}
