package plan

import (
	"slices"
	"time"
)

// A Cut is a place before an operator that keeps state, where rows may have to change process. The operator has one
// for each of its inputs and, behind a union, for each source or earlier such operator that the input's rows come from.
type Cut struct {
	// Next is the operator, which needs each key's rows in one place, and Input says which of its inputs they take.
	Next  *Node
	Input int
	// Siblings has all of the operator's cuts, with this among them.
	Siblings []*Cut
	// Origin is the source, or the operator with state, that the rows last came from. Previous is the first cut of that, or nil.
	Origin   *Node
	Previous *Cut
	// SourceKey lists the source's own columns that are part of the operator's key, if the job has only one input.
	SourceKey []string
	// Idle is the idle timeout of the step that gave the rows their times.
	Idle time.Duration
	// AtEnd is set if that step makes no watermark before the end of the input.
	AtEnd bool
	// HasNewTimes is set if that step lies after the previous cut.
	HasNewTimes bool

	plan *Plan
}

// Cuts returns those of each operator that keeps state, in the plan's order.
func (p *Plan) Cuts() ([]*Cut, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	var cuts []*Cut
	before := map[*Node]*Cut{}
	for _, node := range p.where((*Node).KeepsState) {
		var siblings []*Cut
		for _, edge := range node.Inputs {
			for _, way := range waysTo(edge.From) {
				cut := &Cut{Next: node, Input: edge.Input, Origin: way.origin, Previous: before[way.origin], plan: p}
				cut.findTimes(way.steps)
				if cut.Previous == nil && node.Keyed && !node.OwnKey && !p.NeedsSurvey() {
					cut.SourceKey = sourceKey(way.steps)
				}
				siblings = append(siblings, cut)
			}
		}
		for _, cut := range siblings {
			cut.Siblings = siblings
		}
		before[node] = siblings[0]
		cuts = append(cuts, siblings...)
	}
	return cuts, nil
}

// Lane returns the cut's position among its siblings.
func (c *Cut) Lane() int { return slices.Index(c.Siblings, c) }

// A way is some stateless nodes, in order, and the node that they follow.
type way struct {
	origin *Node
	steps  []*Node
}

// waysTo returns the first way from each origin that ends with a node.
func waysTo(node *Node) (ways []way) {
	if !node.Stateless {
		return []way{{origin: node}}
	}
	for _, input := range node.Inputs {
		for _, found := range waysTo(input.From) {
			if !slices.ContainsFunc(ways, func(known way) bool { return known.origin == found.origin }) {
				ways = append(ways, way{found.origin, append(found.steps, node)})
			}
		}
	}
	return ways
}

func (c *Cut) findTimes(steps []*Node) {
	if c.Previous != nil {
		c.Idle = c.Previous.Idle
		c.AtEnd = c.Previous.AtEnd
	}
	for _, step := range steps {
		if step.Policy != nil {
			c.Idle = step.Policy.Idle
			c.AtEnd = step.Policy.AtEnd
			c.HasNewTimes = true
		}
	}
}

func sourceKey(steps []*Node) (key []string) {
	untouched := true
	for _, step := range steps {
		switch {
		case step.Policy != nil:
		case step.SetsKey && untouched:
			key = step.KeyColumns
		case step.SetsKey:
			key = nil
		case !step.KeepsColumns:
			untouched = false
		}
	}
	return key
}

// Functions lists those that may read the rows after the cut.
func (c *Cut) Functions() (functions []any) {
	for _, node := range c.plan.Nodes {
		if slices.Contains(node.ancestry(), c.Next) {
			functions = append(functions, node.Functions...)
		}
	}
	return functions
}
