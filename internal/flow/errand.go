package flow

import "sync/atomic"

// An Errand carries something to one stage, behind the rows of all its sources. Other stages only pass it on.
type Errand struct {
	Cargo   any
	awaited atomic.Int64
}

func (*Errand) isSignal() {}

// NewErrand returns one that has so many ways to its stage.
func NewErrand(cargo any, paths int) *Errand {
	e := &Errand{Cargo: cargo}
	e.awaited.Store(int64(paths))
	return e
}

// Arrive is called by that stage, and reports whether the errand has now come by every way.
func (e *Errand) Arrive() bool { return e.awaited.Add(-1) == 0 }
