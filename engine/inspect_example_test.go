package engine_test

import (
	"fmt"
	"os"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

func ExampleInspect() {
	dir, err := os.MkdirTemp("", "state")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	means := engine.From(engine.Slice(readings)).EventTime("Time").KeyBy("Sensor").
		Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Avg("Temp").As("mean"))
	check(means.To(file.Sink(dir+"/means.csv")).Run(ctx, engine.Checkpoint(dir+"/state")))

	found, err := engine.Inspect(ctx, dir+"/state")
	check(err)
	latest := found[0]
	fmt.Println("finished:", latest.Finished)
	for _, split := range latest.Splits {
		fmt.Println(split.Name, "reached", split.LatestTime)
	}
	for _, operator := range latest.Operators {
		for name, function := range operator.Aggregates {
			fmt.Println(name, "=", function)
		}
	}
	// Output:
	// finished: true
	// slice reached 2024-03-01 09:01:00 +0000 UTC
	// mean = avg(Temp)
}
