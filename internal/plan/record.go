package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/internal/operator"
)

// Record returns the plan as the checkpoints of a job that starts afresh have it, but for the types of its state
// and the places of its sources.
func (p *Plan) Record() checkpoint.Job {
	job := make(checkpoint.Job, len(p.Nodes))
	outputs := 0
	for at, node := range p.Nodes {
		record := checkpoint.Node{
			Kind: node.kind(), ID: cmp.Or(node.Label, node.id), Named: node.Label != "", Owner: at,
			Name: node.Name, Detail: node.Detail, Aggregates: node.Aggregates,
		}
		for _, input := range node.Inputs {
			record.Inputs = append(record.Inputs, checkpoint.Input{Node: input.From.Index, Port: input.Port})
		}
		if node.Source != nil {
			record.Source = &checkpoint.Source{}
		}
		if node.Output != nil {
			outputs++
			record.Output = outputs
			record.Target = node.Output.Target
		}
		job[at] = record
	}
	job.Identify()
	return job
}

func (n *Node) kind() checkpoint.Kind {
	switch {
	case n.Source != nil:
		return checkpoint.KindSource
	case n.Output != nil:
		return checkpoint.KindOutput
	case !n.Stateless:
		return checkpoint.KindState
	case n.SetsKey:
		return checkpoint.KindKey
	case n.Policy != nil:
		return checkpoint.KindTime
	case n.IsRule:
		return checkpoint.KindRule
	}
	return checkpoint.KindStep
}

// WithTypes returns a copy of the plan's record with the types of each open stage's state. No row is flowing.
func (o *Opened) WithTypes(job checkpoint.Job) checkpoint.Job {
	job = slices.Clone(job)
	for at, layout := range o.layouts() {
		if layout != nil {
			job[at].Types, _ = json.Marshal(layout) // It has nothing that can fail.
		}
		if o.Stages[at] != nil {
			job[at].Updates = o.updates(o.Nodes[at])
		}
	}
	return job
}

func (o *Opened) updates(node *Node) bool {
	return node.KeepsState() && o.Shape(node, operator.Main).Updating
}
