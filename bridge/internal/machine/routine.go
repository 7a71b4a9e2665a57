package machine

import (
	"cmp"
	"math"
)

type opcode uint8

const (
	// A guard that fails goes on to its alternative.
	opStart         opcode = iota // always fails
	opArgument                    // to = the argument at position, which has the kind
	opItem                        // to = the item of a at position, which has the kind; a has the class
	opNamedItem                   // the same, and the item has the name
	opCompareInts                 // a stands to b in one of the relations
	opCompareFloats               // the same
	opCompareText                 // a stands to the name in one of the relations

	// Arithmetic fails where the machine would leave, and on ints that a float cannot hold.
	opAddInts
	opSubtractInts
	opMultiplyInts
	opAddFloats
	opSubtractFloats
	opMultiplyFloats
	opDivideFloats
	opAbsoluteFloat
	opToFloat

	opCommit // ends a path
)

func (op opcode) isGuard() bool { return op <= opCompareText }

// register holds a word of the accumulator, a result, or a constant, in that order.
type register = uint8

const (
	registers     = 256
	firstConstant = 192
)

type action struct {
	op        opcode
	to, a, b  register
	kind      Kind
	relations relation
	position  int
	name      string
	class     *Class
}

type step struct {
	action
	results   []register // the words of the next accumulator
	otherwise []step
	before    []step // the path up to here
	misses    uint64
}

// routine is a tree of the paths that calls have taken for one shape of accumulator.
type routine struct {
	shape     *shape
	start     [1]step
	steps     int
	constants []uint64
	words     [registers]uint64
	values    [registers]*Value // for strs and containers among the arguments
}

// run returns the step that failed, or else changes the accumulator and returns nil.
func (r *routine) run(accumulator []uint64, args []Value) *step {
	path, w := r.start[0].otherwise, &r.words
	if path == nil {
		return &r.start[0]
	}
	for i, word := range accumulator {
		w[register(i)] = word
	}
	for i := 0; ; i++ {
		s := &path[i]
		a, b := w[s.a], w[s.b]
		x, y := math.Float64frombits(a), math.Float64frombits(b)
		var n int64
		var ok bool
		switch s.op {
		case opArgument:
			ok = r.load(s, args)
		case opItem:
			holder := r.values[s.a]
			ok = holder.Class() == s.class && r.load(s, holder.Items())
		case opNamedItem:
			o := r.values[s.a].object()
			ok = o.class == s.class && s.position < len(o.keys) && sameName(o.keys[s.position], s.name) && r.load(s, o.items)
		case opCompareInts:
			ok = bySign(cmp.Compare(int64(a), int64(b)))&s.relations != 0
		case opCompareFloats:
			ok = orderFloats(x, y)&s.relations != 0
		case opCompareText:
			ok = equalIf(r.values[s.a].Str() == s.name)&s.relations != 0
		case opAddInts:
			n, ok = sum(int64(a), int64(b))
			w[s.to] = uint64(n)
		case opSubtractInts:
			n, ok = difference(int64(a), int64(b))
			w[s.to] = uint64(n)
		case opMultiplyInts:
			n, ok = product(int64(a), int64(b))
			w[s.to] = uint64(n)
		case opAddFloats:
			ok = r.setFloat(s, float64(x+y))
		case opSubtractFloats:
			ok = r.setFloat(s, float64(x-y))
		case opMultiplyFloats:
			ok = r.setFloat(s, float64(x*y))
		case opDivideFloats:
			ok = y != 0 && r.setFloat(s, float64(x/y))
		case opAbsoluteFloat:
			ok = r.setFloat(s, math.Abs(x))
		case opToFloat:
			ok = magnitude(int64(a)) <= exactInts && r.setFloat(s, float64(int64(a)))
		case opCommit:
			for i, from := range s.results {
				accumulator[i] = w[from]
			}
			return nil
		}
		if !ok {
			if s.otherwise == nil {
				return s
			}
			path, i = s.otherwise, -1
		}
	}
}

func (r *routine) load(s *step, items []Value) bool {
	if uint(s.position) >= uint(len(items)) {
		return false
	}
	item := &items[s.position]
	r.words[s.to] = item.bits
	if s.kind >= KindStr {
		r.values[s.to] = item
	}
	return item.kind == s.kind
}

func (r *routine) setFloat(s *step, x float64) bool {
	r.words[s.to] = math.Float64bits(x)
	return !math.IsNaN(x)
}
