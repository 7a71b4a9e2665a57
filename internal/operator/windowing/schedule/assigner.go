package schedule

import (
	"fmt"

	"github.com/transom/transom/internal/keyed"
	"github.com/transom/transom/window"
)

// Windows is an assigner, with the answers that it gives only once.
type Windows struct {
	assigner window.Assigner
	kind     window.Kind
	disjoint bool
	// Only count windows have a size, and restarting only if they are the built-in ones.
	size       int64
	restarting restarting
}

type restarting interface{ Restarts(rows int64) bool }

// Inspect asks an assigner about itself, and refuses answers that make no sense.
func Inspect(assigner window.Assigner) (Windows, error) {
	if err := assigner.Validate(); err != nil {
		return Windows{}, err
	}
	w := Windows{assigner: assigner, kind: assigner.Kind(), disjoint: assigner.Disjoint()}
	if w.kind > window.KindGlobal {
		return w, fmt.Errorf("the assigner %T is of kind %d; Kind must return one of the constants of package window, such as KindTime", assigner, w.kind)
	}
	if w.kind != window.KindCount {
		return w, nil
	}
	sized, ok := assigner.(interface{ Size() int64 })
	if !ok {
		return w, fmt.Errorf("the assigner %T is of KindCount, so it needs a method Size() int64 that gives the number of rows that fill a window", assigner)
	}
	w.size = sized.Size()
	if w.size <= 0 {
		return w, fmt.Errorf("the Size of the assigner %T is %d; it must be greater than zero", assigner, w.size)
	}
	w.restarting, _ = assigner.(restarting)
	return w, nil
}

// Kind says what the windows' bounds mean.
func (w Windows) Kind() window.Kind { return w.kind }

// assign puts the windows of a key's row in s.assigned.
func (s *Scheduler) assign(key keyed.ID, position int64) error {
	s.calling = call{method: methodAssign, key: key}
	s.assigned = s.assigner.Assign(s.assigned[:0], position)
	s.calling = call{}
	if len(s.assigned) <= s.allowedOverlap {
		return nil
	}
	s.allowedOverlap = len(s.assigned)
	return s.CheckOverlap(int64(len(s.assigned)))
}

// assignSession returns the window that a row opens.
func (s *Scheduler) assignSession(a arrival, gaps []int64) (window.Window, error) {
	if err := s.assign(a.key, a.time); err != nil {
		return window.Window{}, err
	}
	if len(s.assigned) == 0 {
		return window.Window{}, fmt.Errorf("the assigner %T gave no window for the time %d; one of KindSession must give each row a window", s.assigner, a.time)
	}
	w := s.assigned[0]
	if gaps != nil {
		w.End += gaps[a.row]
	}
	if w.End <= w.Start {
		return w, s.emptyWindow(w, a.time)
	}
	return w, nil
}

func (s *Scheduler) emptyWindow(w window.Window, time int64) error {
	return fmt.Errorf("the assigner %T gave the empty window [%d, %d) for the time %d; a window must end after it starts", s.assigner, w.Start, w.End, time)
}

func (s *Scheduler) assignPane(a arrival) (window.Window, error) {
	s.calling = call{method: methodPane, key: a.key}
	pane := s.panes.Pane(a.time)
	s.calling = call{}
	if a.time < pane.Start || a.time >= pane.End {
		return pane, fmt.Errorf("the assigner %T gave the pane [%d, %d) for the time %d; a pane must hold its time", s.assigner, pane.Start, pane.End, a.time)
	}
	return pane, nil
}
