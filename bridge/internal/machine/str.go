package machine

import "unicode/utf8"

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// afterCodePoints returns s without its first n code points.
func afterCodePoints(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[i:]
		}
		n--
	}
	return ""
}

// codePoints returns those from start up to end, of the count that s has.
func codePoints(s string, start, end, count int) Value {
	if count == len(s) {
		return Str(s[start:end])
	}
	s = afterCodePoints(s, start)
	return Str(s[:len(s)-len(afterCodePoints(s, end-start))])
}

func (m *Machine) character(s string, index Value) Value {
	if !index.isInt() || !m.spend(len(s)) {
		return leave()
	}
	count := utf8.RuneCountInString(s)
	position := offset(index.Int(), count)
	if position < 0 {
		return leave()
	}
	return codePoints(s, position, position+1, count)
}

func (m *Machine) substring(s string, lower, upper Value) Value {
	count := utf8.RuneCountInString(s)
	start, end, ok := bounds(lower, upper, count)
	if !ok || !m.spend(len(s)) {
		return leave()
	}
	return codePoints(s, start, end, count)
}

func (m *Machine) addStrs(a, b string) Value {
	if !m.spend(len(a) + len(b)) {
		return leave()
	}
	text := m.heap.bytes.take(len(a) + len(b))
	copy(text, a)
	copy(text[len(a):], b)
	return Str(asString(text))
}

func (m *Machine) repeat(s string, times int64) Value {
	size, ok := product(int64(len(s)), max(times, 0))
	if !ok || size > budget || !m.spend(int(size)) {
		return leave()
	}
	text := m.heap.bytes.take(int(size))
	for filled := copy(text, s); filled < len(text); {
		filled += copy(text[filled:], text[:filled])
	}
	return Str(asString(text))
}

// concatenate joins str() of each value.
func (m *Machine) concatenate(values []Value) Value {
	if len(values) == 1 && values[0].kind == KindStr {
		return values[0]
	}
	text := m.text[:0]
	for _, v := range values {
		var ok bool
		text, ok = AppendStr(text, v)
		if !ok || len(text) > m.fuel {
			return leave()
		}
	}
	return m.madeStr(text)
}
