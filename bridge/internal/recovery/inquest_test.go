package recovery

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/transom/transom/bridge/internal/process"
	"github.com/transom/transom/engine/aggregate"
)

func deathAt(position int) *process.Death {
	return &process.Death{Call: process.Call{Function: "f", Position: position}}
}

func hangAt(position int) *process.Death {
	death := deathAt(position)
	death.Hung = time.Second
	return death
}

// Workers die at random calls of one request. The model looks back over all the deaths each time.
func TestAnInquestEndsAsItsWholeHistorySays(t *testing.T) {
	endings := map[string]int{}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		calls := 2 + random.IntN(30)
		request := &entry{}
		q := newInquest(&process.Death{})
		var positions []int
		var verdict error
		for verdict == nil {
			require.Equal(t, len(positions) > 0, q.wantsTrace(), "seed %d", seed)
			position := random.IntN(calls)
			positions = append(positions, position)
			verdict = q.hear(loss{err: deathAt(position), entry: request})

			ending := endingAfter(positions)
			endings[ending]++
			if ending == "" {
				require.NoError(t, verdict, "seed %d", seed)
			} else {
				require.ErrorContains(t, verdict, ending, "seed %d", seed)
			}
			require.Equal(t, ending == "every worker", request.outcome != nil, "seed %d", seed)
		}
	}
	require.Len(t, endings, 3)
}

func endingAfter(positions []int) string {
	count := len(positions)
	if count > 1 && positions[count-1] == positions[count-2] {
		return "every worker"
	}
	firstAtFurthest := 0
	for i, position := range positions {
		if position > positions[firstAtFurthest] {
			firstAtFurthest = i
		}
	}
	if count-firstAtFurthest >= fruitlessTries {
		return "no progress"
	}
	return ""
}

func TestAnswersBetweenDeathsAreProgress(t *testing.T) {
	q := newInquest(nil)
	for range 3 * fruitlessTries {
		require.NoError(t, q.hear(loss{err: deathAt(0), entry: &entry{}, answeredMore: true}))
	}
}

func TestLossesBeforeTheLogBlameNoCall(t *testing.T) {
	for _, lost := range []error{deathAt(0), errors.New("lost the connection")} {
		q := newInquest(nil)
		for range fruitlessTries - 1 {
			require.NoError(t, q.hear(loss{err: lost}))
		}
		verdict := q.hear(loss{err: lost})
		require.ErrorContains(t, verdict, "no progress")
		require.ErrorIs(t, verdict, lost)
	}
}

func TestAHangIsTriedOnlyOnceMore(t *testing.T) {
	request := &entry{}
	q := newInquest(hangAt(0))
	require.True(t, q.wantsTrace())
	require.ErrorContains(t, q.hear(loss{err: hangAt(7), entry: request}), "every worker")
	var failure *aggregate.Error
	require.ErrorAs(t, request.outcome.err, &failure)
	require.Equal(t, 7, failure.Position)

	require.ErrorContains(t, newInquest(hangAt(0)).hear(loss{err: hangAt(0)}), "no progress")

	q = newInquest(hangAt(0))
	require.NoError(t, q.hear(loss{err: deathAt(1), entry: request}))
	require.NoError(t, q.hear(loss{err: hangAt(2), entry: request}))
}
