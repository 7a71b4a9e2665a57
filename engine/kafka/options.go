package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/text/textrows"
	"github.com/transom/transom/internal/text/timetext"
	"github.com/transom/transom/internal/text/typed"
	"github.com/transom/transom/internal/topics"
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
	times     timetext.Parser
	unit      time.Duration
	start     start
	stopAtEnd bool
	// reading is the zero value unless a script has made the source.
	reading topics.Reading
	// creates is set if the brokers are asked to make the topic.
	creates bool

	group          string
	repartition    bool
	sessionTimeout time.Duration

	valueFrom, keyFrom string
	// stamps is set if a row's event time is its record's timestamp.
	stamps bool
	err    error

	// unused explains each option that has no effect.
	unused []string
	warned sync.Once
}

// An Option adjusts a source or a sink. One that does not apply has no effect, and draws a warning.
type Option struct {
	// name and value are as in a topic's address. They are empty for what must not be logged.
	name, value string
	apply       func(*settings) error
}

// A side is an input or an output.
type side string

const (
	asInput  side = "an input"
	asOutput side = "an output"
)

func newSettings(brokers, topic string, side side, options []Option) *settings {
	s := &settings{brokers: brokers, topic: topic, format: "json", sessionTimeout: 20 * time.Second}
	s.times.Settings = setting.KafkaTimes
	for _, option := range options {
		s.err = errors.Join(s.err, option.apply(s))
	}
	if brokers == "" || topic == "" {
		s.err = errors.New("name a Kafka broker and a topic")
	}
	for i, option := range options {
		if reason := s.whyUnused(option, side, options[i+1:]); reason != "" {
			s.unused = append(s.unused, fmt.Sprintf("%s has no effect on the topic %s: %s", setting.OfTopic(option.name, option.value), topic, reason))
		}
	}
	if side == asOutput {
		s.group = ""
	}
	return s
}

// whyUnused returns "" for an option that has an effect.
func (s *settings) whyUnused(option Option, side side, later []Option) string {
	isForOutput := option.name == "key" || option.name == "value"
	overrides := func(other Option) bool { return other.name == option.name && other.value != option.value }
	switch {
	case option.name == "":
	case isForOutput != (side == asOutput):
		return "it is " + string(side)
	case option.name == "schema":
		if s.format != "json" {
			return "only JSON has fields, and its format is " + s.format
		}
	case slices.ContainsFunc(later, overrides):
		return "it is given again with another value"
	case s.group == "" && (option.name == "repartition" || option.name == "session-timeout"):
		return "it is read with no group"
	}
	return ""
}

func (s *settings) warnOfUnused(logger *slog.Logger) {
	s.warned.Do(func() {
		for _, warning := range s.unused {
			logger.Warn(warning)
		}
	})
}

func set(name string, value any, change func(*settings)) Option {
	return Option{name, fmt.Sprint(value), func(s *settings) error {
		change(s)
		return nil
	}}
}

func starting(at start) Option { return set("start", at, func(s *settings) { s.start = at }) }

// Format says what a source's values are: "json", the default, whose fields are columns; or "text" or
// "bytes", which give the one column "value". With bytes, keys and headers are bytes too.
func Format(name string) Option {
	return Option{"format", name, func(s *settings) error {
		s.format = name
		if !slices.Contains([]string{"json", "text", "bytes"}, name) {
			return fmt.Errorf("unknown format %q for a topic; use json, text or bytes", name)
		}
		return nil
	}}
}

// Column declares the type of a JSON field, as file.Column does. The others' come from the first records.
func Column(name, typeName string) Option {
	return Option{"schema", name + ":" + typeName, func(s *settings) error {
		shape, err := typed.ShapeNamed(typeName)
		s.declared = append(s.declared, textrows.Declaration{Column: name, Shape: shape})
		return err
	}}
}

// Times says how to read the fields that are declared as timestamps, as file.Times does.
func Times(zone *time.Location, format string, unit time.Duration) Option {
	return Option{apply: func(s *settings) error {
		s.times.Zone = zone
		s.times.Layout = format
		s.unit = unit
		return s.times.Check()
	}}
}

// StartAtLatest makes a job with no checkpoint start at the topic's current end, and not at its earliest offsets.
func StartAtLatest() Option { return starting(start{Otherwise: topics.Latest}) }

// StartAt makes a job with no checkpoint start at the first records whose timestamps are not before a time.
func StartAt(t time.Time) Option { return starting(start{Time: t}) }

// StartAtCommitted makes a job with no checkpoint start at the offsets that a consumer group has committed,
// or at the earliest in a partition where it has none. A group with no offset in the topic is refused.
func StartAtCommitted(group string) Option {
	if group == "" {
		return Option{apply: func(*settings) error { return errors.New("name the group whose committed offsets the job starts at") }}
	}
	return starting(start{Group: group})
}

// StopAtEnd makes the input end at the offsets that the topic has reached when the run starts.
func StopAtEnd() Option { return set("stop-at-end", true, func(s *settings) { s.stopAtEnd = true }) }

var topicName = regexp.MustCompile(`^[\w.-]{1,200}$`)

// Group makes all the processes that name it, and share a checkpoint location, act as one job. Unless the
// job is keyed by [KeyColumn], rows cross to its first operator with state through the topic ID-repartition, and to each later
// one through a topic whose name starts so. They are created if they are absent. A job with several inputs gives each the same group.
func Group(id string) Option {
	return Option{"group", id, func(s *settings) error {
		s.group = id
		if !topicName.MatchString(id) {
			return fmt.Errorf("the group %q must be letters, digits, dots, dashes and underscores, since it names a topic", id)
		}
		return nil
	}}
}

// Repartition makes a group use its repartition topic even for [KeyColumn]. Partitions can then be added,
// and producers may place keys as they like.
func Repartition() Option {
	return set("repartition", true, func(s *settings) { s.repartition = true })
}

// SessionTimeout is how long a process may be silent before the group takes its partitions. The default is 20 s.
func SessionTimeout(d time.Duration) Option {
	return set("session-timeout", d, func(s *settings) { s.sessionTimeout = d })
}

// ValueFrom makes a sink write one column as the value, in place of the row as JSON. Text and bytes are
// written as they are, null is a tombstone, and anything else is JSON.
func ValueFrom(column string) Option {
	return set("value", column, func(s *settings) { s.valueFrom = column })
}

// KeyFrom makes a sink take each record's key from a column, written as for [ValueFrom].
func KeyFrom(column string) Option {
	return set("key", column, func(s *settings) { s.keyFrom = column })
}

// TLS encrypts the connections. A nil config trusts the system's authorities.
func TLS(config *tls.Config) Option {
	if config == nil {
		config = &tls.Config{}
	}
	return set("", "", func(s *settings) { s.security = append(s.security, kgo.DialTLSConfig(config)) })
}

// SASL logs in by the mechanism "plain", "scram-sha-256" or "scram-sha-512".
func SASL(mechanism, user, password string) Option {
	return Option{apply: func(s *settings) error {
		auth := scram.Auth{User: user, Pass: password}
		switch strings.ToLower(mechanism) {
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
