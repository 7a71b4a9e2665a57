package compiled

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
)

// loadsSource is the program of json.loads alone.
const loadsSource = `{"entries": {"call": 0}, "functions": [{"params": 1, "locals": 1, "body": [
	{"op": "return", "args": [{"op": "builtin", "s": "json.loads", "args": [{"op": "local"}]}]}]}]}`

// pickleStart begins every pickle, and no note.
const pickleStart = 0x80

// A cellReader reads columns, and the cells of dynamic ones as the worker's decode would.
type cellReader struct {
	pickles *pickle.Reader
	parser  *machine.Machine
	loads   machine.Entry
}

func newCellReader(pickles *pickle.Reader) (*cellReader, error) {
	program, err := machine.Load([]byte(loadsSource))
	if err != nil {
		return nil, err
	}
	loads, _ := program.Entry("call")
	return &cellReader{pickles: pickles, parser: machine.New(program), loads: loads}, nil
}

func (c *cellReader) cell(heap *machine.Heap, cell []byte) (machine.Value, bool) {
	text, rest, _ := bytes.Cut(cell, []byte{0})
	if len(rest) > 0 && rest[0] == pickleStart {
		return c.pickles.Read(heap, rest)
	}
	note, pickled, _ := bytes.Cut(rest, []byte{0})
	if len(pickled) == 0 {
		return c.json(heap, text)
	}
	value, ok := c.pickles.Read(heap, pickled)
	path, isPart := bytes.CutPrefix(note, []byte("@."))
	if !ok || !isPart {
		return value, ok
	}
	for name := range strings.SplitSeq(string(path), ".") {
		place := slices.Index(value.Keys(), name)
		if place < 0 || isTuple(value) {
			return machine.Value{}, false
		}
		value = value.Items()[place]
	}
	return value, true
}

func (c *cellReader) json(heap *machine.Heap, text []byte) (machine.Value, bool) {
	if !utf8.Valid(text) {
		return machine.Value{}, false
	}
	return c.parser.Call(heap, c.loads, machine.Str(unsafe.String(unsafe.SliceData(text), len(text))))
}

// isTuple is isinstance(v, tuple).
func isTuple(v machine.Value) bool {
	return v.Kind() == machine.KindTuple || isOf(v, machine.ClassNamedTuple) || isOf(v, machine.ClassColumns)
}

func isOf(v machine.Value, kind machine.ClassKind) bool {
	return v.Kind() == machine.KindInstance && v.Class().Kind == kind
}
