// Package topics holds the settings of Kafka's sources and sinks that only a script's connectors give.
package topics

import "time"

// A Reset says what stands in for an offset that is not known, or that retention has deleted.
type Reset string

// The values of a Reset are those of Kafka's auto.offset.reset.
const (
	Earliest Reset = "earliest"
	Latest   Reset = "latest"
	Fail     Reset = "none"
)

// A Position has an offset in each partition of a topic: that of the first of its fields to give one.
type Position struct {
	Offsets map[int32]int64
	// Time, unless it is zero, stands for the first record whose timestamp is not before it, or else for the end.
	Time time.Time
	// Group, unless it is empty, stands for the offsets that it has committed.
	Group     string
	Otherwise Reset
}

// A Reading adds to the options of a source.
type Reading struct {
	Start Position
	// Stop is nil for an input that never ends.
	Stop *Position
	// Partitions is nil for all of them. A group cannot read only some.
	Partitions []int32
	// ReportsTo, unless it is empty, is a consumer group to which a run with no checkpoints commits how far it has read.
	ReportsTo string
	// Uncommitted makes the records of open and aborted transactions count too.
	Uncommitted bool
	// MendsText puts U+FFFD for bytes that are not UTF-8, which would otherwise make a bad row.
	MendsText bool
}

// These are what kafka.Source and kafka.Sink return. Their methods must be called before any run.
type (
	// A Reader is a source.
	Reader interface{ ReadAs(Reading) }
	// A Stamper is a sink that can make a row's event time its record's timestamp, which is otherwise the time of writing.
	Stamper interface{ StampWithEventTime() }
	// A Creator can ask the brokers to make its topic if that is absent, as Java's clients do.
	Creator interface{ CreateIfAbsent() }
)
