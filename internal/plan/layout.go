package plan

import "github.com/transom/transom/internal/operator"

// lineages returns that of each edge that carries rows. A node's own follows its first such input.
func (o *Opened) lineages() map[Edge]operator.Lineage {
	all := map[Edge]operator.Lineage{}
	for _, node := range o.Nodes {
		for _, reader := range node.Readers {
			switch {
			case !o.Carries(reader):
			case node.Source != nil:
				all[reader] = operator.NewLineage(o.sources[node])
			default:
				all[reader] = all[o.leadingInput(node)].Through(node.Spec, o.Stages[node.Index], reader.Port)
			}
		}
	}
	return all
}

// leadingInput is for a node that rows reach.
func (o *Opened) leadingInput(node *Node) Edge {
	at := 0
	for !o.Carries(node.Inputs[at]) {
		at++
	}
	return node.Inputs[at]
}

// layouts describes, by index, the state of each node that has a description.
func (o *Opened) layouts() []operator.Layout {
	all := make([]operator.Layout, len(o.Nodes))
	lineages := o.lineages()
	read := o.Prune()
	for _, node := range o.Nodes {
		if keeper, ok := o.Stages[node.Index].(operator.Keeper); ok {
			all[node.Index] = keeper.Layout(lineages[o.leadingInput(node)], read[node.Index][operator.Main])
		}
	}
	return all
}
