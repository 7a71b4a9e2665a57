package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
)

// matchOutputs first pairs those that are sure to be the same. One that only takes another's place is paired too, so
// that its sink goes on in a file that was moved, and refuses any other.
func (m matcher) matchOutputs() error {
	everyone := m.ofKind(checkpoint.KindOutput)
	outputs := everyone
	outputs.saved = m.saved.filter(everyone.saved, func(at int) bool { return !isRemoved(m.saved.job[at]) })
	m.pairBy(outputs, target)
	m.pairBy(rivals{everyone.saved, m.current.filter(everyone.current, m.isOccupied)}, target)
	m.pairRecognised(everyone)
	if m.leave.DroppedState { // An output that would replace nothing then starts afresh.
		everyone.current = m.current.filter(everyone.current, func(at int) bool { return target(m.current, at) == "" || m.isOccupied(at) })
		outputs.current = m.current.filter(outputs.current, m.isOccupied)
	}
	if err := m.matchUntargeted(everyone); err != nil {
		return err
	}
	m.pairBy(outputs, all(place, detail, stepsInDetail), all(place, detail), all(place, steps), fileName)
	for _, neighbours := range m.divide(outputs, place) {
		if len(neighbours.saved) > len(neighbours.current) {
			neighbours.saved = m.saved.filter(neighbours.saved, func(at int) bool { return m.hasState(at) || target(m.saved, at) != "" })
		}
		m.pairInOrder(neighbours)
	}
	return nil
}

func (m matcher) isOccupied(current int) bool { return m.plan.Nodes[current].Output.IsOccupied }

func (m matcher) hasState(saved int) bool { return len(m.state[m.saved.job[saved].Owner]) > 0 }

// isWorthKeeping reports whether a saved output could go on from its state.
func (m matcher) isWorthKeeping(saved int) bool {
	return m.hasState(saved) && m.saved.job[saved].Detail != operator.StreamDetail
}

// pairRecognised gives a file the state that describes its content, whatever it was called and wherever it stood.
func (m matcher) pairRecognised(outputs rivals) {
	for _, current := range m.current.free(outputs.current) {
		recognises := m.plan.Nodes[current].Output.Recognises
		if recognises == nil {
			continue
		}
		for _, saved := range m.saved.free(outputs.saved) {
			if slices.ContainsFunc(slices.Collect(maps.Values(m.state[m.saved.job[saved].Owner])), recognises) {
				m.pair(saved, current)
				break
			}
		}
	}
}

// matchUntargeted is for sinks that do not say where they write, and may not check the state that they are given.
// It pairs them only with others of their type and place, and refuses to guess.
func (m matcher) matchUntargeted(outputs rivals) error {
	typed := rivals{m.saved.untargeted(outputs.saved), m.current.untargeted(outputs.current)}
	m.pairBy(typed, all(place, detail, stepsInDetail), all(place, detail))
	doubtful := m.divide(typed, all(place, detail))

	// Version 1 records neither types nor targets, so any of its outputs may be such a sink.
	outputs.saved = m.saved.filter(outputs.saved, func(at int) bool { return detail(m.saved, at) == "" && !isRemoved(m.saved.job[at]) })
	m.pairBy(outputs, all(place, steps), place)
	for _, group := range m.divide(outputs, place) {
		group.current = m.current.untargeted(group.current)
		if len(group.saved)*len(group.current) > 1 {
			doubtful = append(doubtful, group)
		}
	}
	for _, group := range doubtful {
		if slices.ContainsFunc(group.saved, m.isWorthKeeping) {
			return fmt.Errorf("it has %d outputs where this job has %d that do not say where they write, so it is not clear whose state is whose; "+
				"give a new one a name with engine.Job.Named or, to remove one, first run the job as it was with a name for each", len(group.saved), len(group.current))
		}
	}
	return nil
}

func (s *side) untargeted(outputs []int) []int {
	return s.filter(outputs, func(at int) bool { return target(s, at) == "" })
}
