// Package scriptplan builds a job from the steps that a script's driver sends. Each stream has the one column "value".
package scriptplan

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/transom/transom/internal/processing"
)

// A Plan is one job of a script. Its times are in milliseconds.
type Plan struct {
	Name  string
	Steps []Step
	// Bundle is the file of its functions.
	Bundle string
	// Endless is set if one of the script's own sources has no end.
	Endless bool
	// Parallelism and Interval are 0, and Location is empty, if the script gives none.
	Parallelism int
	Interval    int64
	Location    string
	// Ignored names the calls and settings that change no answer.
	Ignored, Warnings []string
}

// A Step is a source, an operator or a sink. Its Kind says which other fields it has.
type Step struct {
	Kind string
	// Inputs are earlier steps.
	Inputs []int
	// Name is that of its state.
	Name     string
	Function *Function
	// TakesRows is set for a function of a stream with columns of its own.
	TakesRows bool `json:"takes_rows"`
	// Role and Keyed are for a process function.
	Role      processing.Role
	Keyed     bool
	Connector string
	// Settings are the connector's. They may hold a secret.
	Settings json.RawMessage
	// Column has the rows' times.
	Column string
	// Watermarks is nil if the step only gives times.
	Watermarks *Watermarks
	Window     Window
	// Tag names a side output, and Place a line of the script.
	Tag, Place string
}

// A Function is one of the bundle's.
type Function struct {
	Label  string
	Parcel uint32
}

// Watermarks is a watermark.Policy.
type Watermarks struct {
	Bound, Idle, Patience int64
	AtEnd                 bool `json:"at_end"`
}

// A Window has one of Aggregate, Reduce and Lent, or a Function, or both.
type Window struct {
	Keyed bool
	// Time is "event", "processing" or empty.
	Assigner, Time                string
	Size, Slide, Offset, Lateness int64
	Gap                           *Function
	// Count, Purges and FiresAtEnd describe the host's own triggers.
	Count      int64
	Purges     bool
	FiresAtEnd bool `json:"fires_at_end"`
	Trigger    *Function

	Aggregate, Reduce, Function *Function
	Lent                        *string
}

// Connectors returns those of the steps of a kind.
func (p Plan) Connectors(kind string) (names []string) {
	for _, step := range p.Steps {
		if step.Kind == kind {
			names = append(names, step.Connector)
		}
	}
	return names
}

// Outline is the same for two plans that the same code has built.
func (p Plan) Outline() string {
	var outline strings.Builder
	for _, step := range p.Steps {
		fmt.Fprintln(&outline, step.Kind, step.Inputs, step.Name, step.Connector, step.Function)
	}
	return p.Name + outline.String()
}
