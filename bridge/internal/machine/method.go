package machine

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var methods = map[string]callable{
	"copy":         {1, 1, copyMethod},
	"lower":        ofStr(0, 0, changeCase('A', 'Z')),
	"upper":        ofStr(0, 0, changeCase('a', 'z')),
	"strip":        ofStr(0, 1, strip(strings.TrimFunc, strings.Trim)),
	"lstrip":       ofStr(0, 1, strip(strings.TrimLeftFunc, strings.TrimLeft)),
	"rstrip":       ofStr(0, 1, strip(strings.TrimRightFunc, strings.TrimRight)),
	"split":        ofStr(0, 2, split(false)),
	"rsplit":       ofStr(0, 2, split(true)),
	"startswith":   ofStr(1, 1, hasAffix(strings.HasPrefix)),
	"endswith":     ofStr(1, 1, hasAffix(strings.HasSuffix)),
	"replace":      ofStr(2, 2, replace),
	"join":         ofStr(1, 1, join),
	"partition":    ofStrs(partition),
	"rpartition":   ofStrs(partitionLast),
	"find":         ofStrs(findSubstring),
	"count":        ofStrs(func(_ *Machine, s, part string) Value { return Int(int64(strings.Count(s, part))) }),
	"removeprefix": ofStrs(func(_ *Machine, s, part string) Value { return Str(strings.TrimPrefix(s, part)) }),
	"removesuffix": ofStrs(func(_ *Machine, s, part string) Value { return Str(strings.TrimSuffix(s, part)) }),
	"isdigit":      ofStr(0, 0, consistsOf(unicode.IsDigit)),
	"isalpha":      ofStr(0, 0, consistsOf(unicode.IsLetter)),
	"isalnum":      ofStr(0, 0, consistsOf(func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })),
	"isspace":      ofStr(0, 0, consistsOf(isSpace)),
}

// strMethod is a method of s, which has been paid for once.
type strMethod func(m *Machine, s string, args []Value) Value

func ofStr(least, most int, f strMethod) callable {
	return callable{least + 1, most + 1, func(m *Machine, args []Value) Value {
		if args[0].kind != KindStr || !m.spend(len(args[0].Str())) {
			return leave()
		}
		return f(m, args[0].Str(), args[1:])
	}}
}

func ofStrs(f func(m *Machine, s, argument string) Value) callable {
	return ofStr(1, 1, func(m *Machine, s string, args []Value) Value {
		if args[0].kind != KindStr {
			return leave()
		}
		return f(m, s, args[0].Str())
	})
}

// isSpace is Python's whitespace. Unlike letters and digits, it is the same in each version of Unicode that they use.
func isSpace(c rune) bool {
	if c < utf8.RuneSelf {
		return (c >= '\t' && c <= '\r') || (c >= 0x1c && c <= ' ')
	}
	return unicode.IsSpace(c)
}

func consistsOf(belongs func(rune) bool) strMethod {
	return func(_ *Machine, s string, _ []Value) Value {
		for _, c := range s {
			if c >= utf8.RuneSelf || !belongs(c) {
				return boolIf(false, c < utf8.RuneSelf)
			}
		}
		return Bool(s != "")
	}
}

func changeCase(first, last byte) strMethod {
	return func(m *Machine, s string, _ []Value) Value {
		if !isASCII(s) {
			return leave()
		}
		text := m.heap.bytes.take(len(s))
		for i := range text {
			text[i] = s[i]
			if s[i] >= first && s[i] <= last {
				text[i] ^= 'a' - 'A'
			}
		}
		return Str(asString(text))
	}
}

func strip(trimFunc func(string, func(rune) bool) string, trim func(s, set string) string) strMethod {
	return func(m *Machine, s string, args []Value) Value {
		set := optional(args, 0, None())
		switch {
		case set.kind == KindNone:
			return Str(trimFunc(s, isSpace))
		case set.kind == KindStr && m.spend((1+len(s)/8)*len(set.Str())):
			return Str(trim(s, set.Str()))
		}
		return leave()
	}
}

func hasAffix(has func(s, affix string) bool) strMethod {
	return func(m *Machine, s string, args []Value) Value {
		if args[0].isTuple() {
			args = args[0].Items()
		}
		for _, affix := range args {
			if affix.kind != KindStr || !m.spend(1+len(affix.Str())) {
				return leave()
			}
			if has(s, affix.Str()) {
				return Bool(true)
			}
		}
		return Bool(false)
	}
}

