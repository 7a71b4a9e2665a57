package plan

import (
	"slices"
	"strings"

	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/text/doubt"
)

// Uses has what a job does with a source's columns, by their origins.
type Uses map[string]doubt.Use

func (u Uses) add(use doubt.Use, origins ...string) {
	for _, origin := range origins {
		u[origin] |= use
	}
}

// Uses returns those of each source.
func (o *Opened) Uses() map[*Node]Uses {
	all := map[*Node]Uses{}
	for _, source := range o.Sources() {
		all[source] = Uses{}
	}
	layouts := o.layouts()
	for edge, in := range o.lineages() {
		for _, root := range edge.From.Roots() {
			all[root].addOwn(edge.To, o.Stages[edge.To.Index], in, o.ownReads(edge, in))
			all[root].addDistinct(layouts[edge.To.Index])
		}
	}
	return all
}

// ownReads returns the origins of the columns that would be read along an edge if nothing read the node at its end.
func (o *Opened) ownReads(edge Edge, in operator.Lineage) (origins []string) {
	read := make([]bool, len(in.Origins))
	o.flagNeeds(edge, read, o.unread(edge.To))
	for i, origin := range in.Origins {
		if read[i] {
			origins = append(origins, origin)
		}
	}
	return origins
}

// addOwn adds what one node does, leaving aside the columns that it only passes on.
func (u Uses) addOwn(node *Node, stage operator.Stage, in operator.Lineage, reads []string) {
	keys := in.OriginsOf(node.KeyColumns)
	if node.Keyed && node.OwnKey && node.KeyColumns == nil {
		keys = in.Origins
	}
	u.add(doubt.Key, keys...)
	reads = slices.DeleteFunc(reads, func(origin string) bool { return slices.Contains(keys, origin) })
	switch {
	case node.Output != nil:
		u.add(doubt.Shown, reads...)
	case slices.ContainsFunc(node.Functions, operator.IsRemote):
		u.add(doubt.Computed|doubt.Remote, reads...)
	case len(node.Functions) > 0:
		u.add(doubt.Computed, reads...)
	case node.Policy != nil:
	case node.Stateless && stage.Shape(operator.Main).Schema != in.Schema:
		u.addExpressions(reads, in, in.Through(node.Spec, stage, operator.Main))
	default:
		u.add(doubt.Computed, reads...)
	}
	if node.SetsKey && len(reads) == 1 { // A key function of one column.
		u.add(doubt.Key, reads...)
	}
}

// addExpressions adds the columns that a projection computes others from.
func (u Uses) addExpressions(reads []string, in, out operator.Lineage) {
	passed := Uses{}
	passed.add(doubt.Shown, in.Origins...)
	expressions := slices.DeleteFunc(slices.Clone(out.Origins), func(origin string) bool { return passed[origin] != 0 })
	text := strings.Join(expressions, "\n")
	for _, origin := range reads {
		if strings.Contains(text, origin) {
			u.add(doubt.Computed, origin)
		}
	}
}

// addDistinct adds the arguments of calls such as COUNT(DISTINCT k), which a layout names.
func (u Uses) addDistinct(layout operator.Layout) {
	for name, part := range layout {
		if strings.Contains(name, "(DISTINCT ") && len(part.Columns) > 0 {
			u.add(doubt.Key, part.Columns[0].Origin)
		}
	}
}
