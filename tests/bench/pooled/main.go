// Pooled runs fifty small pipelines at once in a pool of two workers, and checks their results. Usage: pooled [-no-compile] TARGET.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/window"
)

const (
	pipelines = 50
	seconds   = 20
	sensors   = 100
)

type reading struct {
	Sensor int
	Temp   float64
	Time   time.Time
}

type result struct{ Mean float64 }

// runPipeline gives each window one reading of the pipeline's own temperature.
func runPipeline(ctx context.Context, py *bridge.Python, inbox *engine.Inbox[reading], temp float64) error {
	var means []result
	windows := engine.From(inbox).EventTime("Time").KeyBy("Sensor").Window(window.Tumbling(time.Second))
	if err := windows.Aggregate(py.Aggregate(flag.Arg(0)).On("Temp").As("mean")).To(engine.Collect(&means)).Run(ctx); err != nil {
		return err
	}
	if !slices.Equal(means, slices.Repeat([]result{{temp}}, seconds*sensors)) {
		return fmt.Errorf("the pipeline of %g has other results, %d of them", temp, len(means))
	}
	return nil
}

// feed ends no pipeline before all have had their rows.
func feed(ctx context.Context, inboxes []*engine.Inbox[reading]) error {
	for second := range int64(seconds) {
		for i, inbox := range inboxes {
			for sensor := range sensors {
				if err := inbox.Push(ctx, reading{sensor, float64(i), time.Unix(second, 0)}); err != nil {
					return err
				}
			}
		}
	}
	time.Sleep(time.Second) // Memory is sampled.
	for _, inbox := range inboxes {
		inbox.Close()
	}
	return nil
}

func main() {
	noCompile := flag.Bool("no-compile", false, "run all Python in the workers")
	flag.Parse()
	pool := bridge.NewPool(2, bridge.ManagedEnv())
	options := []bridge.Option{bridge.InPool(pool)}
	if *noCompile {
		options = append(options, bridge.NoCompile())
	}
	group, ctx := errgroup.WithContext(context.Background())
	inboxes := make([]*engine.Inbox[reading], pipelines)
	for i := range inboxes {
		inboxes[i] = engine.NewInbox[reading](sensors)
		group.Go(func() error { return runPipeline(ctx, bridge.New(options...), inboxes[i], float64(i)) })
	}
	group.Go(func() error { return feed(ctx, inboxes) })
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	if err := pool.Close(); err != nil {
		log.Fatal(err)
	}
}
