// Command analyst is a service that feeds a PyFlink job of someone else's, and takes its results as Go values.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/bridge/script"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
)

//go:embed job.py
var python embed.FS

type order struct {
	Shop   string `json:"shop"`
	Second int    `json:"second"`
	Cents  int64  `json:"cents"`
	Paid   bool   `json:"paid"`
}

type peak struct {
	Shop   string
	Minute int
	Euros  float64
}

func larger(a, b int64) int64 { return max(a, b) }

func show(p peak) error {
	_, err := fmt.Printf("minute %d: %s sold for %.2f EUR\n", p.Minute, p.Shop, p.Euros)
	return err
}

func main() {
	ctx := context.Background()
	orders := engine.NewInbox[order](1024)
	go feed(ctx, orders)

	job := script.New(bridge.New(bridge.ManagedEnv(), bridge.FS(python)), "job.py",
		script.Source("orders", orders),
		script.Aggregate("largest", aggregate.Reduce(larger).On("cents")),
		script.Sink("peaks", engine.Each(show)),
	)
	if err := job.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

// feed stands for the service's handlers.
func feed(ctx context.Context, orders *engine.Inbox[order]) {
	defer orders.Close()
	for _, placed := range []order{
		{"oslo", 5, 1250, true}, {"oslo", 20, 9900, false}, {"oslo", 41, 3000, true}, {"rome", 58, 450, true}, {"rome", 75, 800, true},
	} {
		if orders.Push(ctx, placed) != nil {
			return // Run has the reason.
		}
	}
}
