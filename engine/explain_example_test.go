package engine_test

import (
	"fmt"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

func ExampleJob_Explain() {
	means := engine.From(file.Source("readings.csv")).EventTime("ts").KeyBy("sensor").
		Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("temp").As("mean")).Named("means")
	plan, err := means.To(file.Sink("means.csv")).And(means.Late().To(file.Sink("late.csv"))).Explain()
	if err != nil {
		panic(err)
	}
	fmt.Print(plan)
	// Output:
	// 1  source readings.csv  [id source]
	// 2  event time from ts
	// 3  key by sensor
	// 4  window tumbling:1m0s, in Go  [id means]
	//      mean = avg(temp)
	// 5  sink means.csv
	// 6  sink late.csv, from 4 (late)
}
