package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
)

// Leave says which changes to a job the user has allowed.
type Leave struct{ ChangedAggregates, DroppedState bool }

// A matcher holds the rules by which a changed job keeps its state. docs/checkpoints.md gives them in words.
type matcher struct {
	pairing
	plan  *Plan
	state checkpoint.State
	leave Leave
	// hasFinished is set if the saved job had.
	hasFinished bool
}

// match pairs nodes in an order in which each kind can rely on the pairs before it.
func (m matcher) match() error {
	for _, step := range []func() error{m.matchNames, m.matchSources, m.checkMoved, m.matchState, m.checkOwnerless, m.checkAggregates, m.matchOutputs} {
		if err := step(); err != nil {
			return err
		}
	}
	m.matchSteps()
	return nil
}

// matchNames gives a named node the state that has that id, which must be of the same meaning.
func (m matcher) matchNames() error {
	for current, node := range m.current.job {
		saved := slices.IndexFunc(m.saved.job, func(was checkpoint.Node) bool { return was.ID == node.ID })
		if !node.Named || saved < 0 {
			continue
		}
		if was, is := m.meaning(m.saved, saved), m.meaning(m.current, current); was != is {
			return fmt.Errorf("it belongs to a different job, in which %q is %s, and it is now %s; put that back, or give the new one another name and resume with %s",
				node.ID, was, is, setting.AllowDroppedState)
		}
		m.pair(saved, current)
	}
	return nil
}

func (m matcher) matchSources() error {
	sources := m.ofKind(checkpoint.KindSource)
	sources.saved = m.saved.unnamed(sources.saved)
	m.pairBy(sources, all(detail, firstSplit), detail, keptTargets, all(firstSplit, laterState), firstSplit)
	if !m.hasFinished { // A source that is taken for a finished one is never read, so that needs one of those signs.
		sources.saved = m.saved.filter(sources.saved, func(at int) bool { return !m.saved.job[at].Source.Finished })
	}
	return m.matchAlike(sources, laterState)
}

// checkMoved refuses named state that has seen the end of its rows, and would now get others.
func (m matcher) checkMoved() error {
	isOpen := func(at int) bool { return !m.saved.job[at].Source.Finished }
	for current, saved := range m.current.partners {
		if saved == unpaired || m.current.job[current].Kind != checkpoint.KindState || slices.ContainsFunc(m.saved.sourcesOf(saved), isOpen) {
			continue
		}
		if roots(m.saved, saved) != roots(m.current, current) {
			return fmt.Errorf("the source of %s has ended, so the rows of another would all be late; give it another name, and resume with %s",
				m.describe(m.saved, saved), setting.AllowDroppedState)
		}
	}
	return nil
}

func (m matcher) matchState() error {
	for _, alike := range m.divide(m.ofKind(checkpoint.KindState), all(m.meaning, roots)) {
		err := m.matchAlike(alike, all(detail, stepsInDetail), detail,
			all(aggregates, keptTargets, stepsInDetail), all(aggregates, keptTargets), all(aggregates, stepsInDetail), all(aggregates, steps),
			aggregates, keptTargets, stepsInDetail, steps)
		if err != nil {
			return err
		}
	}
	m.matchByCommonSource()
	return nil
}

// matchByCommonSource is for state behind a union that has gained or lost an input. It leaves any doubt unpaired.
func (m matcher) matchByCommonSource() {
	left := m.ofKind(checkpoint.KindState)
	left.saved = m.saved.unnamed(left.saved)
	for _, alike := range m.divide(left, m.meaning) {
		if len(alike.saved) > 1 || len(alike.current) > 1 {
			continue
		}
		sources := m.current.sourcesOf(alike.current[0])
		goesOn := func(saved int) bool {
			return !m.saved.job[saved].Source.Finished && slices.Contains(sources, m.saved.partners[saved])
		}
		if slices.ContainsFunc(m.saved.sourcesOf(alike.saved[0]), goesOn) {
			m.pairInOrder(alike)
		}
	}
}

// matchAlike pairs nodes of one meaning, and refuses to guess. State that was saved under a name goes only by that.
func (m matcher) matchAlike(alike rivals, traits ...trait) error {
	traits = append(traits, anything)
	alike.saved = m.saved.unnamed(alike.saved)
	m.pairBy(alike, traits...)
	m.pairBy(rivals{alike.saved, m.current.unnamed(alike.current)}, traits...)
	left := m.left(alike)
	if len(left.saved) == 0 || len(left.current) == 0 {
		return nil
	}
	var ids []string
	for _, at := range left.saved {
		ids = append(ids, m.saved.job[at].ID)
	}
	return fmt.Errorf("it has %d of %s, with the ids %q, and this job has %d, so it is not clear whose state is whose; give each one that goes on its old id as a name, with %s",
		len(left.saved), m.meaning(m.saved, left.saved[0]), ids, len(left.current), setting.Named)
}

