package machine

import (
	"math"
	"slices"
	"strings"
)

// maxKeys is the most members that an object may have, since a dict is searched from end to end.
const maxKeys = 1024

// parser is json.loads. Its methods take the position at which to read, and return the one after what they read.
type parser struct {
	text    string
	heap    *Heap
	room    int     // how many more values may be made
	values  []Value // the items of the containers that are open
	keys    []string
	places  map[string]int
	buffer  []byte
	layouts layouts
}

func loadJSON(m *Machine, args []Value) Value {
	if args[0].kind != KindStr || !m.spend(len(args[0].Str())) {
		return leave()
	}
	const cost = 4 * valueCost // with its key, or its object
	p := &m.parser
	p.text, p.heap, p.room = args[0].Str(), m.heap, m.fuel/cost
	p.values, p.keys = p.values[:0], p.keys[:0]
	v, end := p.value(0, 0)
	m.fuel = p.room * cost
	if v.left() || skipSpace(p.text, end) != len(p.text) {
		return leave()
	}
	return v
}

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

// byteAt returns 0, which is valid nowhere in JSON, past the end.
func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func (p *parser) value(i, depth int) (Value, int) {
	i = skipSpace(p.text, i)
	p.room--
	if p.room < 0 || depth > maxDepth {
		return leave(), i
	}
	switch byteAt(p.text, i) {
	case '"':
		return p.quoted(i + 1)
	case '{':
		return p.object(i+1, depth+1)
	case '[':
		return p.array(i+1, depth+1)
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return readNumber(p.text, i)
	}
	return readWord(p.text, i)
}

var jsonWords = []struct {
	text  string
	value Value
}{
	{"null", None()}, {"true", Bool(true)}, {"false", Bool(false)},
	{"NaN", nan()}, {"Infinity", Float(math.Inf(1))}, {"-Infinity", Float(math.Inf(-1))},
}

func readWord(text string, i int) (Value, int) {
	for _, word := range jsonWords {
		if strings.HasPrefix(text[i:], word.text) {
			return word.value, i + len(word.text)
		}
	}
	return leave(), i
}

func (p *parser) array(i, depth int) (Value, int) {
	first := len(p.values)
	i = skipSpace(p.text, i)
	for more := byteAt(p.text, i) != ']'; more; {
		item, end := p.value(i, depth)
		if item.left() {
			return leave(), i
		}
		p.values = append(p.values, item)
		i = skipSpace(p.text, end)
		more = byteAt(p.text, i) == ','
		if more {
			i++
		}
	}
	if byteAt(p.text, i) != ']' {
		return leave(), i
	}
	return p.close(KindList, nil, first), i + 1
}

// close makes a container of the values from first on.
func (p *parser) close(kind Kind, keys []string, first int) Value {
	items := p.heap.values.copyOf(p.values[first:])
	p.values = p.values[:first]
	return p.heap.newObject(kind, nil, keys, items)
}

// object reads members for as long as their keys follow a layout, and hands any others to irregular.
func (p *parser) object(i, depth int) (Value, int) {
	first, known := len(p.values), &p.layouts.empty
	for {
		next := known.follow(p.text[i:])
		if next == nil {
			end := skipSpace(p.text, i)
			if byteAt(p.text, end) == '}' {
				return p.close(KindDict, known.keys, first), end + 1
			}
			next = p.learn(known, i)
		}
		if next == nil {
			return p.irregular(known.keys, i, depth)
		}
		item, end := p.value(i+len(next.spelling), depth)
		if item.left() {
			return leave(), i
		}
		p.values = append(p.values, item)
		known, i = next, end
	}
}

func (p *parser) learn(known *layout, i int) *layout {
	if !p.layouts.mayExtend(known) {
		return nil
	}
	key, end := p.key(i, len(known.keys) == 0)
	if key.left() {
		return nil
	}
	return p.layouts.extend(known, key.Str(), p.text[i:skipSpace(p.text, end)])
}

// key reads a member up to its colon, from the end of the one before.
func (p *parser) key(i int, isFirst bool) (Value, int) {
	i = skipSpace(p.text, i)
	if !isFirst {
		if byteAt(p.text, i) != ',' {
			return leave(), i
		}
		i = skipSpace(p.text, i+1)
	}
	if byteAt(p.text, i) != '"' {
		return leave(), i
	}
	key, end := p.quoted(i + 1)
	end = skipSpace(p.text, end)
	if byteAt(p.text, end) != ':' {
		return leave(), i
	}
	return key, end + 1
}

// irregular reads the rest of an object, which has had those keys so far.
func (p *parser) irregular(keys []string, i, depth int) (Value, int) {
	firstKey, firstValue := len(p.keys), len(p.values)-len(keys)
	p.keys = append(p.keys, keys...)
	for byteAt(p.text, i) != '}' {
		key, end := p.key(i, len(p.keys) == firstKey)
		if key.left() || len(p.keys)-firstKey == maxKeys {
			return leave(), i
		}
		item, end := p.value(end, depth)
		if item.left() {
			return leave(), i
		}
		p.keys, p.values = append(p.keys, key.Str()), append(p.values, item)
		i = skipSpace(p.text, end)
	}
	count := p.mergeRepeats(p.keys[firstKey:], p.values[firstValue:])
	keys = p.heap.keys.copyOf(p.keys[firstKey : firstKey+count])
	p.keys, p.values = p.keys[:firstKey], p.values[:firstValue+count]
	return p.close(KindDict, keys, firstValue), i + 1
}

// mergeRepeats gives a repeated key its first place and its last value, and returns how many keys remain.
func (p *parser) mergeRepeats(keys []string, values []Value) int {
	const few = 24
	if p.places == nil {
		p.places = map[string]int{}
	}
	count := 0
	for i, key := range keys {
		place := slices.Index(keys[:min(count, few)], key)
		if place < 0 && count > few {
			place = p.places[key] - 1
		}
		if place < 0 {
			place = count
			count++
		}
		if place >= few {
			p.places[key] = place + 1
		}
		keys[place], values[place] = key, values[i]
	}
	if count > few {
		clear(p.places)
	}
	return count
}
