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

// A trait describes a node in terms that both sides share. It is empty if it says nothing of that node.
type trait func(s *side, at int) string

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
		return fmt.Sprint(s.job[at].Owner)
	case s.partners[at] == unpaired:
		return fmt.Sprint("new ", at)
	}
	return fmt.Sprint(s.other[s.partners[at]].Owner)
}

// place gives the source or the operator with state that a node's rows last came from, and by which port.
func place(s *side, at int) string {
	if isRemoved(s.job[at]) {
		return s.job[at].After
	}
	input := s.job[at].Inputs[0]
	for !hasID(s.job[input.Node]) {
		input = s.job[input.Node].Inputs[0]
	}
	return s.identity(input.Node) + " " + input.Port
}

// roots gives the sources of a node's rows.
func roots(s *side, at int) string {
	var identities []string
	for _, source := range s.sourcesOf(at) {
		identities = append(identities, s.identity(source))
	}
	slices.Sort(identities)
	return strings.Join(identities, " ")
}

// ownRoots is roots for a node that may be a source itself.
func ownRoots(s *side, at int) string {
	if s.job[at].Source != nil {
		return s.identity(at)
	}
	return roots(s, at)
}

func (s *side) sourcesOf(of int) []int {
	return s.filter(upstream(s.job, of), func(at int) bool { return s.job[at].Source != nil })
}

// isRemoved holds for an output that an earlier run had already lost.
func isRemoved(node checkpoint.Node) bool {
	return node.Kind == checkpoint.KindOutput && node.Inputs == nil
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

// nearest returns the last node of a kind on each way to a node.
func nearest(job checkpoint.Job, of int, kind checkpoint.Kind) (positions []int) {
	reached := map[int]bool{of: true}
	for at := of; at >= 0; at-- {
		switch {
		case !reached[at]:
		case at != of && job[at].Kind == kind:
			positions = append(positions, at)
		default:
			for _, input := range job[at].Inputs {
				reached[input.Node] = true
			}
		}
	}
	return positions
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