// meaning describes all that a node's state depends on, apart from its aggregates and its types.
func (m matcher) meaning(s *side, at int) string {
	usesKey, usesTime := m.uses(name(s, at))
	parts := []string{name(s, at)}
	bearing := s.filter(upstream(s.job, at), func(before int) bool { return s.job[before].Kind == checkpoint.KindRule })
	if usesKey {
		bearing = append(bearing, nearest(s.job, at, checkpoint.KindKey)...)
	}
	if usesTime {
		bearing = append(bearing, nearest(s.job, at, checkpoint.KindTime)...)
	}
	for _, before := range bearing {
		parts = append(parts, name(s, before))
	}
	if len(parts) == 1 {
		return fmt.Sprintf("%q", parts[0])
	}
	slices.Sort(parts[1:])
	return fmt.Sprintf("%q (%s)", parts[0], strings.Join(slices.Compact(parts[1:]), "; "))
}

// uses says whether operators of a name depend on the stream's key and on its times. A checkpoint does not
// tell, so for one that this job lacks, both are shown.
func (m matcher) uses(operator string) (key, time bool) {
	for _, node := range m.plan.Nodes {
		if unnumbered(node.Name) == operator {
			return node.Keyed && !node.OwnKey, node.AwaitsTime
		}
	}
	return true, true
}

func (m matcher) checkOwnerless() error {
	left := m.ofKind(checkpoint.KindSource, checkpoint.KindState)
	if len(left.saved) == 0 || m.leave.DroppedState {
		return nil
	}
	was := m.saved.job[left.saved[0]]
	instead := "nothing that takes over its state"
	for _, at := range slices.Backward(left.current) {
		if m.current.job[at].Kind == was.Kind {
			instead = m.describe(m.current, at)
		}
	}
	return fmt.Errorf("it belongs to a different job, which has %s where this one has %s; run that job, choose another folder, or throw that state away with %s",
		m.describe(m.saved, left.saved[0]), instead, setting.AllowDroppedState)
}

func (m matcher) describe(s *side, at int) string {
	node := s.job[at]
	text := m.meaning(s, at)
	if node.Kind == checkpoint.KindSource && firstSplit(s, at) != "" {
		text = "the source " + firstSplit(s, at)
	}
	if node.ID != "" {
		text += fmt.Sprintf(" with the id %s", node.ID)
	}
	return text
}

func (m matcher) checkAggregates() error {
	for current, saved := range m.current.partners {
		if saved == unpaired {
			continue
		}
		if err := compareAggregates(m.saved.job[saved].Aggregates, m.current.job[current].Aggregates, m.leave.ChangedAggregates); err != nil {
			return err
		}
	}
	return nil
}

func compareAggregates(saved, current map[string]string, allowed bool) error {
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		function, kept := current[name]
		if !kept {
			changes = append(changes, fmt.Sprintf("%q was removed", name))
		} else if unnumbered(function) != unnumbered(saved[name]) {
			return fmt.Errorf("its aggregate %q is %s, and is now %s; give the new one another name", name, saved[name], function)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if _, known := saved[name]; !known {
			changes = append(changes, fmt.Sprintf("%q was added", name))
		}
	}
	if changes != nil && !allowed {
		return fmt.Errorf("the aggregate %s; %s resumes all the same, and a new aggregate then misses the rows that open windows already have; results in a file that is not JSON then need a new name",
			strings.Join(changes, ", and "), setting.AllowChangedAggregates)
	}
	return nil
}

// matchSteps pairs the stateless nodes, some of which save a watermark or a note. One with no partner starts without.
func (m matcher) matchSteps() {
	for current, saved := range m.current.partners {
		if saved != unpaired && m.current.job[current].Kind == checkpoint.KindState {
			m.pairNearest(saved, current, checkpoint.KindTime)
			m.pairNearest(saved, current, checkpoint.KindKey)
		}
	}
	left := m.ofKind(checkpoint.KindStep, checkpoint.KindKey, checkpoint.KindTime, checkpoint.KindRule)
	m.pairBy(left, all(name, detail, place), all(name, detail, roots), all(name, place), all(name, roots))
}

// pairNearest pairs the last steps of a kind before two nodes.
func (m matcher) pairNearest(saved, current int, kind checkpoint.Kind) {
	m.pairBy(rivals{nearest(m.saved.job, saved, kind), nearest(m.current.job, current, kind)}, all(name, roots))
}
