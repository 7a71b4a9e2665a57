package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/transom/transom/engine"
)

// An ending is that of a run that has not failed.
type ending struct {
	stats      engine.Stats
	took       time.Duration
	checkpoint string
	wasStopped bool
}

// print ends with the summary, and then any advice.
func (e ending) print(profiles bool, advice string) {
	if profiles {
		printProfile(e.stats.Time, e.took)
		printFallback(e.stats.Fallback)
	}
	if e.wasStopped && e.checkpoint != "" {
		fmt.Fprintf(os.Stderr, "stopped with a checkpoint in %s after %d results; run the same command to resume\n", e.checkpoint, e.stats.Out)
	}
	fmt.Fprintln(os.Stderr, e.summary()+advice)
}

func (e ending) summary() string {
	stats := e.stats
	text := fmt.Sprintf("%d rows in", stats.In)
	if stats.Added > 0 {
		text += fmt.Sprintf(" + %d from flat maps", stats.Added)
	}
	text += fmt.Sprintf(" = %d used + %d filtered + %d late + %d rejected", stats.Used, stats.Filtered, stats.Late, stats.Rejected)
	left := stats.In + stats.Added - stats.Used - stats.Filtered - stats.Late - stats.Rejected
	if e.wasStopped && left > 0 {
		text += fmt.Sprintf(" + %d left in flight", left)
	}
	if stats.DroppedWindows > 0 || stats.LostRows > 0 {
		text += fmt.Sprintf("; %d windows dropped, %d rows lost", stats.DroppedWindows, stats.LostRows)
	}
	return text + fmt.Sprintf("; %d results in %s", stats.Out, e.took.Round(time.Millisecond))
}

func printProfile(spent map[string]time.Duration, took time.Duration) {
	fmt.Fprintln(os.Stderr, "time by task, as a share of the run (tasks overlap):")
	for _, task := range slices.SortedFunc(maps.Keys(spent), func(a, b string) int { return cmp.Compare(spent[b], spent[a]) }) {
		fmt.Fprintf(os.Stderr, "%9.3fs %4.0f%%  %s\n", spent[task].Seconds(), 100*spent[task].Seconds()/took.Seconds(), task)
	}
}

func printFallback(shares map[string]float64) {
	if len(shares) > 0 {
		fmt.Fprintln(os.Stderr, "rows of compiled functions that fell back to Python:")
	}
	for _, function := range slices.Sorted(maps.Keys(shares)) {
		fmt.Fprintf(os.Stderr, "%15.2f%%  %s\n", 100*shares[function], function)
	}
}
