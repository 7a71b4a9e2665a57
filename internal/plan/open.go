package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/internal/operator"
	"github.com/transom/transom/internal/panics"
	"github.com/transom/transom/internal/text/eventtime"
)

// Opened is a plan whose types are known.
type Opened struct {
	*Plan
	// Stages has each node's, by its index. It is nil for a source, and for an operator that no columns reach.
	Stages  []operator.Stage
	sources map[*Node]operator.Shape
}

// An Opening is what a plan is opened with.
type Opening struct {
	// Sources has the shape of each.
	Sources map[*Node]operator.Shape
	// Env gives all but the Neighbours.
	Env func(*Node) operator.Env
	// Succession is nil unless the job resumes.
	Succession *Succession
	// SkipsSinks is set if no row will flow.
	SkipsSinks bool
}

// Open checks names and types, by opening each operator on the shapes of its inputs. After an error, which it
// returns with the node that refused, the stages before that must still be closed.
func (p *Plan) Open(ctx context.Context, opening Opening) (opened *Opened, refusing *Node, err error) {
	opened = &Opened{Plan: p, Stages: make([]operator.Stage, len(p.Nodes)), sources: opening.Sources}
	for _, node := range p.Nodes {
		if node.Source != nil {
			continue
		}
		if err := panics.Guard(func() error { return opened.open(ctx, node, opening) }); err != nil {
			return opened, node, err
		}
	}
	return opened, nil, nil
}

func (o *Opened) open(ctx context.Context, node *Node, opening Opening) error {
	env := opening.Env(node)
	env.Neighbours = neighbours(node, opening.Succession.hasTypedKeys)
	env.Lenient = env.Lenient || opening.Succession.hadLenientKey(node)
	env.Inputs = o.inputShapes(node)
	if feeder := node.Feeder(); feeder != nil {
		env.Feeder = o.Stages[feeder.Index]
	}
	in := env.Inputs[0]
	switch {
	case opening.SkipsSinks && node.Output != nil:
		return nil
	case o.Flows(node):
		ctx = o.withTimesOf(ctx, node)
	case node.Err != nil || !node.IsEnd():
		return node.Err
	default: // An input with no columns still replaces the outputs.
		in.Schema = arrow.NewSchema(nil, nil)
	}
	stage, err := node.Open(ctx, env, in)
	if err != nil {
		return err
	}
	o.Stages[node.Index] = stage
	if _, isJoint := stage.(operator.Joint); len(node.Inputs) > 1 && !isJoint {
		return fmt.Errorf("%q takes one input, and is given %d", node.Name, len(node.Inputs))
	}
	return nil
}

// withTimesOf takes a node that rows reach, and goes by the first source that they come from.
func (o *Opened) withTimesOf(ctx context.Context, node *Node) context.Context {
	roots := node.Roots()
	source := roots[slices.IndexFunc(roots, o.Flows)]
	if spelling := o.Spelling(source); spelling != nil {
		ctx = eventtime.WithSpelling(ctx, *spelling)
	}
	return eventtime.WithSource(ctx, o.sources[source].Schema)
}

// Flows reports whether rows can reach a node, which they cannot from a source that has no columns.
func (o *Opened) Flows(node *Node) bool {
	if node.Source != nil {
		return o.sources[node].Schema != nil
	}
	return slices.ContainsFunc(node.Inputs, o.Carries)
}

// Carries reports whether rows can pass along an edge.
func (o *Opened) Carries(edge Edge) bool { return o.Shape(edge.From, edge.Port).Schema != nil }

// inputShapes returns that of each of a node's inputs.
func (o *Opened) inputShapes(node *Node) (shapes []operator.Shape) {
	for _, input := range node.Inputs {
		shapes = append(shapes, o.Shape(input.From, input.Port))
	}
	return shapes
}

// Shape returns that of one port of a node.
func (o *Opened) Shape(node *Node, port string) operator.Shape {
	if stage := o.Stages[node.Index]; stage != nil {
		return stage.Shape(port)
	}
	return o.sources[node]
}

// Close closes every stage, and returns the first error.
func (o *Opened) Close(ctx context.Context) (err error) {
	for _, stage := range o.Stages {
		if stage != nil {
			err = cmp.Or(err, panics.Guard(func() error { return stage.Close(ctx) }))
		}
	}
	return err
}
