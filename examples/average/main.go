// Average is PyFlink's best-known aggregate, fed with Go structs and read back into Go structs.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/window"
)

//go:embed average.py
var python embed.FS

type event struct {
	Name   string
	Number int
	Millis int64
}

type mean struct {
	Name        string
	WindowStart time.Time
	Average     float64
}

func main() {
	events := []event{{"a", 1, 1000}, {"b", 10, 2000}, {"a", 2, 4999}, {"a", 6, 5000}, {"b", 20, 7000}, {"b", 25, 9000}}
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	var means []mean
	err := engine.From(engine.Slice(events)).
		EventTime("Millis", engine.TimeUnit(time.Millisecond)).
		KeyBy("Name").
		Window(window.Tumbling(5 * time.Second)).
		Aggregate(py.Aggregate("average.py:AverageAggregate").On("Name", "Number").As("average")).
		To(engine.Collect(&means)).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range means {
		fmt.Println(m.WindowStart.Format(time.TimeOnly), m.Name, m.Average)
	}
}
