package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/transom/transom/internal/ability"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/run"
)

// A snapshot holds its job's outputs under this owner and key.
const outputsOwner, outputsKey = 0, "kafka outputs"

// outputs is what a job writes in its transactions.
type outputs struct {
	sinks  []*settings
	topics map[string]target
	// roles has the identity of each output, by its name in messages.
	roles map[string]output
}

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
	found := &outputs{topics: map[string]target{}, roles: map[string]output{}}
	rejected := len(job.Sinks) - len(job.Plan.Ends()) // A rejected output comes first.
	for i, part := range job.Sinks {
		role := fmt.Sprint("output ", i-rejected+1)
		if i < rejected {
			role = "rejected output"
		}
		found.roles[role] = output{}
		s, ok := ability.Find[sink](part)
		if !ok {
			continue
		}
		other, err := s.connect(ctx, c.logger)
		if err != nil {
			return nil, err
		}
		found.topics[s.topic] = target{other.found.id, other.limitOf(ctx, s.topic)}
		other.close()
		if other.found.cluster != c.found.cluster {
			return nil, fmt.Errorf("the topics %s and %s are in different Kafka clusters, which one transaction cannot span", c.topic, s.topic)
		}
		found.sinks = append(found.sinks, s.settings)
		found.roles[role] = output{s.topic, other.found.id, s.keyFrom, s.valueFrom}
	}
	return found, nil
}

func (o *outputs) save(changes *checkpoint.Changes) {
	data, _ := json.Marshal(o.roles) // It has nothing that can fail.
	changes.Owner = outputsOwner
	changes.Put(outputsKey, data)
}

// match refuses a snapshot whose results went elsewhere. A rejected output may come and go.
func (o *outputs) match(snapshot *checkpoint.Checkpoint) error {
	data := snapshot.State[outputsOwner][outputsKey]
	if data == nil {
		return nil
	}
	var saved map[string]output
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("its outputs cannot be read: %w", err)
	}
	for _, role := range slices.Sorted(maps.Keys(saved)) {
		was := saved[role]
		is, kept := o.roles[role]
		if !kept {
			continue
		}
		if was.String() != is.String() {
			return fmt.Errorf("its %s was %s, and is now %s; keep that output, or start a new job in another place", role, was, is)
		}
		if err := was.ID.check(is.Topic, is.ID); err != nil {
			return err
		}
	}
	return nil
}

// A target is a topic that is written to.
type target struct {
	id topicID
	// limit is the most bytes in a batch of records.
	limit int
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
