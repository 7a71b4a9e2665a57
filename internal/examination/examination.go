// Package examination collects what runtimes and operators say of their functions, in a run that only opens them.
package examination

import (
	"io"

	"github.com/transom/transom/engine/aggregate"
)

// A Finding is about the functions of one node.
type Finding struct {
	// Notes say what is compiled and fused.
	Notes []string
	// Obstacle, unless it is empty, says why they take no more workers. With Pins, no others of the job do.
	Obstacle string
	Pins     bool
}

// An Examination is of one run, whose nodes open one after another on one shard.
type Examination struct {
	isOn    bool
	pending []func() Finding
	// Uncompiled gives, for each function that reads the objects of a pass in a worker, the name of that pass.
	// The findings are worked out in the order of the nodes, so a pass's comes before its readers'.
	Uncompiled map[any]string
}

// Close lets a host share it.
func (*Examination) Close() error { return nil }

func shared(host *aggregate.Host) *Examination {
	type key struct{}
	found, _ := host.Share(key{}, func() (io.Closer, error) { return &Examination{}, nil }) // It cannot fail.
	return found.(*Examination)
}

// Begin makes a run an examination. No row will flow, and a runtime must not call its functions' open or close.
func Begin(host *aggregate.Host) *Examination {
	e := shared(host)
	e.isOn = true
	e.Uncompiled = map[any]string{}
	return e
}

// Of returns a run's examination, or nil if it is an ordinary run.
func Of(host *aggregate.Host) *Examination {
	if e := shared(host); e.isOn {
		return e
	}
	return nil
}

// Add notes a finding about the node that is opening. It is worked out once all have opened.
func (e *Examination) Add(find func() Finding) { e.pending = append(e.pending, find) }

// Take returns what has been added since it was last called.
func (e *Examination) Take() []func() Finding {
	taken := e.pending
	e.pending = nil
	return taken
}
