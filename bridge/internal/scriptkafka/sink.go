package scriptkafka

import (
	"encoding/json"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/internal/topics"
)

type sinkSettings struct {
	connection
	Topic string `json:"topic"`
	// Keyed is set if the rows have a column "key".
	Keyed bool `json:"keyed"`
	// Stamps is set if a row's event time is its record's timestamp.
	Stamps bool `json:"stamps"`
}

// Sink writes the column "value" to the topic that the settings name.
func Sink(settings []byte) (engine.Sink, error) {
	var s sinkSettings
	if json.Unmarshal(settings, &s) != nil {
		return nil, errUnreadable
	}
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	options = append(options, kafka.ValueFrom("value"))
	if s.Keyed {
		options = append(options, kafka.KeyFrom("key"))
	}
	sink := kafka.Sink(s.Brokers, s.Topic, options...)
	s.adjust(sink)
	if s.Stamps {
		sink.(topics.Stamper).StampWithEventTime()
	}
	return sink, nil
}
