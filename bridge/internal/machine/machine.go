// Package machine runs translated Python functions with exactly CPython's answers. Wherever CPython would raise, or its
// answer is not certain, a call leaves: it gives no result, and the caller takes the row to the worker.
package machine

// The budget bounds the time and memory of one call. A byte that is made or scanned costs 1.
const (
	budget    = 1 << 24
	valueCost = 24 // a value that is made or visited, or a node that runs in a loop or a helper
)

// Machine runs the entries of one Program, on one goroutine at a time.
type Machine struct {
	program *Program
}

// New returns a Machine for the program.
func New(program *Program) *Machine { return &Machine{program: program} }

// Call runs an entry, and makes its containers and strings in the heap. The result may point into the arguments.
// A call that leaves is not ok. It has no effect, but on containers of that heap that were not frozen.
func (m *Machine) Call(heap *Heap, entry Entry, args ...Value) (result Value, ok bool) {
	return Value{}, false
}

func (p *Program) prepare() error { return nil }
