// Package compiled runs translated Python functions in the host. It makes their arguments from Arrow columns and
// their results into columns, exactly as the worker would, and leaves to the worker whatever it cannot.
package compiled

import (
	"time"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/stats"
)

// Report adds to the run's statistics the rows that a function ran compiled, the time that they took, and
// the rows that fell back to the worker.
func Report(host *aggregate.Host, function string, ran, fellBack int, spent time.Duration) {
	host.Count(function, stats.CompiledRows, int64(ran))
	host.Count(function, stats.FallbackRows, int64(fellBack))
	if spent > 0 {
		host.Spend(function+" (compiled)", spent)
	}
}

// WarnOfDifference says that a function is no longer compiled, since Python gave another answer.
func WarnOfDifference(host *aggregate.Host, function, difference string) {
	host.Logger.Warn(function + ": it runs in Python from here on, since its compiled form differs: " + difference)
}
