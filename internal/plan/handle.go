package plan

import (
	"github.com/transom/transom/internal/input"
	"github.com/transom/transom/internal/operator"
)

// A Handle is one output of a node that is not yet in a plan. It never changes, so any number of nodes can follow it.
type Handle struct {
	draft *draft
	port  string
	// name is for the last node before this point that keeps state, or else for the source.
	name string
}

type draft struct {
	spec   operator.Spec
	source *Source
	inputs []Handle
	// id is set in a part of a plan, to that which the node has in the whole.
	id string
	// spareKey, which may be nil, gives its rows a key if it proves to keep keyed state.
	spareKey *operator.Spec
}

// A Source describes where a plan's rows come from.
type Source struct {
	Open input.Opener
	// Abandon, which may be nil, takes the place of Open if an earlier source has failed to open.
	Abandon func(cause error)
	// Origin is the value that the user described it with, or nil.
	Origin any
	// Detail names its files or its topic, if they are known.
	Detail string

	// isRepeat is set in a part of a plan if the rows are results, or their fates are counted in another part.
	isRepeat bool
}

// From returns the rows of a source.
func From(source Source) Handle {
	return Handle{draft: &draft{spec: operator.Spec{Name: "source", Detail: source.Detail}, source: &source}}
}

// Join returns the main output of an operator that reads any number of inputs.
func Join(spec operator.Spec, inputs ...Handle) Handle {
	return Handle{draft: &draft{spec: spec, inputs: inputs}}
}

// Then returns the main output of an operator that reads h.
func (h Handle) Then(spec operator.Spec) Handle { return Join(spec, h) }

// Port returns another output of the same node.
func (h Handle) Port(port string) Handle {
	h.port = port
	return h
}

// Named returns the same rows. A plan that reads them gives a name to the last node before them that
// keeps state, or else to their source.
func (h Handle) Named(name string) Handle {
	h.name = name
	return h
}

// Abandon tells a source that no run will open it, unless one has.
func (h Handle) Abandon(cause error) {
	if abandon := h.draft.source.Abandon; abandon != nil {
		abandon(cause)
	}
}
