// Avgtemp prints one retract stream four times: through the table chain and through SQL, with avgTemp in
// Python and then in Go.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/sql"
)

//go:embed avgtemp.py
var python embed.FS

type reading struct {
	ID   string  `transom:"id"`
	Temp float64 `transom:"temp"`
}

type total struct{ sum, count float64 }

type avgTemp struct{}

func (avgTemp) CreateAccumulator() total          { return total{} }
func (avgTemp) Add(temp float64, acc total) total { return total{acc.sum + temp, acc.count + 1} }
func (avgTemp) GetResult(acc total) float64       { return acc.sum / acc.count }
func (avgTemp) Merge(a, b total) total            { return total{a.sum + b.sum, a.count + b.count} }

type change struct {
	Op, ID  string
	AvgTemp float64
}

func show(title string, table sql.Table) {
	var changes []change
	if err := table.RetractStream().To(engine.Collect(&changes)).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%-14s %v\n", title, changes)
}

func showBoth(language string, function aggregate.Spec) {
	readings := []reading{{"attic", 20}, {"cellar", 11}, {"attic", 23}}
	catalog := sql.NewCatalog().Table("sensor", engine.From(engine.Slice(readings))).Aggregate("avgTemp", function)
	show(language+", chain:", catalog.From("sensor").GroupBy("id").Aggregate("avgTemp(temp) as avgtemp").Select("id, avgtemp"))
	show(language+", SQL:", catalog.Query("select id, avgTemp(temp) as avgtemp from sensor group by id"))
}

func main() {
	showBoth("Python", bridge.New(bridge.ManagedEnv(), bridge.FS(python)).Aggregate("avgtemp.py:AvgTemp"))
	showBoth("Go", aggregate.Of(avgTemp{}))
}
