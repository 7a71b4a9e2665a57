// Package seeded_test draws a source, a job, a sink, a store and a series of events from a seed. Each draw must end with
// the output of a clean run, every refusal must change nothing, and every file that was there before must be intact.
//
//	TRANSOM_EVENTS  draw until so many kills and stops have hit a live process, in place of a few dozen draws
//	TRANSOM_SEED    the first seed, and the only one unless TRANSOM_EVENTS is set
//	TRANSOM_BINARY  the command to test, in place of this checkout's
//
// A seed fixes what is drawn. The row that a signal lands on is up to the machine.
package seeded_test

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/tests/internal/harness"
)

const (
	quickDraws = 30
	fullEvents = 2000
	// Draws mostly wait, for a disk, a store or a process, so several run at once.
	drawsAtOnce = 4
)

func TestMain(m *testing.M) { harness.Main(m) }

// A tally counts what has happened in all draws.
type tally struct{ draws, kills, stops, refusals, storeFaults atomic.Int64 }

func setting(t *testing.T, name string) (value int64, isSet bool) {
	text := os.Getenv(name)
	if text == "" {
		return 0, false
	}
	value, err := strconv.ParseInt(text, 10, 64)
	require.NoError(t, err, name)
	return value, true
}

func TestDrawnEventsChangeNoResult(t *testing.T) {
	first, hasSeed := setting(t, "TRANSOM_SEED")
	events, hasEvents := setting(t, "TRANSOM_EVENTS")
	var counted tally
	isWanted := func(seed int64) bool {
		hits := counted.kills.Load() + counted.stops.Load()
		switch {
		case hasEvents:
			return hits < events
		case hasSeed:
			return seed == first
		case harness.Full:
			return hits < fullEvents
		}
		return seed < quickDraws
	}
	binary := os.Getenv("TRANSOM_BINARY")
	if binary == "" {
		binary = harness.Binary(t)
	}

	var started, failed atomic.Int64
	var drawing sync.WaitGroup
	for range drawsAtOnce {
		drawing.Go(func() {
			for failed.Load() < quickDraws {
				seed := first + started.Add(1) - 1
				if !isWanted(seed) {
					return
				}
				if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newDraw(t, seed, binary, &counted).play() }) {
					failed.Add(1)
				}
			}
		})
	}
	drawing.Wait()
	t.Logf("%d draws from seed %d: %d kills, %d stops, %d refusals, %d faults of a store",
		counted.draws.Load(), first, counted.kills.Load(), counted.stops.Load(), counted.refusals.Load(), counted.storeFaults.Load())
}
