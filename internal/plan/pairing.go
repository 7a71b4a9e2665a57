package plan

import (
	"slices"

	"github.com/transom/transom/internal/checkpoint"
)

// unpaired stands for the partner of a node that has none.
const unpaired = -1

// A side is the saved job or the current one, with the position of each node's partner in the other.
type side struct {
	job      checkpoint.Job
	partners []int
	isSaved  bool
	other    checkpoint.Job
	// keptTargets has those that both jobs write.
	keptTargets map[string]bool
}

// A pairing finds which of a saved job's nodes each of the current one's succeeds.
type pairing struct{ saved, current *side }

func newPairing(saved checkpoint.Manifest, current checkpoint.Job) pairing {
	kept := map[string]bool{}
	for _, node := range current {
		if node.Target != "" {
			kept[node.Target] = slices.ContainsFunc(saved.Job, func(was checkpoint.Node) bool { return was.Target == node.Target })
		}
	}
	newSide := func(job, other checkpoint.Job, isSaved bool) *side {
		return &side{job, slices.Repeat([]int{unpaired}, len(job)), isSaved, other, kept}
	}
	everSaved := slices.Concat(saved.Job, saved.Removed)
	return pairing{newSide(everSaved, current, true), newSide(current, everSaved, false)}
}

func (p pairing) pair(saved, current int) {
	p.saved.partners[saved] = current
	p.current.partners[current] = saved
}

// rivals are positions on both sides that may be paired with each other.
type rivals struct{ saved, current []int }

// ofKind returns the nodes of some kinds that have no partner yet.
func (p pairing) ofKind(kinds ...checkpoint.Kind) rivals {
	free := func(s *side) (positions []int) {
		for at, node := range s.job {
			if s.partners[at] == unpaired && slices.Contains(kinds, node.Kind) {
				positions = append(positions, at)
			}
		}
		return positions
	}
	return rivals{free(p.saved), free(p.current)}
}

// left returns those of some rivals that still have no partner.
func (p pairing) left(r rivals) rivals {
	return rivals{p.saved.free(r.saved), p.current.free(r.current)}
}

func (s *side) free(positions []int) []int {
	return s.filter(positions, func(at int) bool { return s.partners[at] == unpaired })
}

func (s *side) unnamed(positions []int) []int {
	return s.filter(positions, func(at int) bool { return !s.job[at].Named })
}

func (*side) filter(positions []int, keep func(at int) bool) []int {
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return !keep(at) })
}

// divide returns the groups that agree in a trait and have members on both sides.
func (p pairing) divide(r rivals, by trait) (groups []rivals) {
	r = p.left(r)
	saved := map[string][]int{}
	for _, at := range r.saved {
		value := by(p.saved, at)
		saved[value] = append(saved[value], at)
	}
	places := map[string]int{}
	for _, at := range r.current {
		value := by(p.current, at)
		if value == "" || saved[value] == nil {
			continue
		}
		if _, known := places[value]; !known {
			places[value] = len(groups)
			groups = append(groups, rivals{saved: saved[value]})
		}
		group := &groups[places[value]]
		group.current = append(group.current, at)
	}
	return groups
}

// pairBy tries each trait in turn. The nodes that agree in one are paired, in order, if both sides have equally many.
func (p pairing) pairBy(r rivals, traits ...trait) {
	for _, by := range traits {
		for _, group := range p.divide(r, by) {
			if len(group.saved) == len(group.current) {
				p.pairInOrder(group)
			}
		}
	}
}

func (p pairing) pairInOrder(r rivals) {
	for i := range min(len(r.saved), len(r.current)) {
		p.pair(r.saved[i], r.current[i])
	}
}
