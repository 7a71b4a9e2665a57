// Package kafka reads and writes Kafka topics, exactly once, and shares a job among processes.
//
//	err := engine.From(kafka.Source("localhost:9092", "readings", kafka.Group("means"))).
//		EventTime("ts").KeyBy("sensor").Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("temp")).
//		To(kafka.Sink("localhost:9092", "means")).
//		Run(ctx, engine.Checkpoint("/shared/means"))
//
// Brokers are written as "host:port,host:port". Mistakes in options are reported when a run starts.
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/transom/transom/engine/internal/textrows"
	"github.com/transom/transom/engine/internal/typed"
)

// The columns that a source gives besides those of the value. They are read by name, and are no part of
// the whole row that a function gets. If a JSON field has one of these names, the record's own column starts
// with kafka_record_ instead.
const (
	KeyColumn       = "kafka_key"
	TimestampColumn = "kafka_timestamp"
	HeadersColumn   = "kafka_headers"
)

type settings struct {
	brokers, topic string
	security       []kgo.Opt

	format    string
	declared  []textrows.Declaration
	start     start
	stopAtEnd bool

	group          string
	repartition    bool
	sessionTimeout time.Duration

	valueFrom, keyFrom string
	err                error
}

// start is where reading begins. The zero value is the earliest offset.
type start struct {
	latest bool
	at     time.Time
	group  string
}

// An Option adjusts a source or a sink. One that does not apply has no effect.
type Option struct{ apply func(*settings) error }

func newSettings(brokers, topic string, options []Option) *settings {
	s := &settings{brokers: brokers, topic: topic, format: "json", sessionTimeout: 20 * time.Second}
	for _, option := range options {
		s.err = errors.Join(s.err, option.apply(s))
	}
	if brokers == "" || topic == "" {
		s.err = errors.New("name a Kafka broker and a topic")
	}
	return s
}

func set(change func(*settings)) Option {
	return Option{func(s *settings) error { change(s); return nil }}
}

// Format says what a source's values are: "json", the default, whose fields are columns; or "text" or
// "bytes", which give the one column "value". With bytes, keys and headers are bytes too.
func Format(name string) Option {
	return Option{func(s *settings) error {
		if s.format = name; !slices.Contains([]string{"json", "text", "bytes"}, name) {
			return fmt.Errorf("unknown format %q for a topic; use json, text or bytes", name)
		}
		return nil
	}}
}

// Column declares the type of a JSON field, as file.Column does. The others' come from the first records.
func Column(name, typeName string) Option {
	return Option{func(s *settings) error {
		kind, err := typed.KindNamed(typeName)
		s.declared = append(s.declared, textrows.Declaration{Column: name, Kind: kind})
		return err
	}}
}

// StartAtLatest makes a job with no checkpoint start at the topic's current end, and not at its earliest offsets.
func StartAtLatest() Option { return set(func(s *settings) { s.start = start{latest: true} }) }

// StartAt makes a job with no checkpoint start at the first records whose timestamps are not before a time.
func StartAt(t time.Time) Option { return set(func(s *settings) { s.start = start{at: t} }) }

// StartAtCommitted makes a job with no checkpoint start at the offsets that a consumer group has committed,
// or at the earliest where it has none.
func StartAtCommitted(group string) Option {
	return set(func(s *settings) { s.start = start{group: group} })
}

// StopAtEnd makes the input end at the offsets that the topic has reached when the run starts.
func StopAtEnd() Option { return set(func(s *settings) { s.stopAtEnd = true }) }

var topicName = regexp.MustCompile(`^[\w.-]{1,200}$`)

// Group makes all the processes that name it, and share a checkpoint location, act as one job. Unless the
// job is keyed by [KeyColumn], rows cross through the topic ID-repartition, which is created if it is absent.
func Group(id string) Option {
	return Option{func(s *settings) error {
		if s.group = id; !topicName.MatchString(id) {
			return fmt.Errorf("the group %q must be letters, digits, dots, dashes and underscores, since it names a topic", id)
		}
		return nil
	}}
}

// Repartition makes a group use its repartition topic even for [KeyColumn]. Partitions can then be added,
// and producers may place keys as they like.
func Repartition() Option { return set(func(s *settings) { s.repartition = true }) }

// SessionTimeout is how long a process may be silent before the group takes its partitions. The default is 20 s.
func SessionTimeout(d time.Duration) Option { return set(func(s *settings) { s.sessionTimeout = d }) }

// ValueFrom makes a sink write one column as the value, in place of the row as JSON. Text and bytes are
// written as they are, null is a tombstone, and anything else is JSON.
func ValueFrom(column string) Option { return set(func(s *settings) { s.valueFrom = column }) }

// KeyFrom makes a sink take each record's key from a column, written as for [ValueFrom].
func KeyFrom(column string) Option { return set(func(s *settings) { s.keyFrom = column }) }

// TLS encrypts the connections. A nil config trusts the system's authorities.
func TLS(config *tls.Config) Option {
	if config == nil {
		config = &tls.Config{}
	}
	return set(func(s *settings) { s.security = append(s.security, kgo.DialTLSConfig(config)) })
}

// SASL logs in by the mechanism "plain", "scram-sha-256" or "scram-sha-512".
func SASL(mechanism, user, password string) Option {
	return Option{func(s *settings) error {
		switch auth := (scram.Auth{User: user, Pass: password}); strings.ToLower(mechanism) {
		case "plain":
			s.security = append(s.security, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
		case "scram-sha-256":
			s.security = append(s.security, kgo.SASL(auth.AsSha256Mechanism()))
		case "scram-sha-512":
			s.security = append(s.security, kgo.SASL(auth.AsSha512Mechanism()))
		default:
			return fmt.Errorf("unknown SASL mechanism %q; use plain, scram-sha-256 or scram-sha-512", mechanism)
		}
		return nil
	}}
}
