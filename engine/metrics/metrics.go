// Package metrics gives a run's statistics to Prometheus.
//
// Give engine.Watch a monitor, and then serve it with [Handler], or add its [Collector] to a registry of your own.
package metrics

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/transom/transom/engine"
	"github.com/transom/transom/window"
)

// Handler serves the statistics of a monitor, and nothing else.
func Handler(monitor *engine.Monitor) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(Collector(monitor))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Collector is for a program that has a registry of its own.
func Collector(monitor *engine.Monitor) prometheus.Collector { return collector{monitor} }

type collector struct{ monitor *engine.Monitor }

// Describe names nothing, since the metrics come and go with splits and functions.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	// labels holds names and values in turn.
	give := func(name, help string, value float64, labels ...string) {
		kind := prometheus.GaugeValue
		named := prometheus.Labels{}
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		for i := 0; i < len(labels); i += 2 {
			named[labels[i]] = strings.ToValidUTF8(labels[i+1], "\uFFFD")
		}
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc("transom_"+name, help, nil, named), kind, value)
	}
	s := c.monitor.Stats()
	for fate, rows := range map[string]int64{"in": s.In, "used": s.Used, "filtered": s.Filtered, "late": s.Late, "rejected": s.Rejected, "out": s.Out} {
		give("rows_total", "Rows, by what became of them.", float64(rows), "fate", fate)
	}
	for name, split := range s.Splits {
		give("split_lag", "Offsets that a split has yet to read.", float64(split.Lag), "split", name)
		if split.Watermark != window.MinTime {
			give("split_watermark_seconds", "A split's watermark, since the epoch.", float64(split.Watermark)/1000, "split", name)
		}
	}
	for task, spent := range s.Time {
		give("task_seconds_total", "Time spent in a Python function or another task.", spent.Seconds(), "task", task)
	}
	for counter, count := range s.Counters {
		give("function_counter", "A counter of PyFlink's metric group, which may also go down.", float64(count), "function", counter.Function, "name", counter.Name)
	}
	give("live_windows", "Windows and panes that hold state.", float64(s.LiveWindows))
	give("dropped_windows_total", "Windows that were dropped for a failure in a function.", float64(s.DroppedWindows))
	give("lost_rows_total", "The rows of those windows, once for each.", float64(s.LostRows))
	give("worker_peak_bytes", "The summed peak resident memory of the Python workers.", float64(s.WorkerBytes))
	give("worker_restarts_total", "Python workers that were replaced.", float64(s.WorkerRestarts))
	if !s.Checkpointed.IsZero() {
		give("checkpoint_age_seconds", "The age of the latest checkpoint.", time.Since(s.Checkpointed).Seconds())
		give("checkpoint_bytes", "The size of the latest checkpoint.", float64(s.CheckpointBytes))
	}
}
