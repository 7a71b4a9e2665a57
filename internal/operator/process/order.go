package process

import (
	"cmp"
	"slices"

	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/internal/flow"
	"github.com/transom/transom/internal/processing"
)

// A sequence has the calls of a round in the order in which a single shard would have made them.
type sequence struct {
	calls []call
	// marks has the round's watermarks, each with the number of calls before it.
	marks []flow.Mark
	// places has, by shard, where each of its calls stands.
	places [][]uint32
}

type call struct {
	slot aggregate.Slot
	// row is noRow for a timer.
	row  int32
	time int64
}

const noRow = -1

type shardTimer struct {
	processing.Fired
	shard, number int
}

func (s *stage) sequenceOf(r *round, results []processing.Results) sequence {
	q := sequence{marks: slices.Clone(r.batch.Marks), places: make([][]uint32, len(results))}
	var fired []shardTimer
	for shard, result := range results {
		rows := len(r.parts[shard].Rows)
		q.places[shard] = make([]uint32, rows+len(result.Fired))
		fired = slices.Grow(fired, len(result.Fired))
		for i, timer := range result.Fired {
			fired = append(fired, shardTimer{timer, shard, rows + i})
		}
	}
	if len(results) > 1 {
		slices.SortFunc(fired, func(a, b shardTimer) int {
			return cmp.Or(cmp.Compare(a.Passed, b.Passed), a.Rank.Compare(b.Rank), a.number-b.number)
		})
	}
	q.calls = make([]call, 0, r.batch.Len()+len(fired))
	taken := make([]int, len(results))
	row := 0
	for passed := range uint32(len(r.whole.Watermarks)) {
		for ; len(fired) > 0 && fired[0].Passed == passed; fired = fired[1:] {
			timer := fired[0]
			q.add(timer.shard, timer.number, call{s.wholeSlot(timer.shard, timer.Slot), noRow, timer.Time})
		}
		if passed > 0 {
			q.marks[passed-1].Row = len(q.calls)
		}
		for ; row < r.batch.Len() && r.whole.Passed[row] == passed; row++ {
			slot := r.whole.Slots[row]
			shard := int(slot) % len(results)
			q.add(shard, taken[shard], call{slot, int32(row), timeOfRow(r.whole, row)})
			taken[shard]++
		}
	}
	return q
}

func (q *sequence) add(shard, number int, c call) {
	q.places[shard][number] = uint32(len(q.calls))
	q.calls = append(q.calls, c)
}

// timeOfRow gives a row that has no time one that is not late, for a stream that is connected to one with times.
func timeOfRow(step *processing.Step, row int) int64 {
	if step.Times != nil {
		return step.Times[row]
	}
	return max(0, min(step.Watermarks[step.Passed[row]], flow.Never-1)+1)
}
