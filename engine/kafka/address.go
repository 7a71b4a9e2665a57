package kafka

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/internal/text/timetext"
)

// An Address is a topic with its settings, as the command line writes it.
type Address struct {
	Brokers  string
	Topic    string
	settings url.Values
}

// ParseAddress reads kafka://host:port,host:port/topic?setting=value&setting=value. The settings are those of
// docs/kafka.md, and [Address.Source] or [Address.Sink] checks them.
//
// An address holds no secret. The setting sasl takes its login from the environment, in TRANSOM_KAFKA_USER and either
// TRANSOM_KAFKA_PASSWORD or TRANSOM_KAFKA_PASSWORD_FILE. The setting tls reads the files that TRANSOM_KAFKA_CA_FILE,
// TRANSOM_KAFKA_CERT_FILE and TRANSOM_KAFKA_KEY_FILE name, if they are set.
func ParseAddress(text string) (Address, error) {
	rest, hasScheme := strings.CutPrefix(text, "kafka://")
	place, query, _ := strings.Cut(rest, "?")
	brokers, topic, _ := strings.Cut(place, "/")
	settings, err := url.ParseQuery(query)
	if err != nil || !hasScheme || brokers == "" || topic == "" || strings.Contains(place, "@") {
		// The address is not repeated, in case it holds a secret.
		return Address{}, errors.New("write a topic as kafka://host:port/topic?setting=value; a login comes from TRANSOM_KAFKA_USER and TRANSOM_KAFKA_PASSWORD")
	}
	return Address{Brokers: brokers, Topic: topic, settings: settings}, nil
}

// Source is [Source] with the address's settings, and then more options. It refuses a setting that a source lacks.
func (a Address) Source(more ...Option) (engine.Source, error) {
	options, err := a.options(sourceSettings)
	if err != nil {
		return nil, err
	}
	return Source(a.Brokers, a.Topic, append(options, more...)...), nil
}

// Sink is [Sink] with the address's settings, and then more options. It refuses a setting that a sink lacks.
func (a Address) Sink(more ...Option) (engine.Sink, error) {
	options, err := a.options(sinkSettings)
	if err != nil {
		return nil, err
	}
	return Sink(a.Brokers, a.Topic, append(options, more...)...), nil
}

// StopsAtEnd reports whether the address asks for [StopAtEnd], without which its source never ends.
func (a Address) StopsAtEnd() bool {
	stops, _ := strconv.ParseBool(a.settings.Get("stop-at-end")) // Source refuses any other value.
	return stops
}

func (a Address) options(known map[string]addressSetting) ([]Option, error) {
	var all []Option
	for _, name := range slices.Sorted(maps.Keys(a.settings)) {
		read := known[name]
		if read == nil {
			return nil, fmt.Errorf("the topic %s has no setting %q here; use %s", a.Topic, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		first := a.settings.Get(name)
		options, err := read(first)
		if err != nil {
			return nil, fmt.Errorf("the setting %s of the topic %s: %w", name, a.Topic, err)
		}
		all = append(all, options...)
		for _, value := range a.settings[name] {
			if value != first {
				all = append(all, warning(fmt.Sprintf("%s=%s has no effect on the topic %s: %s=%s comes first", name, value, a.Topic, name, first)))
			}
		}
	}
	return all, nil
}

// warning makes a run log a line when it connects.
func warning(text string) Option {
	return set("", "", func(s *settings) { s.unused = append(s.unused, text) })
}

// An addressSetting gives the options for its value.
type addressSetting func(value string) ([]Option, error)

var sourceSettings = map[string]addressSetting{
	"format":          textSetting(Format),
	"group":           textSetting(Group),
	"repartition":     switchSetting(Repartition()),
	"sasl":            saslSetting,
	"session-timeout": sessionTimeoutSetting,
	"start":           startSetting,
	"stop-at-end":     switchSetting(StopAtEnd()),
	"tls":             tlsSetting,
}

var sinkSettings = map[string]addressSetting{
	"key":   textSetting(KeyFrom),
	"sasl":  saslSetting,
	"tls":   tlsSetting,
	"value": textSetting(ValueFrom),
}

func textSetting(option func(string) Option) addressSetting {
	return func(value string) ([]Option, error) { return []Option{option(value)}, nil }
}

func switchSetting(option Option) addressSetting {
	return func(value string) ([]Option, error) {
		on, err := strconv.ParseBool(value)
		if err != nil {
			return nil, errors.New("use true or false")
		}
		if !on {
			return nil, nil
		}
		return []Option{option}, nil
	}
}

func sessionTimeoutSetting(value string) ([]Option, error) {
	timeout, err := timetext.ParseDuration(value)
	return []Option{SessionTimeout(timeout)}, err
}

func startSetting(value string) ([]Option, error) {
	if group, ok := strings.CutPrefix(value, "committed:"); ok {
		return []Option{StartAtCommitted(group)}, nil
	}
	switch value {
	case "earliest":
		return nil, nil
	case "latest":
		return []Option{StartAtLatest()}, nil
	}
	at, err := time.Parse(time.RFC3339, strings.ReplaceAll(value, " ", "+")) // A query reads + as a space.
	if err != nil {
		return nil, errors.New("use earliest, latest, committed:GROUP, or a time such as 2024-03-01T09:00:00Z")
	}
	return []Option{StartAt(at)}, nil
}
