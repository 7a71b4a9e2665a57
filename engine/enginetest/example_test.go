package enginetest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/enginetest"
	"github.com/transom/transom/window"
)

type Reading struct {
	Sensor string
	Temp   float64
}

type Mean struct {
	Sensor string
	Mean   float64
}

func TestAMinutesMeanOutlivesARestart(t *testing.T) {
	h := enginetest.New(t)
	readings := enginetest.NewInput[Reading](h)
	means := enginetest.NewOutput[Mean]()
	h.Start(engine.From(readings).ProcessingTime().KeyBy("Sensor").
		Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("Temp").As("mean")).To(means))

	readings.Push(Reading{"attic", 20})
	h.Stop()
	h.Resume()
	readings.Push(Reading{"attic", 22})
	assert.Empty(t, means.Take())

	h.Advance(time.Minute)
	assert.Equal(t, []Mean{{"attic", 21}}, means.Take())
}
