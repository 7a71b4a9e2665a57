package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/plan"
	"github.com/transom/transom/internal/run"
)

// A snapshot holds the outputs of its run under this key.
const outputsKey = "kafka outputs"

// outputs is what a job writes in its transactions.
type outputs struct {
	sinks  []*settings
	topics map[string]target
	// written has the identity of each of the plan's outputs. rejected is nil if the job has no such output.
	written  map[*operator.Output]output
	rejected *output
}

// A role is an output with its name in messages.
type role struct {
	name string
	output
}

const rejectedRole = "rejected output"

func numberedRole(number int) string { return fmt.Sprint("output ", number) }

// An output is part of the stored format. It is the zero value for one that is no topic.
type output struct {
	Topic string  `json:"topic,omitempty"`
	ID    topicID `json:"topic_id,omitempty"`
	Key   string  `json:"key,omitempty"`
	Value string  `json:"value,omitempty"`
}

func (o output) String() string {
	if o.Topic == "" {
		return "no topic"
	}
	text := "the topic " + o.Topic
	if o.Key != "" {
		text += ", key=" + o.Key
	}
	if o.Value != "" {
		text += ", value=" + o.Value
	}
	return text
}

func (c *cluster) findOutputs(ctx context.Context, job run.Job) (*outputs, error) {
	found := &outputs{topics: map[string]target{}, written: map[*operator.Output]output{}}
	ends := job.Plan.Ends()
	rejected := len(job.Sinks) - len(ends) // A rejected output comes first.
	for i, part := range job.Sinks {
		identity, err := found.add(ctx, c, part)
		if err != nil {
			return nil, err
		}
		if i < rejected {
			found.rejected = &identity
		} else {
			found.written[ends[i-rejected].Output] = identity
		}
	}
	return found, nil
}

// add takes any sink of a job that commits in a cluster.
func (o *outputs) add(ctx context.Context, c *cluster, part any) (output, error) {
	s, isTopic := ability.Find[sink](part)
	if !isTopic {
		return output{}, nil
	}
	other, err := s.connect(ctx, c.logger)
	if err != nil {
		return output{}, err
	}
	defer other.close()
	if other.found.cluster != c.found.cluster {
		return output{}, fmt.Errorf("the topics %s and %s are in different Kafka clusters, which one transaction cannot span", c.topic, s.topic)
	}
	o.topics[s.topic] = target{id: other.found.id, limit: other.limitOf(ctx, s.topic)}
	o.sinks = append(o.sinks, s.settings)
	return output{s.topic, other.found.id, s.keyFrom, s.valueFrom}, nil
}

// of returns the outputs of the job's plan, or of a part of it. One that has no others has no rejected output either.
func (o *outputs) of(p *plan.Plan) (roles []role) {
	for _, end := range p.Ends() {
		if end.Output != nil {
			roles = append(roles, role{numberedRole(len(roles) + 1), o.written[end.Output]})
		}
	}
	if roles != nil && o.rejected != nil {
		roles = append(roles, role{rejectedRole, *o.rejected})
	}
	return roles
}

func encodeOutputs(roles []role) []byte {
	byName := map[string]output{}
	for _, r := range roles {
		byName[r.name] = r.output
	}
	data, _ := json.Marshal(byName) // It has nothing that can fail.
	return data
}

// readOutputs returns those of a snapshot. It also gives the job of version 1 the targets that it lacks.
func readOutputs(snapshot *checkpoint.Checkpoint) (roles []role, _ error) {
	data := snapshot.State[checkpoint.RunOwner][outputsKey]
	if data == nil {
		return nil, nil
	}
	var byName map[string]output
	if err := json.Unmarshal(data, &byName); err != nil {
		return nil, fmt.Errorf("its outputs cannot be read: %w", err)
	}
	for at, node := range snapshot.Job {
		if topic := byName[numberedRole(node.Output)].Topic; topic != "" && snapshot.Format == 1 {
			snapshot.Job[at].Target = targetOf(topic)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		roles = append(roles, role{name, byName[name]})
	}
	return roles, nil
}

// follow refuses a snapshot whose results went elsewhere than those of a run would.
func (o *outputs) follow(snapshot *checkpoint.Checkpoint, job run.Job) error {
	saved, err := readOutputs(snapshot)
	if err != nil {
		return err
	}
	leave := job.Checkpoints.Leave
	if err := o.match(saved, o.of(job.Plan), leave); err != nil || leave.DroppedState {
		return err
	}
	if succession, err := job.Plan.Succeed(snapshot, job.Plan.Record(), leave); err == nil { // Otherwise the run has the last word.
		return o.refuseReplaced(saved, job.Plan, succession)
	}
	return nil
}

// match goes by topics, since outputs come and go. It refuses one that was made anew, or whose records would change their form.
func (o *outputs) match(saved, current []role, leave plan.Leave) error {
	for _, was := range saved {
		if err := was.ID.check(was.Topic, o.topics[was.Topic].id); err != nil {
			return err
		}
		for _, is := range current {
			isReformed := was.Topic == is.Topic && !was.isAmong(current) && !is.isAmong(saved)
			isRedirected := was.name == rejectedRole && is.name == rejectedRole && was.Topic != is.Topic
			if isReformed {
				return fmt.Errorf("its %s was %s, and is now %s; keep that output, or start a new job in another place", was.name, was.output, is.output)
			}
			if isRedirected && !leave.DroppedState {
				return replaced(was, is.output)
			}
		}
	}
	return nil
}

func (o output) isAmong(roles []role) bool {
	return slices.ContainsFunc(roles, func(r role) bool { return r.String() == o.String() })
}

// refuseReplaced refuses an output in the place of one that has been written to, and is gone.
func (o *outputs) refuseReplaced(saved []role, p *plan.Plan, succession *plan.Succession) error {
	current := o.of(p)
	for _, end := range p.Ends() {
		before := succession.Before(end)
		if before == nil {
			continue
		}
		is := o.written[end.Output]
		for _, was := range saved {
			isBefore := targetOf(was.Topic) == before.Target || was.Topic == "" && !strings.HasPrefix(before.Target, targetOf(""))
			isKept := slices.ContainsFunc(current, func(r role) bool { return r.name != rejectedRole && r.Topic == was.Topic })
			if isBefore && !isKept && was.name != rejectedRole {
				return replaced(was, is)
			}
		}
	}
	return nil
}

func replaced(was role, is output) error {
	return fmt.Errorf("its %s was %s, and is now %s; keep that output, start a new job in another place, or let the new one go without the results so far with %s",
		was.name, was.output, is, setting.AllowDroppedState)
}

// A target is a topic that is written to.
type target struct {
	id topicID
	// limit is the most bytes in a batch of records.
	limit int
	// isAddressed is set if each record names its partition.
	isAddressed bool
}

// Kafka's clients assume defaultLimit. greatestLimit keeps a batch inside one request.
const defaultLimit, greatestLimit = 1_000_012, 64 << 20

// limitOf returns a topic's max.message.bytes, or the default if the brokers do not tell.
func (c *cluster) limitOf(ctx context.Context, topic string) int {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	described, _ := c.admin.DescribeTopicConfigs(ctx, topic) // It needs a permission that writing does not.
	for _, resource := range described {
		for _, config := range resource.Configs {
			if config.Key != "max.message.bytes" {
				continue
			}
			if limit, err := strconv.Atoi(config.MaybeValue()); err == nil {
				return min(max(limit, 512), greatestLimit) // The client takes no less.
			}
		}
	}
	return defaultLimit
}
