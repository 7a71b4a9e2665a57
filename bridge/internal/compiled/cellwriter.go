package compiled

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/transom/transom/bridge/internal/machine"
	"github.com/transom/transom/bridge/internal/pickle"
)

// A cellWriter appends the dynamic cells of values that are not None, as the worker's functions of the same names would.
type cellWriter struct{ pickles pickle.Writer }

func isNonFinite(v machine.Value) bool {
	return v.Kind() == machine.KindFloat && (math.IsInf(v.Float(), 0) || math.IsNaN(v.Float()))
}

func isContainer(v machine.Value) bool { return v.Kind() >= machine.KindTuple }

func (c *cellWriter) exactCell(to []byte, v machine.Value) ([]byte, bool) {
	cell, ok := machine.AppendJSON(to, v)
	if !ok || !isContainer(v) && !isNonFinite(v) {
		return cell, ok
	}
	text := cell[len(to):]
	hasOnlyScalars := isContainer(v) && !slices.ContainsFunc(v.Items(), isContainer)
	if !hasOnlyScalars || bytes.Contains(text, []byte(`NaN"`)) || bytes.Contains(text, []byte(`Infinity"`)) {
		cell = append(cell, 0, '@')
	}
	return c.pickles.Append(append(cell, 0), v)
}

func (c *cellWriter) keyCell(to []byte, key machine.Value) ([]byte, bool) {
	cell, ok := machine.AppendJSON(to, key)
	if !ok || isStrOrInt(key) || key.Kind() == machine.KindFloat && math.Abs(key.Float()) < wholeFloats {
		return cell, ok
	}
	needsNote := func(member machine.Value) bool { return !isStrOrInt(member) }
	if key.Kind() != machine.KindTuple || slices.ContainsFunc(key.Items(), needsNote) {
		cell, ok = appendIdentity(append(cell, 0, '='), key)
	}
	if !ok {
		return to, false
	}
	return c.pickles.Append(append(cell, 0), key)
}

func isStrOrInt(v machine.Value) bool {
	return v.Kind() == machine.KindStr || v.Kind() == machine.KindInt
}

// appendIdentity appends the worker's description of a scalar, or of tuples of them.
func appendIdentity(to []byte, v machine.Value) (_ []byte, ok bool) {
	switch v.Kind() {
	case machine.KindNone:
		return append(to, "null"...), true
	case machine.KindBool, machine.KindInt:
		return strconv.AppendInt(to, v.Int(), 10), true
	case machine.KindFloat:
		if v.Float() == math.Trunc(v.Float()) {
			return strconv.AppendInt(to, int64(v.Float()), 10), math.Abs(v.Float()) < 1<<63
		}
		return machine.AppendFloat(to, v.Float()), !math.IsNaN(v.Float())
	case machine.KindStr:
		quoted, ok := machine.AppendJSON(nil, v)
		return appendEscaped(to, string(quoted)), ok
	}
	if !isTuple(v) {
		return to, false
	}
	to = append(to, '[')
	for i, member := range v.Items() {
		if i > 0 {
			to = append(to, ',')
		}
		to, ok = appendIdentity(to, member)
		if !ok {
			return to, false
		}
	}
	return append(to, ']'), true
}

// appendEscaped appends JSON in printable ASCII.
func appendEscaped(to []byte, text string) []byte {
	for _, character := range text {
		if character <= '~' {
			to = append(to, byte(character))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, character) {
			to = fmt.Appendf(to, `\u%04x`, unit)
		}
	}
	return to
}
