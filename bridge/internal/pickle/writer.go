package pickle

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/transom/transom/bridge/internal/machine"
)

// maxContainers stops a value whose shared tuples would be written again and again.
const maxContainers = 1 << 22

// A Writer makes pickles. The zero value is ready to use, by one goroutine at a time.
type Writer struct {
	out []byte
	// room is how many more containers the value may have.
	room int
	// inList is set for a pickle of many values, which remembers only what it may use again.
	inList   bool
	memoised int
	names    memo[string]
	globals  memo[global]
	fields   memo[*machine.Class]
	objects  memo[machine.Value]
	// insert is the place of RowKind.INSERT in the memo, or 0 if it has none.
	insert int
}

// Append appends the pickle of a value, with the bytes that CPython would write if no two strings of the value were
// one object. If the value is too deep or too large, it appends nothing and is not ok.
func (w *Writer) Append(to []byte, v machine.Value) ([]byte, bool) {
	w.begin(to, false)
	return w.end(to, w.whole(v))
}

// AppendList appends one pickle of a list of the values. As if each had a pickle of its own, they share nothing that can change.
func (w *Writer) AppendList(to []byte, values []machine.Value) ([]byte, bool) {
	w.begin(to, true)
	w.op(opEmptyList, opMark)
	ok := !slices.ContainsFunc(values, func(v machine.Value) bool { return !w.whole(v) })
	w.op(opAppends)
	return w.end(to, ok)
}

const (
	protoBytes = 2
	frameBytes = 9
	// CPython gives no frame to fewer bytes than these.
	leastFramed = 4
)

func (w *Writer) begin(to []byte, inList bool) {
	w.out = append(to, opProto, protocol, opFrame, 0, 0, 0, 0, 0, 0, 0, 0)
	w.inList = inList
	w.memoised = 0
	w.insert = 0
	w.names.reset()
	w.globals.reset()
	w.fields.reset()
}

func (w *Writer) end(to []byte, ok bool) ([]byte, bool) {
	out := append(w.out, opStop)
	w.out = nil
	frame := len(to) + protoBytes
	framed := len(out) - frame - frameBytes
	switch {
	case !ok:
		return to, false
	case framed < leastFramed:
		return slices.Delete(out, frame, frame+frameBytes), true
	}
	binary.LittleEndian.PutUint64(out[frame+1:], uint64(framed))
	return out, true
}

func (w *Writer) whole(v machine.Value) bool {
	w.objects.reset()
	w.room = maxContainers
	return w.value(v, 0)
}

func (w *Writer) value(v machine.Value, depth int) bool {
	switch v.Kind() {
	case machine.KindUnset:
		return false
	case machine.KindNone:
		w.op(opNone)
	case machine.KindBool:
		w.bool(v.Bool())
	case machine.KindInt:
		w.int(v.Int())
	case machine.KindFloat:
		w.out = binary.BigEndian.AppendUint64(append(w.out, opBinFloat), math.Float64bits(v.Float()))
	case machine.KindStr:
		w.str(v.Str())
	default:
		w.room--
		return depth <= maxDepth && w.room >= 0 && w.container(v, depth+1)
	}
	return true
}

func (w *Writer) op(codes ...byte) { w.out = append(w.out, codes...) }

func (w *Writer) bool(b bool) {
	if b {
		w.op(opTrue)
	} else {
		w.op(opFalse)
	}
}

func (w *Writer) int(n int64) {
	switch {
	case n == int64(uint8(n)):
		w.op(opBinInt1, byte(n))
	case n == int64(uint16(n)):
		w.op(opBinInt2, byte(n), byte(n>>8))
	case n == int64(int32(n)):
		w.out = binary.LittleEndian.AppendUint32(append(w.out, opBinInt), uint32(n))
	default:
		size := bits.Len64(uint64(n^(n>>63)))/8 + 1
		w.op(opLong1, byte(size))
		w.out = binary.LittleEndian.AppendUint64(w.out, uint64(n))[:len(w.out)+size]
	}
}

func (w *Writer) str(s string) {
	if len(s) <= 1 && !w.inList { // CPython has one object for each such string.
		w.name(s)
		return
	}
	w.text(s)
	w.memoiseAsCPython()
}

func (w *Writer) text(s string) {
	if len(s) <= math.MaxUint8 {
		w.op(opShortUnicode, byte(len(s)))
	} else {
		w.out = binary.LittleEndian.AppendUint32(append(w.out, opBinUnicode), uint32(len(s)))
	}
	w.out = append(w.out, s...)
}

// name writes a string that is likely to come again.
func (w *Writer) name(s string) {
	if !w.recall(w.names.find(s)) {
		w.text(s)
		w.names.add(s, w.memoise())
	}
}

func (w *Writer) global(g global) {
	if !w.recall(w.globals.find(g)) {
		w.name(g.module)
		w.name(g.name)
		w.op(opStackGlobal)
		w.globals.add(g, w.memoise())
	}
}

func (w *Writer) memoise() (place int) {
	w.op(opMemoize)
	w.memoised++
	return w.memoised - 1
}

// memoiseAsCPython remembers something that will not be asked for.
func (w *Writer) memoiseAsCPython() {
	if !w.inList {
		w.memoise()
	}
}

// recall writes a reference to the memo if the place was found, and reports whether it was.
func (w *Writer) recall(place int, found bool) bool {
	switch {
	case !found:
	case place <= math.MaxUint8:
		w.op(opBinGet, byte(place))
	default:
		w.out = binary.LittleEndian.AppendUint32(append(w.out, opLongGet), uint32(place))
	}
	return found
}
