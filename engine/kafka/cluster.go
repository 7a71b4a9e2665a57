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
	client *kgo.Client
	admin  *kadm.Client
	logger *slog.Logger
	// stop, which may be nil, is closed when the run is to stop.
	stop <-chan struct{}
	// found describes the topic as it was at the start.
	found description
	// outputs is nil unless the job commits in this cluster.
	outputs *outputs
	// storeFailing is when the store began to fail commits, or nil.
	storeFailing atomic.Pointer[time.Time]
	// loggedOutage is when an outage was last logged, in Unix nanoseconds.
	loggedOutage atomic.Int64
}

// connect fails within seconds unless the brokers answer and have the topic.
func (s *settings) connect(ctx context.Context, logger *slog.Logger) (*cluster, error) {
	if s.err != nil {
		return nil, s.err
	}
	s.warnOfUnused(logger)
	c := &cluster{settings: s, logger: logger, stop: sessionOf(ctx).stop}
	c.loggedOutage.Store(time.Now().Add(startPatience).UnixNano()) // A fault at the start is returned, not logged.
	client, err := c.newClient(new(atomic.Bool))
	if err != nil {
		return nil, err
	}
	c.client = client
	c.admin = kadm.NewClient(client)
	patient, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if err = client.Ping(patient); errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) {
		err = fmt.Errorf("the login to Kafka at %s was refused; check the mechanism, user and password: %w", s.brokers, err)
	} else if err != nil {
		err = passingError{fmt.Errorf("cannot reach Kafka at %s; check the address, and whether it needs TLS or a login: %s", s.brokers, err.Error())}
	} else {
		c.found, err = c.describe(patient, s.topic)
	}
	if s.creates && errors.Is(err, kerr.UnknownTopicOrPartition) && c.autoCreate(patient) {
		c.found, err = c.describe(ctx, s.topic)
	}
	if err != nil {
		c.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c.loggedOutage.Store(0)
	return c, nil
}

func (c *cluster) close() { c.admin.Close() }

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
	if errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed) {
		return
	}
	h.unreachable.Store(err != nil)
	if err != nil {
		h.warnOfOutage(fmt.Errorf("cannot reach the Kafka broker %s:%d: %w", broker.Host, broker.Port, err))
	}
}

// warnOfOutage logs a fault that is being waited out, unless another has just been logged.
func (c *cluster) warnOfOutage(fault error) {
	now := time.Now().UnixNano()
	last := c.loggedOutage.Load()
	if now-last > int64(outageLogInterval) && c.loggedOutage.CompareAndSwap(last, now) {
		c.logger.Warn(fault.Error() + "; the job will keep trying")
	}
}

// A passingError may go away by itself, so a job that can resume from its last commit tries again.
type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

func isPassing(err error) bool { return errors.As(err, &passingError{}) }

var lasting = []error{
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
	kerr.SaslAuthenticationFailed, kerr.InvalidTransactionTimeout, kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.UnsupportedVersion,
	kerr.InvalidRecord, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.PolicyViolation, kerr.InvalidRequiredAcks, kerr.InvalidTimestamp,
}

// failed explains an error, which may be nil, and marks it if it may pass.
func (c *cluster) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	// Only a broker's answer is wrapped: a broken connection's io.EOF would read as the end of the input.
	cause := err
	if _, answered := errors.AsType[*kerr.Error](err); !answered {
		cause = errors.New(err.Error())
	}
	explained := fmt.Errorf("cannot %s at %s: %w", doing, c.brokers, cause)
	_, tooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](err)
	if tooLarge || slices.ContainsFunc(lasting, func(kind error) bool { return errors.Is(err, kind) }) {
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

// writtenEnd is a partition's end, counting what open transactions have written.
func (c *cluster) writtenEnd(ctx context.Context, topic string, partition int) (int64, error) {
	ends, err := c.admin.ListEndOffsets(ctx, topic)
	return ends[topic][int32(partition)].Offset, c.failed("list the offsets of "+topic, cmp.Or(err, ends.Error()))
}
