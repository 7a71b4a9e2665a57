package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/transom/transom/engine/enginetest"
)

func TestReadingsAreSafeReadableAndMissed(t *testing.T) {
	h := enginetest.New(t)
	readings := enginetest.NewInput[reading](h)
	medians := enginetest.NewOutput[median]()
	alerts := enginetest.NewOutput[alert]()
	job, open := newJob(readings, 5*time.Minute, medians, alerts)
	h.Start(job)
	began := h.Now()
	minute := began.Add(time.Minute)

	readings.Push(reading{"attic", 20, began}, reading{"cellar", 9, began})
	h.Advance(30 * time.Second)
	receipt, err := readings.Inbox().Submit(t.Context(), reading{"attic", 23, h.Now()})
	require.NoError(t, err)
	require.NoError(t, receipt.Wait(t.Context()))
	h.Crash()
	h.Resume()

	soFar, err := open.Get(t.Context(), "attic")
	require.NoError(t, err)
	assert.Equal(t, []median{{"attic", minute, 21.5}}, soFar)
	assert.Empty(t, medians.Take())
	h.Watermark(minute)
	assert.Equal(t, []median{{"attic", minute, 21.5}, {"cellar", minute, 9}}, medians.Take())

	h.SetClock(began.Add(5*time.Minute - time.Millisecond))
	assert.Empty(t, alerts.Take())
	h.Advance(time.Millisecond)
	assert.Equal(t, []alert{{"cellar", began}}, alerts.Take())
	h.Advance(time.Hour)
	assert.Equal(t, []alert{{"attic", began.Add(30 * time.Second)}}, alerts.Take())
}
