package dropping_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/transom/transom/window"
)

// outOfOrder is in milliseconds, as all times are here.
const outOfOrder = 3

// A shape is a window with its trigger.
type shape struct {
	assigner window.Assigner
	lateness int64
	// every is the count of a count trigger, or 0, and size that of a count window.
	every, size int
	purges      bool
	// pane is 0 unless order-free aggregates share panes of this length.
	pane int64
}

// A result or a loss has the bounds of its window, or zeros.
type result struct {
	key               string
	start, end, total int64
}

type loss struct {
	// id is 0 for none.
	id         int64
	key        string
	start, end int64
	rows       int64
}

type outcome struct {
	results                  []result
	losses                   []loss
	used, late, rejected     int64
	droppedWindows, lostRows int64
}

// A model keeps the rows of each window, and knows of no step, slot or batch.
type model struct {
	shape
	// folds is set if there are aggregates, and processes if there is a window function.
	folds, processes bool

	outcome
	windows     []*modelWindow
	watermark   int64
	rows, calls map[string]int64
	badPanes    map[result]bool
}

type modelWindow struct {
	window.Window
	key  string
	rows []event
	// told counts the rows that losses have reported, and triggered those since the count trigger fired.
	told, triggered   int
	hasFired          bool
	isDropped, isTold bool
}

func (m model) run(events []event) outcome {
	m.watermark, m.rows, m.calls, m.badPanes = math.MinInt64, map[string]int64{}, map[string]int64{}, map[result]bool{}
	for _, e := range events {
		m.take(e)
		m.advance(e.Time - outOfOrder - 1)
	}
	m.advance(math.MaxInt64)
	return m.outcome
}

func (m *model) isTimed() bool { return m.assigner.Kind().Timed() }

func (m *model) isPast(w window.Window) bool {
	return m.isTimed() && w.Last()+m.lateness <= m.watermark
}

func (m *model) take(e event) {
	if e.Value == failsInFilter {
		m.losses = append(m.losses, loss{id: e.ID})
		m.rejected++
		return
	}
	joined := m.windowsOf(e)
	if len(joined) == 0 {
		m.late++
		return
	}
	if m.add(e, joined) {
		m.used++
	} else {
		m.rejected++
	}
	for _, w := range joined {
		m.trigger(w)
	}
}

func (m *model) windowsOf(e event) (joined []*modelWindow) {
	position := e.Time
	if m.size > 0 {
		position = m.rows[e.Key]
		m.rows[e.Key]++
	}
	for _, bounds := range m.assigner.Assign(nil, position) {
		at := slices.IndexFunc(m.windows, func(w *modelWindow) bool {
			return w.key == e.Key && (w.Window == bounds || m.assigner.Kind() == window.KindSession && w.Touches(bounds))
		})
		if at < 0 && m.isPast(bounds) {
			continue
		}
		if at < 0 {
			at = len(m.windows)
			m.windows = append(m.windows, &modelWindow{Window: bounds, key: e.Key})
		}
		joined = append(joined, m.windows[at])
		if m.assigner.Kind() == window.KindSession {
			m.mergeSessions(m.windows[at], bounds)
		}
	}
	return joined
}

func (m *model) mergeSessions(into *modelWindow, bounds window.Window) {
	into.Window = into.Cover(bounds)
	m.windows = slices.DeleteFunc(m.windows, func(w *modelWindow) bool {
		if w == into || w.key != into.key || !w.Touches(bounds) {
			return false
		}
		bothHoldRows := len(into.rows) > 0 && len(w.rows) > 0
		into.Window = into.Cover(w.Window)
		into.rows = append(into.rows, w.rows...)
		into.told += w.told
		into.triggered += w.triggered
		into.isTold = into.isTold || w.isTold
		into.isDropped = into.isDropped || w.isDropped || m.folds && bothHoldRows && holds(sum(into.rows), failsInMerge)
		return true
	})
}

func sum(rows []event) (total int64) {
	for _, e := range rows {
		total += e.Value
	}
	return total
}

