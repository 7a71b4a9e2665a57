package scriptkafka

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/internal/topics"
)

type sourceSettings struct {
	connection
	Topics []string `json:"topics"`
	// Partitions has those of each topic, or is nil if all are read.
	Partitions  map[string][]int32 `json:"partitions"`
	Format      string             `json:"format"`
	Group       string             `json:"group"`
	Start       position           `json:"start"`
	Stop        *position          `json:"stop"`
	Uncommitted bool               `json:"uncommitted"`
	// SessionTimeout is in milliseconds, or 0 for the default.
	SessionTimeout int64 `json:"session_timeout"`
	// Checkpointing is set if the script has enabled that, even with no location.
	Checkpointing bool `json:"checkpointing"`
	// These say whether Flink would commit the group's offsets: with Checkpointing, and without.
	CommitsWith    bool `json:"commits_with"`
	CommitsWithout bool `json:"commits_without"`
}

// A position is a topics.Position for any number of topics.
type position struct {
	Offsets   map[string]map[int32]int64 `json:"offsets"`
	Time      *int64                     `json:"time"`
	Committed bool                       `json:"committed"`
	Otherwise topics.Reset               `json:"otherwise"`
}

func (p position) in(topic, group string) topics.Position {
	at := topics.Position{Otherwise: p.Otherwise}
	if p.Offsets != nil {
		at.Offsets = map[int32]int64{}
		if given, ok := p.Offsets[topic]; ok {
			at.Offsets = given
		}
	}
	if p.Time != nil {
		at.Time = time.UnixMilli(*p.Time)
	}
	if p.Committed {
		at.Group = group
	}
	return at
}

// Source reads the topics that the settings name, with asGroup as a member of their group. Its rows have the column "value".
func Source(settings []byte, asGroup bool) (engine.Source, error) {
	var s sourceSettings
	if json.Unmarshal(settings, &s) != nil || len(s.Topics) == 0 {
		return nil, errUnreadable
	}
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	options = append(options, kafka.Format(s.Format))
	if asGroup {
		options = append(options, kafka.Group(s.Group))
	}
	if asGroup && s.SessionTimeout > 0 {
		options = append(options, kafka.SessionTimeout(time.Duration(s.SessionTimeout)*time.Millisecond))
	}
	var all []engine.Source
	for _, topic := range s.Topics {
		source := kafka.Source(s.Brokers, topic, options...)
		source.(topics.Reader).ReadAs(s.reading(topic))
		s.adjust(source)
		all = append(all, source)
	}
	if len(all) == 1 {
		return all[0], nil
	}
	return several{all[0], all, s.Topics}, nil
}

func (s sourceSettings) reading(topic string) topics.Reading {
	reading := topics.Reading{Start: s.Start.in(topic, s.Group), Partitions: s.Partitions[topic], Uncommitted: s.Uncommitted, MendsText: true}
	if s.Stop != nil {
		reading.Stop = new(s.Stop.in(topic, s.Group))
	}
	if s.Checkpointing && s.CommitsWith || !s.Checkpointing && s.CommitsWithout {
		reading.ReportsTo = s.Group
	}
	return reading
}

// several has the partitions of all its sources. It embeds the first, which then drives the job.
type several struct {
	engine.Source
	all   []engine.Source
	names []string
}

// Origin names the source in a plan.
func (s several) Origin() string { return "topics " + strings.Join(s.names, ", ") }

func (s several) Open(ctx context.Context, options engine.SourceOptions) (splits []engine.Split, _ error) {
	for _, source := range s.all {
		more, err := source.Open(ctx, options)
		if err != nil {
			for _, split := range splits {
				err = errors.Join(err, split.Close())
			}
			return nil, err
		}
		splits = append(splits, more...)
	}
	return splits, nil
}

// groupName is what kafka.Group takes.
var groupName = regexp.MustCompile(`^[\w.-]{1,200}$`)

// Group reports whether sources with these settings can be shared out by one group: each reads a whole topic of
// its own, from the same brokers and under the same group.id.
func Group(sources [][]byte) bool {
	var first sourceSettings
	read := map[string]bool{}
	for i, settings := range sources {
		var s sourceSettings
		if json.Unmarshal(settings, &s) != nil || !s.canBeShared() || read[s.Topics[0]] {
			return false
		}
		if i == 0 {
			first = s
		}
		if s.Group != first.Group || !s.sharesBroker(first.connection) {
			return false
		}
		read[s.Topics[0]] = true
	}
	return len(sources) > 0
}

// Reaches reports whether a source and a sink name a broker in common, so that a group's transactions surely span both.
func Reaches(source, sink []byte) bool {
	var from, to connection
	return json.Unmarshal(source, &from) == nil && json.Unmarshal(sink, &to) == nil && from.sharesBroker(to)
}

func (s sourceSettings) canBeShared() bool {
	stopMoves := s.Stop != nil && s.Stop.Committed // The group's own commits would move it.
	return len(s.Topics) == 1 && s.Partitions == nil && !stopMoves && groupName.MatchString(s.Group)
}
