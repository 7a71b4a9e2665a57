package wallclock

import (
	"slices"
	"time"

	"github.com/transom/transom/window"
)

// A Grid is tumbling, sliding or cumulate windows.
type Grid interface {
	window.Assigner
	window.Paned
	Overlap() int64
	String() string
}

// Windows lays a grid on what a zone's clocks show, as Flink does. A day may then last 23 or 25 hours, and
// when clocks go back, rows that show the same time share their windows.
func Windows(grid Grid, zone *time.Location) window.Assigner {
	w := windows{grid, zone}
	if w.meetsChanges() {
		return w
	}
	return unbroken{w}
}

type windows struct {
	grid Grid
	zone *time.Location
}

func (windows) Kind() window.Kind { return window.KindTime }
func (windows) Disjoint() bool    { return false }
func (w windows) Validate() error { return w.grid.Validate() }
func (w windows) Overlap() int64  { return w.grid.Overlap() }
func (w windows) String() string  { return w.grid.String() + " in " + w.zone.String() }

func (w windows) Assign(assigned []window.Window, t int64) []window.Window {
	given := len(assigned)
	assigned = w.grid.Assign(assigned, w.wall(t))
	added := assigned[given:]
	for i, local := range added {
		added[i] = w.instants(local)
	}
	// Windows that differ only within a skipped hour are one.
	return assigned[:given+len(slices.Compact(added))]
}

func (w windows) wall(t int64) int64 { return At(time.UnixMilli(t), w.zone).UnixMilli() }

func (w windows) instants(local window.Window) window.Window {
	return window.Window{Start: First(time.UnixMilli(local.Start), w.zone).UnixMilli(), End: Last(time.UnixMilli(local.End), w.zone).UnixMilli()}
}

// lastRuledYear is one after which no zone changes its rules.
const lastRuledYear = 2100

// meetsChanges reports whether, since 1970, some window starts or ends within a span that the clocks show twice,
// which breaks it in two, or within one that they skip, which can give overlapping windows one end.
func (w windows) meetsChanges() bool {
	for at := time.Unix(0, 0).In(w.zone); at.Year() < lastRuledYear; {
		_, change := at.ZoneBounds()
		if !change.After(at) {
			return false
		}
		before := change.Add(offsetAt(at)).UnixMilli()
		after := w.wall(change.UnixMilli())
		if after < before && w.grid.Pane(after).End < before {
			return true
		}
		if before < after && !w.grid.Disjoint() && w.grid.Pane(before-1).End < after {
			return true
		}
		at = change
	}
	return false
}

// unbroken windows each hold all the instants between their bounds, so the engine can share their work.
type unbroken struct{ windows }

func (u unbroken) Disjoint() bool             { return u.grid.Disjoint() }
func (u unbroken) Pane(t int64) window.Window { return u.instants(u.grid.Pane(u.wall(t))) }

// Moves reports whether a grid's windows differ between UTC and a zone, at the offsets that it has in a year.
func Moves(grid Grid, zone *time.Location, year int) bool {
	for _, month := range []time.Month{time.January, time.July} {
		t := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
		if !slices.Equal(grid.Assign(nil, t), windows{grid, zone}.Assign(nil, t)) {
			return true
		}
	}
	return false
}
