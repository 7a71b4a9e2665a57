package schedule

import (
	"github.com/transom/transom/engine/aggregate"
	"github.com/transom/transom/window"
)

// A Trail tells whoever follows a step what the scheduler knew as it wrote it. Positions count the step's operations.
type Trail struct {
	Bounds []Bounds
	// Fired has the position at which each firing came about. Its operations may come later.
	Fired []int
}

// Bounds says that a slot has a window, from a position on.
type Bounds struct {
	Position int
	Slot     aggregate.Slot
	Window   window.Window
}

// LeaveTrail gives each later step its Trail.
func (s *Scheduler) LeaveTrail() { s.out.leavesTrail = true }

func (s *Scheduler) noteBounds(slot aggregate.Slot) {
	if s.out.leavesTrail {
		s.out.trail.Bounds = append(s.out.trail.Bounds, Bounds{s.store.Ops.Len(), slot, s.WindowOf(slot)})
	}
}

func (s *Scheduler) noteFiring() {
	if s.out.leavesTrail {
		s.out.trail.Fired = append(s.out.trail.Fired, s.store.Ops.Len())
	}
}

// WindowOf returns the bounds of a live slot.
func (s *Scheduler) WindowOf(slot aggregate.Slot) window.Window { return s.store.Slot(slot).Window }

// Watermark returns the latest.
func (s *Scheduler) Watermark() int64 { return s.watermark }

// SharesPanes reports whether rows are added to panes, and not to their windows. Any goroutine may ask.
func (s *Scheduler) SharesPanes() bool { return s.panes != nil }
