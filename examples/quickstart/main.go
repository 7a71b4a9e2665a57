// Quickstart runs a Python aggregate and a Go aggregate side by side, on three days of New York's weather.
package main

import (
	"bytes"
	"context"
	"embed"
	"log"
	"math"
	"time"
	_ "time/tzdata"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

//go:embed udafs.py
var python embed.FS

//go:embed weather.csv
var weather []byte

type extremes struct{ low, high float64 }

// spread is the distance from the lowest value to the highest.
type spread struct{}

func (spread) CreateAccumulator() extremes { return extremes{math.Inf(1), math.Inf(-1)} }

func (s spread) Add(temp float64, acc extremes) extremes { return s.Merge(acc, extremes{temp, temp}) }

func (spread) GetResult(acc extremes) float64 { return math.Round((acc.high-acc.low)*10) / 10 }

func (spread) Merge(a, b extremes) extremes { return extremes{min(a.low, b.low), max(a.high, b.high)} }

func main() {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		log.Fatal(err)
	}
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	err = engine.From(file.Reader("weather.csv", bytes.NewReader(weather))).
		EventTime("time_hour").
		KeyBy("origin").
		Window(window.Days(newYork)).
		Aggregate(
			py.Aggregate("udafs.py:Average").On("temp").As("mean_python"),
			aggregate.Of(spread{}).On("temp").As("spread_go"),
			aggregate.Count().As("hours"),
		).
		To(file.Stdout(file.Format("table"))).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
}
