package input

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/intake"
	"github.com/transom/transom/internal/panics"
)

// credits is how many batches of a split may be on their way to the merger.
const credits = 2

// A feed is a split being read.
type feed struct {
	Split
	Abilities
	live, relays bool
	// label names the split in the statistics.
	label string
	// start is where a checkpoint left the split.
	start checkpoint.Split
	// repeated is set once a relay has given its first rows, of which start.Used were used before.
	repeated bool
	// schema and err are set once described is closed.
	described chan struct{}
	schema    *arrow.Schema
	err       error

	// inFlight has an entry for each batch that is being read or has not left the merger.
	inFlight chan struct{}
	// tickets has one for each batch that has not reached the merger.
	tickets chan ticket
	// waitingSince is when the split was asked for rows that it has not yet given.
	waitingSince atomic.Pointer[time.Time]
	// passed counts the values of an Intake that have left the merger. It ends with the split.
	passed intake.Tally
}

func newFeed(split Split, start checkpoint.Split, now time.Time) *feed {
	f := &feed{
		Split: split, Abilities: abilitiesOf(split), live: split.Live(), label: split.Name(), start: start,
		described: make(chan struct{}), inFlight: make(chan struct{}, credits), tickets: make(chan ticket, credits),
	}
	_, f.relays = split.(Relay)
	f.waitingSince.Store(&now)
	return f
}

// isStream reports whether the split cannot be read again.
func (f *feed) isStream() bool { return !f.start.Replays }

func (f *feed) describe(ctx context.Context) {
	defer close(f.described)
	if ctx.Err() != nil && !f.isStream() {
		f.err = context.Cause(ctx)
		return
	}
	f.err = panics.Guard(func() (err error) {
		f.schema, err = f.Schema(ctx)
		return err
	})
}

// dropRelayed drops the rows of a relay's first message that a checkpoint covers. It comes before any row is
// skipped, since they were counted in the whole message.
func (f *feed) dropRelayed(batch flow.Batch) flow.Batch {
	if f.repeated || f.start.Used == 0 || batch.Len() == 0 {
		return batch
	}
	f.repeated = true
	_, rest := cut(batch, min(f.start.Used, batch.Len()))
	return rest
}

// silence is how long the split has kept the run waiting. Time spent on its earlier rows never counts.
func (f *feed) silence(now time.Time) time.Duration {
	queued := len(f.inFlight)
	if since := f.waitingSince.Load(); since != nil && queued <= 1 && f.live && f.Lag() == 0 {
		return now.Sub(*since)
	}
	return 0
}
