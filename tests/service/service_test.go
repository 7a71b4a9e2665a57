// Package service_test tries what a Go service has around its job: live reads, receipts and commits.
package service_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/tests/internal/harness"
	"github.com/transom/transom/window"
)

func TestMain(m *testing.M) {
	if folder := os.Getenv(victimVariable); folder != "" {
		beVictim(folder)
	}
	harness.Main(m)
}

type event struct {
	Key   string
	At, V int64
}

type sum struct {
	Key string
	Sum int64
}

func keyed(source engine.Source, options ...engine.TimeOption) engine.Stream {
	return engine.From(source).EventTime("At", options...).KeyBy("Key")
}

func sums(stream engine.Stream) engine.Results {
	return stream.Window(window.Tumbling(time.Minute)).Aggregate(aggregate.Sum("V").As("sum"))
}

func discard() engine.Sink { return engine.Each(func(map[string]any) error { return nil }) }

// start runs a job in the background, and returns the function that waits for its outcome.
func start(ctx context.Context, job engine.Job, options ...engine.RunOption) (wait func() error) {
	ended := make(chan error, 1)
	go func() { ended <- job.Run(ctx, options...) }()
	return func() error { return <-ended }
}
