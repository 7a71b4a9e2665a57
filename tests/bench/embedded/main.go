// Embedded holds the benchmark's jobs that need the Go API. Usage: embedded [-no-compile] JOB INPUT OUTPUT [TARGET].
// A job that times itself prints its figure.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"syscall"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge"
	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/engine/file"
	"github.com/transom/transom/window"
)

type total struct {
	sum   float64
	count int
}

type average struct{}

func (average) CreateAccumulator() total          { return total{} }
func (average) Add(temp float64, acc total) total { return total{acc.sum + temp, acc.count + 1} }
func (average) GetResult(acc total) float64       { return acc.sum / float64(acc.count) }
func (average) Merge(a, b total) total            { return total{a.sum + b.sum, a.count + b.count} }

var py = bridge.New(bridge.ManagedEnv())

func means(source engine.Source, size, bound time.Duration, mean aggregate.Spec) engine.Results {
	return engine.From(source).EventTime("ts", engine.OutOfOrder(bound), engine.TimeUnit(time.Millisecond)).KeyBy("sensor").
		Window(window.Tumbling(size)).Aggregate(mean.On("temp").As("avg"))
}

func run(job engine.Job, options ...engine.RunOption) {
	if err := job.Run(context.Background(), options...); err != nil {
		log.Fatal(err)
	}
}

// inMemory prints rows a second, from the first result to the last, so that no start-up counts.
func inMemory(input, output, target string) {
	var records, results []arrow.Record
	run(engine.From(file.Source(input)).To(engine.EachRecord(func(r arrow.Record) error { records = append(records, r); return nil })))
	var monitor engine.Monitor
	var began, ended time.Time
	var before int64
	run(means(engine.Records(records...), 5*time.Second, time.Second, py.Aggregate(target)).To(engine.EachRecord(func(r arrow.Record) error {
		ended = time.Now()
		results = append(results, r)
		if began.IsZero() {
			began = ended
			before = monitor.Stats().Used
		}
		return nil
	})), engine.Watch(&monitor))
	fmt.Println(float64(monitor.Stats().Used-before) / ended.Sub(began).Seconds())
	run(engine.From(engine.Records(results...)).To(file.Sink(output)))
}

type reading struct {
	Sensor int     `json:"sensor"`
	Temp   float64 `json:"temp"`
	TS     int64   `json:"ts"`
}

type result struct {
	WindowEnd time.Time
	Avg       float64
}

// pushSteadily pushes 100,000 rows a second on 1,000 keys, for six seconds. began must have room for the time of the first.
func pushSteadily(inbox *engine.Inbox[reading], began chan<- time.Time) {
	defer inbox.Close()
	_ = inbox.Ready(context.Background())
	start := time.Now()
	began <- start
	for row := range 600_000 {
		if row%100 == 0 {
			time.Sleep(time.Until(start.Add(time.Duration(row/100) * time.Millisecond)))
		}
		_ = inbox.Push(context.Background(), reading{row % 1000, 1, int64(row / 100)})
	}
}

func printPercentile99(delays []time.Duration) {
	slices.Sort(delays)
	fmt.Println(delays[len(delays)*99/100].Seconds())
}

// latency prints the 99th percentile, in seconds, of the time from when a row that closes a window is due to
// each of that window's results. The windows last 100 ms.
func latency(target string) {
	inbox := engine.NewInbox[reading](4096)
	began := make(chan time.Time, 1)
	go pushSteadily(inbox, began)
	var start time.Time
	var delays []time.Duration
	run(means(inbox, 100*time.Millisecond, 0, py.Aggregate(target)).To(engine.Each(func(r result) error {
		if start.IsZero() {
			start = <-began
		}
		delays = append(delays, time.Since(start)-time.Duration(r.WindowEnd.UnixMilli())*time.Millisecond)
		return nil
	})))
	printPercentile99(delays)
}

// replacement kills the worker halfway, and prints the longest wait for results, in seconds.
func replacement(input, target string) {
	var pid int
	var last time.Time
	var longest time.Duration
	seen := 0
	rows := engine.From(file.Source(input)).EventTime("ts", engine.OutOfOrder(time.Second)).KeyBy("sensor").Window(window.Tumbling(5 * time.Second))
	run(rows.Aggregate(py.Aggregate(target).On("temp").As("pid")).To(engine.Each(func(r struct{ Pid int }) error {
		seen++
		if seen > 1 {
			longest = max(longest, time.Since(last))
		}
		pid = r.Pid
		last = time.Now()
		if seen == 50_000 {
			return syscall.Kill(pid, syscall.SIGKILL)
		}
		return nil
	})), engine.Parallelism(1))
	fmt.Println(longest.Seconds())
}

// pause prints the mean pause, in seconds, of checkpoints that each find 1,000 of a million live keys changed.
func pause(folder, target string) {
	inbox := engine.NewInbox[reading](4096)
	var monitor engine.Monitor
	stop := make(chan struct{})
	go func() {
		defer close(stop)
		push := func(keys int) {
			for key := range keys {
				_ = inbox.Push(context.Background(), reading{key, 1, 0})
			}
			time.Sleep(1500 * time.Millisecond)
		}
		paused := func() time.Duration { return monitor.Stats().Time["checkpoint pauses"] }
		push(1_000_000)
		time.Sleep(5 * time.Second)
		before := paused()
		for range 3 {
			push(1000)
		}
		fmt.Println((paused() - before).Seconds() / 3)
	}()
	run(means(inbox, time.Hour, 0, py.Aggregate(target)).To(engine.Collect(new([]result))),
		engine.Watch(&monitor), engine.StopOn(stop), engine.Checkpoint(folder), engine.CheckpointEvery(time.Second))
}

func main() {
	noCompile := flag.Bool("no-compile", false, "run all Python in the worker")
	flag.Parse()
	if *noCompile {
		py = bridge.New(bridge.ManagedEnv(), bridge.NoCompile())
	}
	job := flag.Arg(0)
	input := flag.Arg(1)
	output := flag.Arg(2)
	target := flag.Arg(3)
	switch job {
	case "function":
		run(means(file.Source(input), 5*time.Second, time.Second, aggregate.Of(average{})).To(file.Sink(output)))
	case "built-in":
		run(means(file.Source(input), 5*time.Second, time.Second, aggregate.Avg("temp")).To(file.Sink(output)))
	case "memory":
		inMemory(input, output, target)
	case "latency":
		latency(target)
	case "read latency":
		readLatency(target)
	case "read", "unread":
		whileRead(input, output, target, job == "read")
	case "replacement":
		replacement(input, target)
	case "silence":
		timers(input, output, resetTimer)
	case "reminders":
		timers(input, output, setReminder)
	case "pause":
		pause(output, target)
	}
}
