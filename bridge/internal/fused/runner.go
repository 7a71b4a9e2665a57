package fused

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/transom/transom/bridge/internal/compiled"
	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/engine/transform"
	"github.com/transom/transom/internal/column/columns"
	"github.com/transom/transom/internal/column/dynamic"
	"github.com/transom/transom/proto/workerpb"
)

// A runner takes rows through a chain's compiled functions, each row through them all. One goroutine at a time may use it.
type runner struct {
	steps []*step
	cells *compiled.Results

	// The rest is of the present part.
	heap *machine.Heap
	// time is the one that the row has come with.
	time int64
	// spells is set if the objects that come out become cells. Otherwise they go to objects, if isRead is set.
	spells, isRead bool
	objects        []machine.Value
}

// A step is one function of a runner, with what it has given so far.
type step struct {
	*Function
	code  *compiled.Function
	entry machine.Entry
	args  []machine.Value
	// argument is the column that a follower reads.
	argument *oneValue
	// results is nil for a filter, and for a map whose values stay objects.
	results *resultColumn
	// reached counts the rows that have come, and before is that count when the present row of the batch began.
	reached, before int
	verdicts        []byte
	parents         []uint32
	// shown keeps the arguments, if the host may reject one.
	shows bool
	shown []machine.Value
}

// oneValue is a column of the value that is passing.
type oneValue struct {
	arrow.Array
	value machine.Value
}

// A column that lacked a method would be read as its nulls.
var _, _ compiled.Valued = (*oneValue)(nil), (*Loan)(nil)

func (c *oneValue) Value(int) (machine.Value, bool) { return c.value, true }

func (*oneValue) IsMadeInPython() bool { return false }

// newRunner returns nil unless every function compiles.
func newRunner(functions []*Function) *runner {
	r := &runner{}
	r.cells, _ = compiled.NewResults(&workerpb.Result{Capture: workerpb.Result_EXACT}, dynamic.Type) // It takes that type.
	for i, f := range functions {
		s := newStep(f)
		if s == nil {
			return nil
		}
		if i > 0 {
			s.argument = &oneValue{Array: nulls(1)}
			s.code.Arguments.Bind(columns.Record([]string{columns.Value}, []arrow.Array{s.argument}, 1))
			s.shows = f.Role == transform.Time && f.Rejects
		}
		r.steps = append(r.steps, s)
	}
	return r
}

func newStep(f *Function) *step {
	if len(f.Opened.Compiled) == 0 {
		return nil
	}
	described := f.Opened.Compiled[0]
	places := make([]int, f.Args.NumFields())
	for i := range places {
		places[i] = i
	}
	code, err := compiled.Load(described, f.Args, places)
	if err != nil {
		return nil
	}
	s := &step{Function: f, code: code}
	given := code.Arguments.Count()
	if f.Opened.Conduct.TakesTime {
		given++
	}
	var isTranslated bool
	s.entry, isTranslated = code.Program.Entry("call")
	if !isTranslated || s.entry.Params != given || s.entry.Yields && f.Role != transform.FlatMap {
		return nil
	}
	if f.Role == transform.Filter || f.replacesRows() && dynamic.Is(f.Type) {
		return s
	}
	if s.results, err = newResultColumn(f, described.Result); err != nil {
		return nil
	}
	return s
}

// run returns the part of the rows that it can answer, and the numbers of those that leave.
func (r *runner) run(in input, heap *machine.Heap, spells, isRead bool) (p *part, left []uint32) {
	r.heap, r.spells, r.isRead = heap, spells, isRead
	r.time = math.MinInt64
	r.steps[0].code.Arguments.Bind(in.args)
	defer r.steps[0].code.Arguments.Bind(nil)
	rows := int(in.args.NumRows())
	p = &part{rows: make([]uint32, 0, rows)}
	if isRead {
		r.objects = make([]machine.Value, 0, rows)
	}
	for row := range rows {
		if in.times != nil {
			r.time = in.times[row]
		}
		if r.runRow(row) {
			p.rows = append(p.rows, uint32(row))
		} else {
			left = append(left, uint32(row))
		}
	}
	r.finish(p)
	return p, left
}

