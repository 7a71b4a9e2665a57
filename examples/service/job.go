package main

import (
	"embed"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/process"
	"github.com/transom/transom/window"
)

//go:embed median.py
var python embed.FS

type reading struct {
	Sensor string    `json:"sensor"`
	Temp   float64   `json:"temp"`
	Time   time.Time `json:"time"`
}

type median struct {
	Sensor    string    `json:"sensor"`
	WindowEnd time.Time `json:"window_end"`
	Median    float64   `json:"median"`
}

type alert struct {
	Sensor      string    `json:"sensor"`
	SilentSince time.Time `json:"silent_since"`
}

// newJob returns the job, and a view of the minutes that are still open.
func newJob(source engine.Source, patience time.Duration, medians, alerts engine.Sink) (engine.Job, engine.View[string, median]) {
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	readings := engine.From(source).
		EventTime("time", engine.OutOfOrder(2*time.Second), engine.MaxAhead(time.Hour)).
		KeyBy("sensor")
	minutes := readings.Window(window.Tumbling(time.Minute)).
		Aggregate(py.Aggregate("median.py:Median").On("temp").As("median"))
	job := minutes.To(medians).And(readings.Process(silence(patience)).To(alerts))
	return job, engine.NewView[string, median](minutes)
}

// silence gives one alert when a sensor has sent nothing for a while. It goes by the clock, since all may fall silent at once.
func silence(patience time.Duration) process.Spec {
	deadline := process.NewState[int64]("deadline")
	onReading := func(_ string, c *process.Context, _ reading) ([]alert, error) {
		c.DeleteTimer(process.ProcessingTime, *deadline.Of(c))
		deadline.Set(c, c.Now.Add(patience).UnixMilli())
		c.SetTimer(process.ProcessingTime, *deadline.Of(c))
		return nil, nil
	}
	onTimer := func(sensor string, c *process.Context, _ process.Domain) ([]alert, error) {
		heard := time.UnixMilli(*deadline.Of(c)).Add(-patience).UTC()
		deadline.Clear(c)
		return []alert{{sensor, heard}}, nil
	}
	return process.Func(onReading, onTimer, deadline)
}
