package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/transom/transom/engine/sql/internal/relation"
	"github.com/transom/transom/engine/sql/internal/syntax"
	"github.com/transom/transom/engine/sql/internal/wallclock"
	"github.com/transom/transom/internal/advice/spelling"
	"github.com/transom/transom/internal/operator/windowing"
	"github.com/transom/transom/window"
)

// timeColumn is the last millisecond of a row's window.
const timeColumn = "window_time"

var windowFunctions = []string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}

// A grouping is the window that a query groups by.
type grouping struct {
	*syntax.Window
	assigner window.Assigner
	// legacy is set if the window stands in GROUP BY, and not in FROM.
	legacy bool
}

// window returns the window that a query groups by, or nil. A window in FROM that it does not group
// by, or whose bounds it reads row by row, gives each row its bounds instead.
func (p *planner) window(q *syntax.Select) *grouping {
	w := &grouping{Window: q.From.Window}
	for _, key := range q.GroupBy {
		if name := strings.ToUpper(key.Name); key.Kind == syntax.Call && slices.Contains(windowFunctions, name) {
			if w.Window != nil || len(key.Args) == 0 {
				p.fail(key.At.Errorf("a query has one window, written as %s(time, INTERVAL ...)", name))
				return nil
			}
			w.Window = &syntax.Window{At: key.At, Function: name, Time: key.Args[0], Spans: key.Args[1:]}
			w.legacy = true
		}
	}
	if w.Window == nil {
		return nil
	}
	if p.changing != nil {
		p.fail(w.At.Errorf("a window cannot read the changing results of a GROUP BY with no window"))
	}
	w.assigner = p.assigner(w.Window)
	grid, isGrid := w.assigner.(wallclock.Grid)
	if isGrid && p.Zone != time.UTC {
		w.assigner = wallclock.Windows(grid, p.Zone)
	}
	p.then(relation.RequireTime(w.Time, p.clock, grid), "")
	groupsBy := func(name string) bool { return slices.ContainsFunc(q.GroupBy, sameColumn(syntax.Ref(name, w.At))) }
	switch {
	case w.legacy, groupsBy(windowing.StartColumn) && groupsBy(windowing.EndColumn) && !p.readsBoundsEarly(q, w):
		return w
	case w.Function == "SESSION":
		p.fail(w.At.Errorf("SESSION needs GROUP BY window_start, window_end, and those can be read only after the grouping"))
	}
	p.then(windowing.Assign(w.assigner, timeColumn), "Assign %s(%s)", w.Function, syntax.List(w.Spans))
	return nil
}

func (p *planner) readsBoundsEarly(q *syntax.Select, w *grouping) bool {
	isBound := func(e *syntax.Expr) bool { return e.Kind == syntax.Column && w.bound(e) != nil }
	inAggregate := func(e *syntax.Expr) bool { return p.isAggregate(e) && e.Find(isBound) != nil }
	return q.Where.Find(isBound) != nil || q.Having.Find(inAggregate) != nil ||
		slices.ContainsFunc(q.Items, func(item syntax.Item) bool { return item.Find(inAggregate) != nil }) ||
		slices.ContainsFunc(q.GroupBy, func(key *syntax.Expr) bool { return !isBound(key) && key.Find(isBound) != nil })
}

var windowForms = map[string]string{
	"TUMBLE": "a size, and perhaps an offset", "HOP": "a slide, a size, and perhaps an offset", "CUMULATE": "a step, a size, and perhaps an offset", "SESSION": "a gap",
}

func (p *planner) assigner(w *syntax.Window) (assigner window.Assigner) {
	spans := make([]time.Duration, len(w.Spans)+1)
	for i, span := range w.Spans {
		spans[i] = span.Span
		if span.Kind != syntax.Interval {
			p.fail(span.At.Errorf("write this as an interval, such as INTERVAL '10' SECOND"))
		}
	}
	switch given := len(w.Spans); {
	case w.Function == "TUMBLE" && (given == 1 || given == 2):
		assigner = window.Tumbling(spans[0], window.Offset(spans[1]))
	case w.Function == "HOP" && (given == 2 || given == 3):
		assigner = window.Sliding(spans[1], spans[0], window.Offset(spans[2]))
	case w.Function == "CUMULATE" && (given == 2 || given == 3):
		assigner = window.Cumulate(spans[1], spans[0], window.Offset(spans[2]))
	case w.Function == "SESSION" && given == 1:
		assigner = window.Session(spans[0])
	case windowForms[w.Function] == "":
		p.fail(w.At.Errorf("unknown table function %q%s", w.Function, spelling.Suggest(w.Function, windowFunctions)))
		return nil
	default:
		p.fail(w.At.Errorf("after the time, %s takes %s; it is given %d arguments", w.Function, windowForms[w.Function], given))
		return nil
	}
	if err := assigner.Validate(); err != nil {
		p.fail(w.At.Errorf("%w", err))
		return nil
	}
	return assigner
}

// boundOf returns the column that a function such as TUMBLE_START stands for, or "".
func boundOf(function string) string {
	kind, part, _ := strings.Cut(function, "_")
	if !slices.Contains(windowFunctions, kind) {
		return ""
	}
	return map[string]string{"START": windowing.StartColumn, "END": windowing.EndColumn, "ROWTIME": timeColumn}[part]
}

func windowTime(at syntax.Position) *syntax.Expr {
	return syntax.Operate("-", at, syntax.Ref(windowing.EndColumn, at), &syntax.Expr{Kind: syntax.Interval, Span: time.Millisecond})
}

// bound returns e in terms of a window's results if e is one of its bounds, and otherwise nil.
func (w *grouping) bound(e *syntax.Expr) *syntax.Expr {
	var name string
	switch {
	case w == nil:
	case w.legacy && e.Kind == syntax.Call && strings.HasPrefix(strings.ToUpper(e.Name), w.Function) && len(e.Args) > 0 && syntax.List(e.Args[1:]) == syntax.List(w.Spans):
		name = boundOf(strings.ToUpper(e.Name))
	case !w.legacy && e.Kind == syntax.Column:
		name = strings.ToLower(e.Name)
	}
	switch name {
	case windowing.StartColumn, windowing.EndColumn:
		return syntax.Ref(name, e.At)
	case timeColumn:
		return windowTime(e.At)
	}
	return nil
}

// owns reports whether an entry of GROUP BY is the window or one of its bounds.
func (w *grouping) owns(key *syntax.Expr) bool {
	return w.bound(key) != nil || w.legacy && key.Kind == syntax.Call && strings.EqualFold(key.Name, w.Function)
}
