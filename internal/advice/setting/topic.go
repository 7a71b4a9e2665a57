package setting

import (
	"fmt"
	"strings"
)

// topicOptions has the Go option for each setting in a topic's address, as a format for the setting's value.
var topicOptions = map[string]string{
	"format":          "kafka.Format(%q)",
	"group":           "kafka.Group(%q)",
	"key":             "kafka.KeyFrom(%q)",
	"value":           "kafka.ValueFrom(%q)",
	"schema":          "kafka.Column for %s",
	"session-timeout": "kafka.SessionTimeout(%s)",
	"repartition":     "kafka.Repartition%.0s",
	"stop-at-end":     "kafka.StopAtEnd%.0s",
}

// OfTopic names a setting of a Kafka topic, given as it is written in the topic's address.
func OfTopic(name, value string) string {
	switch {
	case NamesFlags() && name == "schema":
		return "--schema " + value
	case NamesFlags():
		return name + "=" + value
	case name == "start":
		return startOption(value)
	}
	return fmt.Sprintf(topicOptions[name], value)
}

func startOption(start string) string {
	group, isGroup := strings.CutPrefix(start, "committed:")
	switch {
	case isGroup:
		return fmt.Sprintf("kafka.StartAtCommitted(%q)", group)
	case start == "latest":
		return "kafka.StartAtLatest"
	case start == "earliest":
		return "the default start"
	}
	return fmt.Sprintf("kafka.StartAt(%s)", start)
}