// add reports whether every window has taken the row.
func (m *model) add(e event, joined []*modelWindow) (isUsed bool) {
	fails := m.folds && (e.Value == failsInAdd || e.Value == failsInOtherAdd)
	for _, w := range joined {
		w.rows = append(w.rows, e)
	}
	if m.pane > 0 {
		pane := m.paneOf(e)
		m.badPanes[pane] = m.badPanes[pane] || fails
		if m.badPanes[pane] {
			m.losses = append(m.losses, loss{id: e.ID, key: e.Key})
		}
		return !m.badPanes[pane]
	}
	before, shared := len(m.losses), -1
	for _, w := range joined {
		w.isDropped = w.isDropped || fails
		switch {
		case !w.isDropped:
		case w.isTold && shared >= 0:
			m.losses[shared].rows += m.tell(w, e.ID).rows
		case w.isTold:
			shared = len(m.losses)
			fallthrough
		default:
			m.losses = append(m.losses, m.tell(w, e.ID))
		}
	}
	return len(m.losses) == before
}

func (m *model) paneOf(e event) result { return result{key: e.Key, start: e.Time / m.pane} }

func (m *model) tell(w *modelWindow, id int64) loss {
	lost := loss{id: id, key: w.key, rows: int64(len(w.rows) - w.told)}
	lost.start, lost.end = m.bounds(w)
	if !w.isTold {
		m.droppedWindows++
	}
	m.lostRows += lost.rows
	w.told, w.isTold = len(w.rows), true
	return lost
}

func (m *model) bounds(w *modelWindow) (start, end int64) {
	if m.isTimed() {
		return w.Start, w.End
	}
	return 0, 0
}

func (m *model) trigger(w *modelWindow) {
	w.triggered++
	switch {
	case m.size > 0 && w.triggered == m.size:
		m.fire(w)
		m.windows = slices.DeleteFunc(m.windows, func(other *modelWindow) bool { return other == w })
	case m.every > 0 && w.triggered >= m.every:
		w.triggered = 0
		m.fire(w)
	case m.every == 0 && m.isTimed():
		w.hasFired = w.Last() <= m.watermark
		if w.hasFired {
			m.fire(w)
		}
	}
}

func (m *model) advance(watermark int64) {
	if watermark <= m.watermark || !m.isTimed() {
		return
	}
	m.watermark = watermark
	for _, w := range slices.SortedStableFunc(slices.Values(m.windows), func(a, b *modelWindow) int { return cmp.Compare(a.End, b.End) }) {
		if m.every == 0 && !w.hasFired && w.Last() <= watermark {
			w.hasFired = true
			m.fire(w)
		}
	}
	m.windows = slices.DeleteFunc(m.windows, func(w *modelWindow) bool { return m.isPast(w.Window) })
}

func (m *model) fire(w *modelWindow) {
	total := sum(w.rows)
	w.isDropped = w.isDropped || m.folds && holds(total, failsInResult) || m.pane > 0 && m.failsInPanes(w)
	if m.processes && !w.isDropped {
		m.calls[w.key]++
		w.isDropped = holds(total, failsInFunction)
		total += m.calls[w.key] * call
	}
	start, end := m.bounds(w)
	if !w.isDropped {
		m.results = append(m.results, result{w.key, start, end, total})
	} else if !w.isTold {
		m.losses = append(m.losses, m.tell(w, 0))
	}
	if m.purges || w.isDropped && m.assigner.Kind() == window.KindGlobal {
		w.rows, w.told, w.isDropped, w.isTold = nil, 0, false, false
	}
}

func (m *model) failsInPanes(w *modelWindow) bool {
	hasSeveral := slices.ContainsFunc(w.rows, func(e event) bool { return m.paneOf(e) != m.paneOf(w.rows[0]) })
	return hasSeveral && holds(sum(w.rows), failsInMerge) || slices.ContainsFunc(w.rows, func(e event) bool { return m.badPanes[m.paneOf(e)] })
}
