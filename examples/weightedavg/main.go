// Weightedavg uses one table-style Python aggregate in a group, in sessions and in a bounded OVER.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"time"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/engine/sql"
)

//go:embed weighted.py
var python embed.FS

type trade struct {
	Stock  string    `transom:"stock"`
	Price  float64   `transom:"price"`
	Shares int       `transom:"shares"`
	Time   time.Time `transom:"ts"`
}

var queries = []string{
	"SELECT stock, WeightedAvg(price, shares) AS mean FROM trades GROUP BY stock",
	`SELECT stock, SESSION_START(ts, INTERVAL '1' MINUTE) AS began, WeightedAvg(price, shares) AS mean
FROM trades GROUP BY stock, SESSION(ts, INTERVAL '1' MINUTE)`,
	`SELECT stock, ts, WeightedAvg(price, shares) OVER w AS mean
FROM trades WINDOW w AS (PARTITION BY stock ORDER BY ts ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)`,
}

func main() {
	at := func(second int) time.Time { return time.Date(2024, 3, 1, 9, 0, second, 0, time.UTC) }
	// The third trade arrives out of order, and joins the sessions of the first two.
	trades := []trade{{"ACME", 10, 1, at(0)}, {"ACME", 16, 1, at(100)}, {"ACME", 13, 2, at(50)}, {"ACME", 20, 4, at(400)}}
	py := bridge.New(bridge.ManagedEnv(), bridge.FS(python))
	catalog := sql.NewCatalog().
		Table("trades", engine.From(engine.Slice(trades)).EventTime("ts", engine.OutOfOrder(time.Minute))).
		Aggregate("WeightedAvg", py.Aggregate("weighted.py:WeightedAvg"))
	for _, query := range queries {
		fmt.Printf("\n%s\n", query)
		if err := catalog.Query(query).Final().To(file.Stdout()).Run(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}
