package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// startPatience is how long the brokers get to answer when a run starts.
	startPatience = 6 * time.Second
	// outageLogInterval spaces the log lines about a broker that is lost.
	outageLogInterval = 10 * time.Second
)

// A cluster is a set of brokers that has answered.
type cluster struct {
	*settings
	admin      *kadm.Client
	logger     *slog.Logger
	id         string
	partitions int
	// loggedOutage is when an outage was last logged, in Unix nanoseconds.
	loggedOutage atomic.Int64
}

// connect fails within seconds unless the brokers answer and have the topic.
func (s *settings) connect(ctx context.Context, logger *slog.Logger) (*cluster, error) {
	if s.err != nil {
		return nil, s.err
	}
	c := &cluster{settings: s, logger: logger}
	c.loggedOutage.Store(time.Now().Add(startPatience - outageLogInterval).UnixNano())
	client, err := c.newClient(new(atomic.Bool))
	if err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(client)
	patient, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if err = client.Ping(patient); errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) {
		err = fmt.Errorf("the login to Kafka at %s was refused; check the mechanism, user and password: %w", s.brokers, err)
	} else if err != nil {
		err = passingError{fmt.Errorf("cannot reach Kafka at %s; check the address, and whether it needs TLS or a login: %s", s.brokers, err.Error())}
	} else {
		c.id, c.partitions, err = c.describe(patient, s.topic)
	}
	if err != nil {
		c.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return c, nil
}

func (c *cluster) close() { c.admin.Close() }

func (c *cluster) describe(ctx context.Context, topic string) (id string, partitions int, err error) {
	found, err := c.admin.Metadata(ctx, topic)
	if err = cmp.Or(err, found.Topics[topic].Err); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return "", 0, fmt.Errorf("the topic %q does not exist at %s; create it, or correct its name: %w", topic, c.brokers, err)
	}
	return found.Cluster, len(found.Topics[topic].Partitions), c.failed("describe the topic "+topic, err)
}

// newClient returns a client that logs outages, and keeps a flag set during them.
func (c *cluster) newClient(unreachable *atomic.Bool, options ...kgo.Opt) (*kgo.Client, error) {
	common := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(c.brokers, ",")...), kgo.ClientID("transom"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(500 * time.Millisecond), kgo.WithHooks(outageHook{c, unreachable}),
	}
	return kgo.NewClient(slices.Concat(common, c.security, options)...)
}

type outageHook struct {
	*cluster
	unreachable *atomic.Bool
}

func (h outageHook) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	h.unreachable.Store(err != nil)
	now, last := time.Now().UnixNano(), h.loggedOutage.Load()
	if err != nil && now-last > int64(outageLogInterval) && h.loggedOutage.CompareAndSwap(last, now) {
		h.logger.Warn(fmt.Sprintf("cannot reach the Kafka broker %s:%d, and will keep trying: %s", broker.Host, broker.Port, err))
	}
}

// A passingError may go away by itself, so a job that can resume from its last commit tries again.
type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

func isPassing(err error) bool { return errors.As(err, &passingError{}) }

var lasting = []error{
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
	kerr.SaslAuthenticationFailed, kerr.InvalidTransactionTimeout, kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.UnsupportedVersion,
	kerr.InvalidRecord, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.PolicyViolation,
}

// failed explains an error, which may be nil, and marks it if it may pass.
func (c *cluster) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	// The cause is not wrapped: a broken connection's io.EOF would read as the end of the input.
	explained := fmt.Errorf("cannot %s at %s: %s", doing, c.brokers, err.Error())
	if slices.ContainsFunc(lasting, func(kind error) bool { return errors.Is(err, kind) }) {
		return explained
	}
	return passingError{explained}
}

// A span holds the offsets of one partition: its earliest, and the end of what is committed.
type span struct{ first, end int64 }

func (c *cluster) spans(ctx context.Context, topic string) ([]span, error) {
	firsts, err := c.admin.ListStartOffsets(ctx, topic)
	ends, endErr := c.admin.ListCommittedOffsets(ctx, topic)
	spans := make([]span, len(firsts[topic]))
	for p := range spans {
		spans[p] = span{firsts[topic][int32(p)].Offset, ends[topic][int32(p)].Offset}
	}
	return spans, c.failed("list the offsets of "+topic, cmp.Or(err, endErr, firsts.Error(), ends.Error()))
}

// startingOffsets says where a job with no checkpoint starts in each partition.
func (c *cluster) startingOffsets(ctx context.Context, spans []span) (offsets []int64, err error) {
	var timed kadm.ListedOffsets
	var committed kadm.OffsetResponses
	if !c.start.at.IsZero() {
		timed, err = c.admin.ListOffsetsAfterMilli(ctx, c.start.at.UnixMilli(), c.topic)
	} else if c.start.group != "" {
		committed, err = c.admin.FetchOffsets(kadm.RequireStable(ctx), c.start.group)
	}
	if errors.Is(err, kerr.GroupIDNotFound) {
		err = nil
	}
	for p, span := range spans {
		offset := span.first
		if found, ok := timed.Lookup(c.topic, int32(p)); ok {
			offset = found.Offset
		} else if found, ok := committed.Lookup(c.topic, int32(p)); ok && found.At >= 0 {
			offset = found.At
		} else if c.start.latest {
			offset = span.end
		}
		offsets = append(offsets, offset)
	}
	return offsets, c.failed("find where to start in "+c.topic, cmp.Or(err, timed.Error(), committed.Error()))
}
