package input

import (
	"cmp"

	"github.com/transom/transom/internal/flow"
)

// turnRows is how many rows a bounded split gives before the next is chosen. Counting rows, not
// batches, keeps their order the same at any batch size.
const turnRows = 4096

// noSplit is chosen while only silent live splits are left.
const noSplit = -1

// choose returns the split whose rows come next.
func (m *Merger) choose() int {
	best := m.chooseOutOfTurn()
	if best != noSplit {
		return best
	}
	if !m.stopping() {
		if m.turnLeft > 0 {
			return m.turn
		}
		best = m.lowestBounded()
	}
	for _, split := range m.streams {
		queue := m.queues[split]
		if queue.ended || m.stopping() && !m.mustUse(queue) {
			continue
		}
		if queue.live && len(queue.batches) == 0 && queue.Lag() == 0 {
			continue
		}
		if best == noSplit || cmp.Or(cmp.Compare(m.rank(split), m.rank(best)), split-best) < 0 {
			best = split
		}
	}
	return best
}

func (m *Merger) lowestBounded() int {
	for len(m.bounded) > 0 {
		lowest := m.bounded[0]
		ended := m.queues[lowest.Value].ended
		rank := m.rank(lowest.Value)
		if !ended && rank == lowest.Time {
			return lowest.Value
		}
		m.bounded.Pop()
		if !ended {
			lowest.Time = rank
			m.bounded.Push(lowest)
		}
	}
	return noSplit
}

func (m *Merger) rank(split int) int64 {
	switch {
	case m.Clock != nil && !m.Clock.Processing:
		return m.Clock.Greatest(split)
	case m.queues[split].live:
		return m.queues[split].lastTurn
	}
	return 0
}

// take removes rows from a split's queue: a whole batch, or as many as the pace and the split's turn allow.
func (m *Merger) take(split int) flow.Batch {
	queue := m.queues[split]
	m.turns++
	queue.lastTurn = m.turns
	batch := queue.first()
	rows := min(batch.Len(), m.reader.pace.Rows())
	switch {
	case !queue.relays: // A job that resumes within a row must make the same rows of it, which a changed one may not.
		rows = wholeRows(batch, rows)
	case len(batch.Rejected) > 0: // A count of used rows would depend on which were skipped.
		rows = batch.Len()
	}
	takesTurns := len(m.queues) > 1 && !queue.live
	left := cmp.Or(m.turnLeft, turnRows)
	if takesTurns && m.open > 1 {
		rows = min(rows, left)
	}
	if !m.stopping() {
		rows = m.seat.allow(batch, rows)
	}
	if takesTurns {
		m.turn = split
		m.turnLeft = max(0, left-rows)
		if rows == left && m.open > 1 {
			return queue.takePart(left)
		}
	}
	if rows < batch.Len() {
		return queue.takePart(rows)
	}
	m.reader.valve.leave()
	return queue.takeWhole()
}
