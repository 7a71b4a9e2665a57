// Package machine runs translated Python functions with exactly CPython's answers. Wherever CPython would raise, or its
// answer is not certain, a call leaves: it gives no result, and the caller takes the row to the worker.
//
// A program becomes a tree of closures. An operation that leaves gives the unset Value, and so does every operation
// that is given it. A Store keeps accumulators flat, and an Updater changes those of numbers where they lie.
package machine

// The budget bounds the time and memory of one call. A byte that is made or scanned costs 1.
const (
	budget    = 1 << 24
	valueCost = 24 // a value that is made or visited, or a node that runs in a loop or a helper
)

// leave is the result of an operation that leaves.
func leave() Value { return Value{} }

func (v Value) left() bool { return v.kind == KindUnset }

// Machine runs the entries of one Program, on one goroutine at a time.
type Machine struct {
	heap      *Heap
	fuel      int // what remains of the budget
	functions []*function
	returned  Value
	yielded   []Value
	pieces    []Value // scratch for a list of unknown length
	text      []byte  // scratch for a str of unknown length
	indexes   map[*object]map[string]int
	parser    parser
}

// function is a definition made runnable. Nothing recurses, so its locals have one place for ever.
type function struct {
	locals []Value
	params int
	cost   int
	run    func() Value
}

// New returns a Machine for the program.
func New(program *Program) *Machine {
	b := newBuilder(program)
	b.buildFunctions()
	return b.m
}

// Call runs an entry, and makes its containers and strings in the heap. The result may point into the arguments.
// A call that leaves is not ok. It has no effect, but on containers of that heap that were not frozen.
func (m *Machine) Call(heap *Heap, entry Entry, args ...Value) (result Value, ok bool) {
	f := m.functions[entry.function]
	if len(args) != f.params {
		return leave(), false
	}
	m.heap, m.fuel = heap, budget
	f.enter(args)
	result = f.run()
	return result, !result.left()
}

func (f *function) enter(args []Value) {
	locals := f.locals
	for i := range args { //nolint:staticcheck // For so few, copy is slower.
		locals[i] = args[i]
	}
	for i := len(args); i < len(locals); i++ {
		locals[i].kind = KindUnset
	}
}

// spend takes from the budget, and reports whether the call may go on.
func (m *Machine) spend(cost int) bool {
	m.fuel -= cost
	return m.fuel >= 0
}

// madeStr returns a str of text, which was built on m.text.
func (m *Machine) madeStr(text []byte) Value {
	m.text = text[:0]
	if !m.spend(len(text)) {
		return leave()
	}
	return m.heap.Str(asString(text))
}

func (m *Machine) madeList(items []Value) Value {
	if !m.spend(valueCost * len(items)) {
		return leave()
	}
	return m.heap.List(items...)
}

func (m *Machine) madeTuple(items []Value) Value {
	if !m.spend(valueCost * len(items)) {
		return leave()
	}
	return m.heap.Tuple(items...)
}
