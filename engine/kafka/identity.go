package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A topicID tells a topic from an earlier one of its name. It is empty if it is not known, as before Kafka 2.8.
type topicID string

// newTopicID spells an id as Kafka's tools do.
func newTopicID(id [16]byte) topicID {
	if id == [16]byte{} {
		return ""
	}
	return topicID(base64.RawURLEncoding.EncodeToString(id[:]))
}

// check refuses a topic that has replaced the one of this id.
func (was topicID) check(topic string, is topicID) error {
	if was == "" || is == "" || was == is {
		return nil
	}
	return fmt.Errorf("the topic %s was made anew: its id was %s, and is now %s; start a new job, with another checkpoint location and, if it has one, another group", topic, was, is)
}

type description struct {
	cluster    string
	id         topicID
	partitions int
}

// describe asks a broker, and never the client's cache.
func (c *cluster) describe(ctx context.Context, topic string) (description, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(ctx, c.client)
	if err == nil && len(response.Topics) != 1 {
		err = errors.New("the answer does not name it")
	}
	if err == nil {
		err = kerr.ErrorForCode(response.Topics[0].ErrorCode)
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return description{}, fmt.Errorf("the topic %q does not exist at %s; create it, or correct its name: %w", topic, c.brokers, err)
	}
	if err != nil {
		return description{}, c.failed("describe the topic "+topic, err)
	}
	found := description{id: newTopicID(response.Topics[0].TopicID), partitions: len(response.Topics[0].Partitions)}
	if response.ClusterID != nil {
		found.cluster = *response.ClusterID
	}
	return found, nil
}

// recognise describes a topic that the job has used, and refuses one that is gone or was made anew.
func (c *cluster) recognise(ctx context.Context, topic string, id topicID) (description, error) {
	began := time.Now()
	var pauses backoff
	for {
		found, err := c.describe(ctx, topic)
		switch {
		case err == nil:
			return found, id.check(topic, found.id)
		case !errors.Is(err, kerr.UnknownTopicOrPartition):
			return found, err
		case time.Since(began) > startPatience: // A broker that has just started may not know it yet.
			return found, fmt.Errorf("the topic %s, which the job uses, has been deleted at %s; start a new job", topic, c.brokers)
		}
		if err := sleep(ctx, pauses.next()); err != nil {
			return found, c.failed("describe the topic "+topic, err)
		}
	}
}
