package engine_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

type reading struct {
	Sensor string
	Temp   float64
	Time   time.Time
}

var (
	nine     = time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
	readings = []reading{{"attic", 20, nine}, {"attic", 22, nine.Add(time.Second)}, {"attic", 30, nine.Add(time.Minute)}, {"attic", 5, nine}}
	ctx      = context.Background()
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	var means []struct {
		Sensor      string
		WindowStart time.Time
		Mean        float64
	}
	var late []reading
	results := engine.From(engine.Slice(readings)).
		EventTime("Time", engine.OutOfOrder(0)).
		KeyBy("Sensor").
		Window(window.Tumbling(time.Minute)).
		Aggregate(aggregate.Avg("Temp").As("mean"))
	err := results.To(engine.Collect(&means)).And(results.Late().To(engine.Collect(&late))).Run(ctx)
	check(err)
	fmt.Println(means[0].Mean, means[1].Mean, late[0].Temp)
	// Output: 21 30 5
}

func ExampleWindowedStream_Process() {
	previous := aggregate.KeyState[float64]("previous").TTL(24 * time.Hour)
	rise := aggregate.Process(func(sensor string, c *aggregate.Context, highs []float64) ([]string, error) {
		text := fmt.Sprintf("%s %+g", sensor, highs[0]-*previous.Of(c))
		*previous.Of(c) = highs[0]
		return []string{text}, nil
	}, previous)
	var rises []struct{ Result string }
	check(engine.From(engine.Slice(readings)).EventTime("Time").KeyBy("Sensor").Window(window.Tumbling(time.Minute)).
		Process(rise, aggregate.Max("Temp")).To(engine.Collect(&rises)).Run(ctx))
	fmt.Println(rises)
	// Output: [{attic +22} {attic +8}]
}

func ExampleInbox() {
	inbox := engine.NewInbox[reading](1024)
	go func() {
		defer inbox.Close()
		for _, r := range readings {
			check(inbox.Push(ctx, r))
		}
	}()
	check(engine.From(inbox).WindowAll(window.Count(2)).Aggregate(aggregate.Sum("Temp")).To(engine.Each(func(row struct{ Sum float64 }) error {
		fmt.Println(row.Sum)
		return nil
	})).Run(ctx))
	// Output:
	// 42
	// 35
}