// runRow leaves no trace of a row that leaves.
func (r *runner) runRow(row int) bool {
	mark, objects, cells := r.heap.Mark(), len(r.objects), r.cells.Len()
	for _, s := range r.steps {
		s.before = s.reached
	}
	ok := r.call(0, row)
	isKept := ok && len(r.objects) > objects
	for _, s := range r.steps {
		if !ok {
			s.takeBack()
		}
		isKept = isKept || s.shows && s.reached > s.before
	}
	if !ok {
		r.objects = r.objects[:objects]
		r.cells.Truncate(cells)
	}
	if !isKept {
		r.heap.Rewind(mark)
	}
	return ok
}

// call gives a row of its column to a function, and what comes of it to the next.
func (r *runner) call(number, row int) bool {
	s := r.steps[number]
	result, ok := s.call(r.heap, row, r.time)
	if !ok {
		return false
	}
	switch s.Role {
	case transform.Map:
		return r.give(number, result)
	case transform.FlatMap:
		return r.giveEach(number, result)
	case transform.Filter:
		isKept, isCertain := result.Truth()
		if !isKept {
			s.verdicts = append(s.verdicts, 0)
			return isCertain
		}
		s.verdicts = append(s.verdicts, 1)
		ok = isCertain
	default:
		ok = s.results.append(result)
	}
	return ok && (s.argument == nil || r.handOn(number+1, s.argument.value))
}

func (r *runner) giveEach(number int, result machine.Value) bool {
	if kind := result.Kind(); kind != machine.KindTuple && kind != machine.KindList {
		return kind == machine.KindNone
	}
	s := r.steps[number]
	for _, item := range result.Items() {
		s.parents = append(s.parents, uint32(s.reached-1))
		if !r.give(number, item) {
			return false
		}
	}
	return true
}

func (r *runner) give(number int, value machine.Value) bool {
	if results := r.steps[number].results; results != nil {
		return results.append(value)
	}
	return r.handOn(number+1, value)
}

// handOn takes an object to a function, or out of the chain.
func (r *runner) handOn(number int, value machine.Value) bool {
	switch {
	case number < len(r.steps):
		r.steps[number].argument.value = value
		return r.call(number, 0)
	case r.spells:
		return r.cells.Append(value)
	case r.isRead:
		r.objects = append(r.objects, value)
	}
	return true
}

func (r *runner) finish(p *part) {
	last := r.steps[len(r.steps)-1]
	for _, s := range r.steps {
		gave := given{verdicts: s.verdicts, parents: s.parents}
		if s.results != nil {
			gave.values = s.results.take()
		}
		p.gave = append(p.gave, gave)
		p.objects = append(p.objects, s.shown)
		s.reached, s.verdicts, s.parents, s.shown = 0, nil, nil, nil
	}
	p.objects = append(p.objects, r.objects)
	r.objects, r.heap = nil, nil
	// As in the worker, cells are a last map's own values.
	switch {
	case !r.spells:
	case last.replacesRows():
		p.gave[len(p.gave)-1].values = r.cells.Take()
	default:
		p.cells = r.cells.Take()
	}
}

func (s *step) call(heap *machine.Heap, row int, time int64) (_ machine.Value, ok bool) {
	s.reached++
	s.args, ok = s.code.Arguments.Append(s.args[:0], heap, row)
	if s.shows {
		s.shown = append(s.shown, s.argument.value)
	}
	for i := 0; ok && s.entry.Stores && s.argument != nil && i < len(s.args); i++ {
		s.args[i], ok = heap.Copy(s.args[i]) // No other function may see what it changes.
	}
	if !ok {
		return machine.Value{}, false
	}
	if len(s.args) < s.entry.Params {
		s.args = append(s.args, machine.Int(time))
	}
	return s.code.Machine.Call(heap, s.entry, s.args...)
}

// takeBack forgets all that has come of the present row of the batch.
func (s *step) takeBack() {
	s.reached = s.before
	values := s.before
	if s.Role == transform.FlatMap {
		for len(s.parents) > 0 && int(s.parents[len(s.parents)-1]) >= s.before {
			s.parents = s.parents[:len(s.parents)-1]
		}
		values = len(s.parents)
	}
	s.verdicts = s.verdicts[:min(len(s.verdicts), s.before)]
	s.shown = s.shown[:min(len(s.shown), s.before)]
	if s.results != nil {
		s.results.truncate(values)
	}
}
