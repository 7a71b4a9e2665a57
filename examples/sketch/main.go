// Sketch estimates distinct visitors with the third-party package datasketches, whose sketch stays in the
// worker as a live object.
package main

import (
	"context"
	"embed"
	"log"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

//go:embed visitors.py
var python embed.FS

type visit struct {
	Visitor int
	Time    time.Time
}

// visits makes two hours of them: 5,000 visitors in the first, and 10,000 in the second.
func visits(yield func(visit) bool) {
	start := time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
	for i := range 72_000 {
		if !yield(visit{i % (5000 * (1 + i/36_000)), start.Add(time.Duration(i) * 100 * time.Millisecond)}) {
			return
		}
	}
}

func main() {
	py := bridge.New(bridge.Requirements("datasketches"), bridge.FS(python))
	err := engine.From(engine.Iterator(visits)).
		EventTime("Time").
		WindowAll(window.Tumbling(time.Hour)).
		Aggregate(py.Aggregate("visitors.py:DistinctVisitors").On("Visitor").As("visitors"), aggregate.Count().As("visits")).
		To(file.Stdout()).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
}
