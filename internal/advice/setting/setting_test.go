package setting

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachCallerGetsItsOwnSpelling(t *testing.T) {
	early := Error("give %s", Encoding)
	spell := func() []string {
		return []string{
			early.Error(),
			FileColumn.With("k", "string"),
			KafkaColumn.With("it's, too", "bool"),
			Decimal.With(','),
			EventTime.With("ts"),
			EventTime.With("sent at"),
			OfTopic("key", "v"),
			OfTopic("schema", "v:bool"),
			OfTopic("repartition", "true"),
			OfTopic("start", "latest"),
			OfTopic("start", "committed:g"),
			OfTopic("start", "2024-03-01T09:00:00Z"),
		}
	}
	assert.Equal(t, []string{
		"give file.Encoding",
		`file.Column("k", "string")`,
		`kafka.Column("it's, too", "bool")`,
		"file.Decimal(',')",
		`engine.Stream.EventTime("ts")`,
		`engine.Stream.EventTime("sent at")`,
		`kafka.KeyFrom("v")`,
		"kafka.Column for v:bool",
		"kafka.Repartition",
		"kafka.StartAtLatest",
		`kafka.StartAtCommitted("g")`,
		"kafka.StartAt(2024-03-01T09:00:00Z)",
	}, spell())

	NameFlags()
	t.Cleanup(func() { namesFlags.Store(false) })
	assert.Equal(t, []string{
		"give --encoding",
		"--schema 'k:string'",
		`--schema '"it'\''s, too:bool"'`,
		"--decimal ','",
		"--time ts",
		"--time 'sent at'",
		"key=v",
		"--schema v:bool",
		"repartition=true",
		"start=latest",
		"start=committed:g",
		"start=2024-03-01T09:00:00Z",
	}, spell())
}

func TestASettingThatTheCallerLacksIsNotAdvised(t *testing.T) {
	fault := errors.New("fault")
	assert.Same(t, fault, Setting{}.Advise(fault, "give %s"))

	marked := WantsType(fault, "k", "string", "give %s")
	assert.EqualError(t, AdviseType(marked, func(string) Setting { return Setting{} }), "fault")
	advised := AdviseType(marked, func(string) Setting { return FileColumn })
	assert.EqualError(t, advised, `fault; give file.Column("k", "string")`)
	assert.ErrorIs(t, advised, fault)
}
