package main

import (
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/process"
)

// These are the twins of the classes in silence.py.

type sample struct {
	Sensor string
	Temp   float64
	TS     int64
}

var deadline = process.NewState[int64]("deadline")

func resetTimer(_ string, c *process.Context, _ sample) ([]int64, error) {
	if before, found := deadline.Get(c); found {
		c.DeleteTimer(process.EventTime, before)
	}
	c.SetTimer(process.EventTime, c.Time+1000)
	deadline.Set(c, c.Time+1000)
	return nil, nil
}

func setReminder(_ string, c *process.Context, _ sample) ([]int64, error) {
	c.SetTimer(process.EventTime, c.Time+1e9)
	return nil, nil
}

func reportTimer(_ string, c *process.Context, _ process.Domain) ([]int64, error) {
	deadline.Clear(c)
	return []int64{c.Time}, nil
}

func timers(input, output string, onRow func(string, *process.Context, sample) ([]int64, error)) {
	run(engine.From(file.Source(input)).EventTime("ts", engine.OutOfOrder(time.Second)).KeyBy("sensor").
		Process(process.Func(onRow, reportTimer, deadline), engine.AsResults()).To(file.Sink(output)))
}
