package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/file"
)

const readInterval = 10 * time.Millisecond

// readSteadily starts a read at each interval, whether or not the last has returned. It returns how long each took, once the job has ended.
func readSteadily[K any](view engine.View[K, result], keyOf func(turn int) K) (delays []time.Duration) {
	ctx, end := context.WithCancel(context.Background())
	defer end()
	var mutex sync.Mutex
	var reads sync.WaitGroup
	for turn, ticks := 0, time.Tick(readInterval); ctx.Err() == nil; turn++ {
		<-ticks
		reads.Go(func() {
			began := time.Now()
			_, err := view.Get(context.Background(), keyOf(turn))
			if errors.Is(err, engine.ErrEnded) {
				end()
				return
			}
			if err != nil {
				log.Fatal(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			delays = append(delays, time.Since(began))
		})
	}
	reads.Wait()
	return delays
}

// readLatency prints the 99th percentile, in seconds, of the time that a read takes while rows are pushed steadily.
func readLatency(target string) {
	inbox := engine.NewInbox[reading](4096)
	began := make(chan time.Time, 1)
	go pushSteadily(inbox, began)
	results := means(inbox, time.Second, 0, py.Aggregate(target))
	var reader sync.WaitGroup
	reader.Go(func() {
		<-began
		printPercentile99(readSteadily(engine.NewView[int, result](results), func(turn int) int { return turn % 1000 }))
	})
	run(results.To(engine.Each(func(result) error { return nil })))
	reader.Wait()
}

// whileRead runs the tumbling job at full speed, with or without reads.
func whileRead(input, output, target string, isRead bool) {
	results := means(file.Source(input), 5*time.Second, time.Second, py.Aggregate(target))
	if isRead {
		go readSteadily(engine.NewView[string, result](results), func(turn int) string { return fmt.Sprint("sensor_", turn%1000) })
	}
	run(results.To(file.Sink(output)))
}
