package plan

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/transom/transom/internal/checkpoint"
)

// unpaired stands for the partner of a node that has none.
const unpaired = -1

// A side is the saved job or the current one, with the position of each node's partner in the other.
type side struct {
	job      checkpoint.Job
	partners []int
	isSaved  bool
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
	newSide := func(job checkpoint.Job, isSaved bool) *side {
		return &side{job, slices.Repeat([]int{unpaired}, len(job)), isSaved, kept}
	}
	return pairing{newSide(slices.Concat(saved.Job, saved.Removed), true), newSide(current, false)}
}

func (p pairing) pair(saved, current int) {
	p.saved.partners[saved] = current
	p.current.partners[current] = saved
}

// rivals are positions on both sides that may be paired with each other.
type rivals struct{ saved, current []int }

// A trait describes a node in terms that both sides share. It is empty if it says nothing of that node.
type trait func(s *side, at int) string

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

// all joins traits. It says nothing if one of them does not.
func all(traits ...trait) trait {
	return func(s *side, at int) string {
		values := make([]string, len(traits))
		for i, of := range traits {
			values[i] = of(s, at)
		}
		if slices.Contains(values, "") {
			return ""
		}
		return fmt.Sprintf("%q", values)
	}
}

func anything(*side, int) string { return "any" }

// hiddenNumber ends the name of a column that a query computes for itself. A clause before it may change the number.
var hiddenNumber = regexp.MustCompile(`#\d+\b`)

func unnumbered(text string) string { return hiddenNumber.ReplaceAllString(text, "") }

func name(s *side, at int) string   { return unnumbered(s.job[at].Name) }
func detail(s *side, at int) string { return unnumbered(s.job[at].Detail) }
func target(s *side, at int) string { return s.job[at].Target }

func fileName(s *side, at int) string {
	if s.job[at].Target == "" {
		return ""
	}
	return path.Base(s.job[at].Target)
}

func aggregates(s *side, at int) string {
	text, _ := json.Marshal(s.job[at].Aggregates) // It has nothing that can fail.
	return unnumbered(string(text))
}

func firstSplit(s *side, at int) string {
	if splits := s.job[at].Source.Splits; len(splits) > 0 {
		return splits[0].Name
	}
	return ""
}

// identity is the same for two nodes that are paired, and for no others.
func (s *side) identity(at int) string {
	switch {
	case s.isSaved:
		return fmt.Sprint(at)
	case s.partners[at] == unpaired:
		return fmt.Sprint("new ", at)
	}
	return fmt.Sprint(s.partners[at])
}

// place gives the source or the operator with state that a node's rows last came from, and by which port.
func place(s *side, at int) string {
	input := s.job[at].Inputs[0]
	for !hasID(s.job[input.Node]) {
		input = s.job[input.Node].Inputs[0]
	}
	return s.identity(input.Node) + " " + input.Port
}

func hasID(node checkpoint.Node) bool { return node.ID != "" }

// steps gives all that a node's rows pass on their way to it.
func steps(s *side, at int) string { return s.describeWay(at, name) }

// stepsInDetail adds which functions and expressions those steps have.
func stepsInDetail(s *side, at int) string {
	return s.describeWay(at, name) + s.describeWay(at, detail)
}

func (s *side) describeWay(to int, describe trait) string {
	var way []string
	for _, at := range upstream(s.job, to) {
		if s.job[at].Kind == checkpoint.KindSource {
			way = append(way, s.identity(at))
		} else {
			way = append(way, describe(s, at))
		}
	}
	return strings.Join(way, "\n")
}

// upstream returns the nodes that a node's rows have passed, nearest first.
func upstream(job checkpoint.Job, of int) (positions []int) {
	reached := map[int]bool{of: true}
	for at := of; at >= 0; at-- {
		if !reached[at] {
			continue
		}
		positions = append(positions, at)
		for _, input := range job[at].Inputs {
			reached[input.Node] = true
		}
	}
	return positions[1:]
}

// keptTargets gives the files and topics that a node's rows reach, of those that both jobs write.
func keptTargets(s *side, from int) string {
	var kept []string
	for _, at := range downstream(s.job, from) {
		if target := s.job[at].Target; s.keptTargets[target] {
			kept = append(kept, target)
		}
	}
	slices.Sort(kept)
	return strings.Join(kept, "\n")
}

// laterState gives the operators with state that a node's rows reach.
func laterState(s *side, from int) string {
	var names []string
	for _, at := range downstream(s.job, from) {
		if s.job[at].Kind == checkpoint.KindState {
			names = append(names, name(s, at)+aggregates(s, at))
		}
	}
	return strings.Join(names, "\n")
}

func downstream(job checkpoint.Job, of int) (positions []int) {
	reached := map[int]bool{of: true}
	for at := of + 1; at < len(job); at++ {
		if slices.ContainsFunc(job[at].Inputs, func(input checkpoint.Input) bool { return reached[input.Node] }) {
			reached[at] = true
			positions = append(positions, at)
		}
	}
	return positions
}
