// Package plan holds a job as data: nodes with inputs and ids. The Go chain, the flags and SQL each build one from
// handles, and every question about a job as a whole is a pass over it.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/operator"
)

// A Plan is a job's nodes, each after its inputs. They do not change once it is built.
type Plan struct {
	Nodes []*Node
	// survey is the zero value until Survey has been called.
	survey survey
}

// A Node is a source, an operator or a sink.
type Node struct {
	operator.Spec
	// Source is nil unless the node is one.
	Source *Source
	// Index is the node's position in the plan.
	Index int
	// Label is the user's name for it, or empty.
	Label           string
	Inputs, Readers []Edge

	id string
}

// An Edge leads from a port of one node to an input of another.
type Edge struct {
	From  *Node
	Port  string
	To    *Node
	Input int
}

var errNoSource = errors.New("the job has no source; start it with engine.From")

// Build returns the plan of all that the ends need. A mistake in an operator is left for Check or Open.
func Build(ends ...Handle) (*Plan, error) {
	b := builder{plan: &Plan{}, nodes: map[*draft]*Node{}}
	for _, end := range ends {
		if _, err := b.add(end); err != nil {
			return nil, err
		}
	}
	if len(b.plan.Nodes) == 0 {
		return nil, errNoSource
	}
	return b.plan, nil
}

type builder struct {
	plan  *Plan
	nodes map[*draft]*Node
}

func (b builder) add(h Handle) (*Node, error) {
	if h.draft == nil || h.draft.source != nil && h.draft.source.Open == nil {
		return nil, errNoSource
	}
	if b.nodes[h.draft] == nil {
		if err := b.addNew(h.draft); err != nil {
			return nil, err
		}
	}
	node := b.nodes[h.draft]
	return node, b.name(node, h.name)
}

func (b builder) addNew(d *draft) error {
	node := &Node{Spec: d.spec, Source: d.source, id: d.id}
	for at, input := range d.inputs {
		from, err := b.add(input)
		if input.draft == nil && node.Err != nil { // The mistake has kept it from having a source.
			return node.Err
		}
		if err != nil {
			return err
		}
		edge := Edge{from, input.port, node, at}
		node.Inputs = append(node.Inputs, edge)
		from.Readers = append(from.Readers, edge)
	}
	node.Index = len(b.plan.Nodes)
	b.plan.Nodes = append(b.plan.Nodes, node)
	b.nodes[d] = node
	return nil
}

func (b builder) name(node *Node, name string) error {
	if name == "" {
		return nil
	}
	for node.Stateless {
		if node.IsJoin() {
			return fmt.Errorf("a union keeps no state, so it cannot be named %q; name one of its inputs, or an operator after it", name)
		}
		node = node.Inputs[0].From
	}
	if node.Label == name {
		return nil
	}
	if node.Label != "" {
		return fmt.Errorf("%q is named both %q and %q; a name goes to the last operator that keeps state, or else to the source, so keep one", node.Name, node.Label, name)
	}
	if at := slices.IndexFunc(b.plan.Nodes, func(other *Node) bool { return other.Label == name }); at >= 0 {
		return fmt.Errorf("%q and %q are both named %q; give each its own name", b.plan.Nodes[at].Name, node.Name, name)
	}
	node.Label = name
	return nil
}

// Check returns the first mistake that shows with nothing opened.
func (p *Plan) Check() error {
	for _, node := range p.Nodes {
		if node.Err != nil {
			return node.Err
		}
	}
	return nil
}

// Sources returns the nodes that have no input.
func (p *Plan) Sources() []*Node { return p.where(func(n *Node) bool { return n.Source != nil }) }

// Ends returns the nodes that nothing reads.
func (p *Plan) Ends() []*Node { return p.where((*Node).IsEnd) }

func (p *Plan) where(holds func(*Node) bool) (nodes []*Node) {
	for _, node := range p.Nodes {
		if holds(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Functions lists those of every node, for aggregate.Host.
func (p *Plan) Functions() (functions []any) {
	for _, node := range p.Nodes {
		functions = append(functions, node.Functions...)
	}
	return functions
}

// IsEnd reports whether nothing reads the node.
func (n *Node) IsEnd() bool { return len(n.Readers) == 0 }

// KeepsState reports whether the node is an operator that keeps rows or accumulators.
func (n *Node) KeepsState() bool { return n.Source == nil && n.Output == nil && !n.Stateless }

// Root returns the source that the node's first inputs lead back to.
func (n *Node) Root() *Node {
	for n.Source == nil {
		n = n.Inputs[0].From
	}
	return n
}

// LeadsTo reports whether something holds for the node or for any that its rows reach.
func (n *Node) LeadsTo(holds func(*Node) bool) bool {
	return holds(n) || slices.ContainsFunc(n.Readers, func(e Edge) bool { return e.To.LeadsTo(holds) })
}
