package machine

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// AppendFloat appends repr(x).
func AppendFloat(text []byte, x float64) []byte {
	size := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	case size >= 1e16 || (size < 1e-4 && size != 0):
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
	text = strconv.AppendFloat(text, x, 'f', -1, 64)
	if x == math.Trunc(x) {
		text = append(text, ".0"...)
	}
	return text
}

// AppendStr appends str(v) of a scalar. A container is not ok.
func AppendStr(text []byte, v Value) ([]byte, bool) {
	switch v.kind {
	case KindNone:
		return append(text, "None"...), true
	case KindBool:
		if v.Bool() {
			return append(text, "True"...), true
		}
		return append(text, "False"...), true
	case KindInt:
		return strconv.AppendInt(text, v.Int(), 10), true
	case KindFloat:
		return AppendFloat(text, v.Float()), true
	case KindStr:
		return append(text, v.Str()...), true
	}
	return text, false
}

// AppendJSON appends the JSON that the worker writes for a result of no declared type. If that is not certain, or the
// worker would raise, it appends nothing and is not ok.
func AppendJSON(text []byte, v Value) ([]byte, bool) {
	w := jsonWriter{text: text, limit: len(text) + budget}
	if !w.value(v, 0) {
		return text, false
	}
	return w.text, true
}

type jsonWriter struct {
	text  []byte
	limit int
}

func (w *jsonWriter) value(v Value, depth int) bool {
	if depth > maxDepth || len(w.text) > w.limit {
		return false
	}
	switch v.kind {
	case KindUnset:
		return false
	case KindNone:
		w.text = append(w.text, "null"...)
	case KindBool:
		w.text = strconv.AppendBool(w.text, v.Bool())
	case KindInt:
		w.text = strconv.AppendInt(w.text, v.Int(), 10)
	case KindFloat:
		w.float(v.Float())
	case KindStr:
		w.quote(v.Str())
	case KindTuple, KindList:
		return w.array(v.Items(), depth)
	case KindDict:
		return w.object(v.Keys(), v.Items(), depth)
	case KindInstance:
		return w.instance(v.object(), depth)
	}
	return true
}

func (w *jsonWriter) float(x float64) {
	switch {
	case math.IsNaN(x):
		w.quote("NaN")
	case math.IsInf(x, 1):
		w.quote("Infinity")
	case math.IsInf(x, -1):
		w.quote("-Infinity")
	default:
		w.text = AppendFloat(w.text, x)
	}
}

func (w *jsonWriter) quote(s string) {
	const hex = "0123456789abcdef"
	text := append(w.text, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			text = append(text, c)
			continue
		}
		short := strings.IndexByte(escaped, c)
		if short >= 0 {
			text = append(text, '\\', escapeLetters[short])
		} else {
			text = append(text, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	w.text = append(text, '"')
}

// The characters that JSON spells with a backslash and a letter, and those letters.
const (
	escaped       = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

func (w *jsonWriter) array(items []Value, depth int) bool {
	w.text = append(w.text, '[')
	for i, item := range items {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		if !w.value(item, depth+1) {
			return false
		}
	}
	w.text = append(w.text, ']')
	return true
}

func (w *jsonWriter) object(keys []string, items []Value, depth int) bool {
	w.text = append(w.text, '{')
	for i, key := range keys {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		w.quote(key)
		w.text = append(w.text, ':')
		if !w.value(items[i], depth+1) {
			return false
		}
	}
	w.text = append(w.text, '}')
	return true
}

func (w *jsonWriter) instance(o *object, depth int) bool {
	switch {
	case o.class.isTuple() || (o.class.Kind == ClassRow && len(o.keys) == 0):
		return w.array(o.items, depth)
	case o.class.Kind == ClassRow:
		return !hasRepeats(o.keys) && w.object(o.keys, o.items, depth)
	case o.class.Kind == ClassDataclass:
		return sameKeys(o.keys, o.class.Fields) && w.object(o.keys, o.items, depth)
	}
	return w.attributes(o, depth)
}

// attributes writes the public attributes of a plain object or, if it has none, its private ones.
func (w *jsonWriter) attributes(o *object, depth int) bool {
	for _, hidden := range []string{"_", "__"} {
		var keys []string
		var items []Value
		for i, key := range o.keys {
			if !strings.HasPrefix(key, hidden) {
				keys, items = append(keys, key), append(items, o.items[i])
			}
		}
		if len(keys) > 0 {
			return w.object(keys, items, depth)
		}
	}
	return false
}

func hasRepeats(keys []string) bool {
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			return true
		}
	}
	return false
}
