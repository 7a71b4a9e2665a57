package pickle

import (
	"encoding/binary"
	"math"
	"unicode/utf8"
	"unsafe"

	"github.com/transom/transom/bridge/internal/machine"
)

// maxWeight bounds the values in a pickle, counting a shared one wherever it occurs, and the work of reading them.
const maxWeight = 1 << 20

// A Reader loads pickles. One goroutine at a time may use it.
type Reader struct {
	classes *Classes
	heap    *machine.Heap
	data    []byte
	stack   []item
	// marks holds the length of the stack at each open mark.
	marks []int
	memo  []item
	// copied counts the values that were put in containers.
	copied int
	values []machine.Value
	names  []string
	// keys are those of the latest dict, which the next is likely to share.
	keys []string
}

// An item is a value, or a part of the recipe for one.
type item struct {
	role  role
	value machine.Value
	class *machine.Class
	// mutable is set if the value is or holds something that can change, and so must not occur twice.
	mutable       bool
	depth, weight int
}

// NewReader returns a reader of values whose records have the given classes.
func NewReader(classes *Classes) *Reader { return &Reader{classes: classes} }

// Read builds in the heap the value that Python would load. Its strings point into data, which must never change.
// It is not ok if the bytes are anything but the pickle of such a value, in which nothing that can change occurs twice.
func (r *Reader) Read(heap *machine.Heap, data []byte) (machine.Value, bool) {
	if len(data) < protoBytes || data[0] != opProto || data[1] != protocol {
		return machine.Value{}, false
	}
	r.heap, r.data, r.copied = heap, data[protoBytes:], 0
	r.stack, r.marks, r.memo = r.stack[:0], r.marks[:0], r.memo[:0]
	for len(r.data) > 1 {
		op := r.data[0]
		r.data = r.data[1:]
		if !r.run(op) {
			return machine.Value{}, false
		}
	}
	if len(r.data) == 0 || r.data[0] != opStop || len(r.stack) != 1 || len(r.marks) > 0 {
		return machine.Value{}, false
	}
	return r.stack[0].value, r.stack[0].role == plain
}

func (r *Reader) run(op byte) bool {
	switch op {
	case opFrame:
		size, ok := r.unsigned(8)
		return ok && size <= uint64(len(r.data))
	case opMark:
		r.marks = append(r.marks, len(r.stack))
		return true
	case opMemoize:
		top, ok := r.top(1)
		r.memo = append(r.memo, top...)
		return ok
	case opBinGet:
		return r.get(1)
	case opLongGet:
		return r.get(4)
	case opNone:
		return r.push(machine.None())
	case opTrue, opFalse:
		return r.push(machine.Bool(op == opTrue))
	case opBinInt1, opBinInt2:
		n, ok := r.unsigned(1 + int(op-opBinInt1)/2)
		return ok && r.push(machine.Int(int64(n)))
	case opBinInt:
		return r.signed(4)
	case opLong1:
		size, ok := r.unsigned(1)
		return ok && size > 0 && size <= 8 && r.signed(int(size))
	case opBinFloat:
		bytes, ok := r.take(8)
		return ok && r.push(machine.Float(math.Float64frombits(binary.BigEndian.Uint64(bytes))))
	case opShortUnicode:
		return r.str(1)
	case opBinUnicode:
		return r.str(4)
	}
	return r.combine(op)
}

func (r *Reader) take(size uint64) ([]byte, bool) {
	if size > uint64(len(r.data)) {
		return nil, false
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken, true
}

func (r *Reader) unsigned(size int) (n uint64, ok bool) {
	bytes, ok := r.take(uint64(size))
	for i, b := range bytes {
		n |= uint64(b) << (8 * i)
	}
	return n, ok
}

func (r *Reader) signed(size int) bool {
	n, ok := r.unsigned(size)
	spare := 64 - 8*size
	return ok && r.push(machine.Int(int64(n<<spare)>>spare))
}

func (r *Reader) str(sizeBytes int) bool {
	size, ok := r.unsigned(sizeBytes)
	text, isWhole := r.take(size)
	return ok && isWhole && utf8.Valid(text) && r.push(machine.Str(unsafe.String(unsafe.SliceData(text), len(text))))
}

func (r *Reader) get(size int) bool {
	place, ok := r.unsigned(size)
	if !ok || place >= uint64(len(r.memo)) || r.memo[place].mutable {
		return false
	}
	r.stack = append(r.stack, r.memo[place])
	return true
}

func (r *Reader) push(scalar machine.Value) bool {
	r.stack = append(r.stack, item{value: scalar, weight: 1})
	return true
}

// top returns the last items of the stack, unless they reach under the last mark.
func (r *Reader) top(count int) ([]item, bool) {
	start := len(r.stack) - count
	if start < 0 || len(r.marks) > 0 && start < r.marks[len(r.marks)-1] {
		return nil, false
	}
	return r.stack[start:], true
}

// closeMark returns the number of items since the last mark, or -1 if there is no mark.
func (r *Reader) closeMark() int {
	if len(r.marks) == 0 {
		return -1
	}
	mark := r.marks[len(r.marks)-1]
	r.marks = r.marks[:len(r.marks)-1]
	return len(r.stack) - mark
}