func findSubstring(_ *Machine, s, part string) Value {
	start := strings.Index(s, part)
	if start < 0 {
		return Int(-1)
	}
	return Int(int64(utf8.RuneCountInString(s[:start])))
}

func replace(m *Machine, s string, args []Value) Value {
	if args[0].kind != KindStr || args[1].kind != KindStr {
		return leave()
	}
	old, replacement := args[0].Str(), args[1].Str()
	count := strings.Count(s, old)
	if count*len(replacement) > m.fuel {
		return leave()
	}
	if old == "" {
		return m.madeStr(append(m.text[:0], strings.ReplaceAll(s, old, replacement)...))
	}
	text := m.text[:0]
	for range count {
		before, after, _ := strings.Cut(s, old)
		text, s = append(append(text, before...), replacement...), after
	}
	return m.madeStr(append(text, s...))
}

func join(m *Machine, separator string, args []Value) Value {
	items, ok := args[0].sequence()
	if !ok || !m.spend(len(items)) {
		return leave()
	}
	text := m.text[:0]
	for i, item := range items {
		if item.kind != KindStr || len(text) > m.fuel {
			return leave()
		}
		if i > 0 {
			text = append(text, separator...)
		}
		text = append(text, item.Str()...)
	}
	return m.madeStr(text)
}

func partition(m *Machine, s, separator string) Value {
	before, after, found := strings.Cut(s, separator)
	return m.parted(before, separator, after, found)
}

func partitionLast(m *Machine, s, separator string) Value {
	after, before, found := cutLast(s, separator)
	return m.parted(before, separator, after, found)
}

func (m *Machine) parted(before, separator, after string, found bool) Value {
	if separator == "" {
		return leave()
	}
	if !found {
		separator = ""
	}
	return m.heap.Tuple(Str(before), Str(separator), Str(after))
}

// cutter takes a piece from one end of s. If it finds no separator, the piece is all of s.
type cutter func(s, separator string) (piece, rest string, found bool)

func cutLast(s, separator string) (piece, rest string, found bool) {
	start := strings.LastIndex(s, separator)
	if start < 0 {
		return s, "", false
	}
	return s[start+len(separator):], s[:start], true
}

func cutWord(s, _ string) (piece, rest string, found bool) {
	end := strings.IndexFunc(s, isSpace)
	if end < 0 {
		return s, "", false
	}
	return s[:end], strings.TrimLeftFunc(s[end:], isSpace), true
}

func cutLastWord(s, _ string) (piece, rest string, found bool) {
	start := strings.LastIndexFunc(s, isSpace)
	if start < 0 {
		return s, "", false
	}
	return afterCodePoints(s[start:], 1), strings.TrimRightFunc(s[:start], isSpace), true
}

func split(fromEnd bool) strMethod {
	atSeparator, atSpace, trim := cutter(strings.Cut), cutter(cutWord), strings.TrimLeftFunc
	if fromEnd {
		atSeparator, atSpace, trim = cutLast, cutLastWord, strings.TrimRightFunc
	}
	return func(m *Machine, s string, args []Value) Value {
		separator, limit := optional(args, 0, None()), optional(args, 1, Int(-1))
		var pieces []Value
		switch {
		case !limit.isInt():
			return leave()
		case separator.kind == KindNone:
			pieces = m.cutUp(trim(s, isSpace), "", limit.Int(), atSpace)
			if pieces[len(pieces)-1].Str() == "" {
				pieces = pieces[:len(pieces)-1]
			}
		case separator.kind == KindStr && separator.Str() != "":
			pieces = m.cutUp(s, separator.Str(), limit.Int(), atSeparator)
		default:
			return leave()
		}
		if fromEnd {
			slices.Reverse(pieces)
		}
		return m.madeList(pieces)
	}
}

// cutUp makes up to limit cuts, or all if that is negative. It stops early only with more pieces than can be paid for.
func (m *Machine) cutUp(s, separator string, limit int64, cut cutter) []Value {
	pieces := m.pieces[:0]
	for ; limit != 0 && len(pieces)*valueCost <= m.fuel; limit = max(limit-1, -1) {
		piece, rest, found := cut(s, separator)
		if !found {
			break
		}
		pieces, s = append(pieces, Str(piece)), rest
	}
	m.pieces = append(pieces, Str(s))
	return m.pieces
}
