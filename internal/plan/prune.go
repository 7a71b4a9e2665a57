package plan

import (
	"slices"

	"github.com/transom/transom/internal/operator"
)

// Ports has a flag for each column of each of a node's ports that something reads.
type Ports = map[string][]bool

// Prune returns, by index, the columns that are read from each node. A source need not give the others.
func (o *Opened) Prune() []Ports {
	read := make([]Ports, len(o.Nodes))
	for _, node := range slices.Backward(o.Nodes) {
		read[node.Index] = o.unread(node)
		for _, reader := range node.Readers {
			if o.Carries(reader) {
				o.flagNeeds(reader, read[node.Index][reader.Port], read[reader.To.Index])
				o.flagQuoted(reader, read[node.Index][reader.Port])
			}
		}
	}
	return read
}

// flagQuoted flags every column if the stage at the end of an edge may send rows to the rejected output.
func (o *Opened) flagQuoted(edge Edge, in []bool) {
	if stage, ok := o.Stages[edge.To.Index].(interface{ QuotesRows() bool }); ok && stage.QuotesRows() {
		for i := range in {
			in[i] = true
		}
	}
}

// unread returns a node's ports with no column flagged.
func (o *Opened) unread(node *Node) Ports {
	ports := Ports{}
	for _, reader := range node.Readers {
		if o.Carries(reader) {
			ports[reader.Port] = make([]bool, o.Shape(node, reader.Port).Schema.NumFields())
		}
	}
	return ports
}

// flagNeeds flags the columns that are read at the end of an edge, given those that are read from that node.
func (o *Opened) flagNeeds(edge Edge, in []bool, out Ports) {
	stage := o.Stages[edge.To.Index]
	if edge.Input == 0 {
		stage.Needs(in, out)
	} else {
		stage.(operator.Joint).NeedsOf(edge.Input, in, out)
	}
}
